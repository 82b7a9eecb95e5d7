"""The colours of a person's skin, hair and clothes, which tell people apart where their faces are alike."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid

# Points on the skin, the hair and the two shoulders, in face widths from the face's centre.
_SPREAD = np.add.outer((-0.1, 0, 0.1), (-0.05j, 0, 0.05j)).ravel()
PARTS = np.array([_SPREAD * 2.5 - 0.08j, _SPREAD * 1.5 - 0.78j, _SPREAD * 1.5 - 0.6 + 1.3j, _SPREAD * 1.5 + 0.6 + 1.3j])
MAX_SKIN_CHANGE = 0.35  # in the log of any channel
MAX_PART_CHANGE = 0.2  # in the log of any channel of hair or clothes, beyond the skin's
SIZE_RATIO = 1.25  # within which a face is of the same size
BLACK = 12.0  # levels added before a log, so that noise near black is no colour

Colours = NDArray[np.float64]  # the log of red, green and blue for each of PARTS; NaN for one that is out of the frame


class Snapshot:
    """A person in the grid's frame. Nothing is measured until the face has been lost."""

    def __init__(self, grid: Grid, face: FaceBox) -> None:
        self.rgb, self._step, self._face = grid.rgb.copy(), grid.step, face

    @cached_property
    def _measured(self) -> tuple[Colours, Colours]:
        return colours_of(self.rgb, self._step, self._face), light_of(self.rgb)

    def evidence(self, face: FaceBox, colours: Colours, light: Colours) -> float:
        """From 1 if size, skin, hair and clothes are as they were, to -1 if they are plainly another's.

        `light` is that of the whole picture. A patch of sun changes all of a person alike, so it is no evidence.
        """
        changes, relit = colours - self._measured[0], light - self._measured[1]
        if np.isnan(changes[0, 0]):
            return 0.0
        _, hair, *shoulders = (np.abs(changes - changes[0]).max(axis=1) > MAX_PART_CHANGE).tolist()
        same_skin = min(np.abs(changes[0]).max(), np.abs(changes[0] - relit).max()) <= MAX_SKIN_CHANGE
        if all(shoulders):  # one may be hidden
            return -0.5 if same_skin else -1.0
        sized = 1 / SIZE_RATIO < abs(face.across / self._face.across) < SIZE_RATIO
        return min(float(same_skin) - float(hair), float(sized))


def colours_of(rgb: Pixels, step: int, face: FaceBox) -> Colours:
    """`rgb` is a grid's planes."""
    cells = (face.centre + PARTS * face.across) / step
    rows, columns = np.floor(cells.imag).astype(int), np.floor(cells.real).astype(int)
    inside = ((rows >= 0) & (rows < rgb.shape[1]) & (columns >= 0) & (columns < rgb.shape[2])).all(axis=1)
    colours = np.full((len(PARTS), 3), np.nan)
    colours[inside] = np.log(np.sort(rgb[:, rows[inside], columns[inside]])[..., len(_SPREAD) // 2].T + BLACK)
    return colours


def light_of(rgb: Pixels) -> Colours:
    """The log of a grid's mean red, green and blue."""
    light: NDArray[np.float64] = np.log(rgb[:, ::4, ::4].mean(axis=(1, 2)) + BLACK)
    return light
