"""A blob's outline and colours in one frame, to be found again in the next ones."""

import math
from struct import Struct

import numpy as np

from edge.frame import Frame
from edge.kernels.chroma import Classifier
from edge.kernels.library import address, kernel
from edge.kernels.sizes import OUTLINE, STENCIL_MARGIN, STENCIL_PLANES
from edge.kernels.window import Box, Shape, Window

_CORNERS = Struct("4q")
_cut = kernel("stencil", "cut", 6)
_follow = kernel("stencil", "follow", 7)
_slip = kernel("stencil", "slip", 4)


class Stencil(Window):
    """A window that moves with a blob. Its mask is the skin that the classifier marks on or next to the outline.

    Parameters:
        outline: a window whose mask is the blob in this frame.
        box: of that mask.
        step: pixels from cell to cell.
    """

    def __init__(self, frame: Frame, outline: Window, box: Box, step: int, classifier: Classifier) -> None:
        left, top, width, height = box
        super().__init__(*(-(-side // step) + 2 * STENCIL_MARGIN + 1 for side in (width, height)))
        left -= (left - outline.left) % step + STENCIL_MARGIN * step
        top -= (top - outline.top) % step + STENCIL_MARGIN * step
        self.move(frame, left, top, step)
        self.read(frame)
        self.stamp(outline)
        self._memory = np.zeros((STENCIL_PLANES, self.rows, self.columns), np.uint8)
        self._address = memory = address(self._memory, np.uint8, self._memory.shape)
        self._arguments = self._place, self.rgb_address, classifier.test, memory, self.mask_address, self._shape
        self._brightness = _cut(*self._arguments)
        #: Its left and top when it was cut.
        self.origin = self._read_at = left, top
        #: Of the mask; None if it is empty.
        self.shape: Shape | None = self._last_shape() if self._brightness else None

    def follow(self, frame: Frame, left: int, top: int) -> float:
        """Move to the best match near this corner. Returns how much the blob has changed, as a share of its levels."""
        self.move(frame, left, top, self.step)
        difference = _follow(frame.layout, *self._arguments)
        self.left, self.top = self._place[0], self._place[1]
        self._read_at = left, top
        if difference < 0 or not self._brightness:
            self.shape = None
            return math.inf
        self.shape = self._last_shape()
        return difference / self._brightness

    def show_outline(self) -> Shape | None:
        """Make the mask the outline, where it has now moved to."""
        np.minimum(self._memory[OUTLINE], 1, out=self.mask)
        self.clear_off_frame()
        return self.describe()

    def slip(self) -> float:
        """How far the blob had moved against its surroundings at the last match, roughly in cells, up to about three.

        It is below 1 for a part of the room, which takes its surroundings along, and before a plain wall.
        """
        return _slip(self._place, self.rgb_address, self._address, _CORNERS.pack(*self.origin, *self._read_at)) / 256
