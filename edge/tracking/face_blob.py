"""The blob that is the user's face. The lock has confirmed it, so it needs no look from the network."""

import math

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.window import Box, Window
from edge.sample import Blob
from edge.skin.uagm import SkinModel
from edge.tracking.clock import TICK_S, has_passed

CELLS = 32  # across the window
CELLS_PER_WIDTH = 22  # at most, so that the oval fits the window at any tilt
MEASURE_S = 7 * TICK_S  # in between, the blob moves with the face
MIN_SHARE = 0.2  # of the oval that the Gaussian must mark; in grey light it marks none, and the oval is the blob
HEIGHT_OVER_WIDTH = 1.3  # of all three ovals
FACE_REACH = 0.5  # half the width of the face's oval, in face widths
HEAD_REACH = 0.68  # the same for the head with its ears and scalp
NECK_REACH = 0.7  # the same for the neck and throat
NECK_DROP = 1.1  # face widths from the face's centre down to theirs


def clear_head(window: Window, face: FaceBox) -> None:
    """Take the head out of a window's mask."""
    window.paint_oval(face.centre, HEAD_REACH * face.across, HEIGHT_OVER_WIDTH, 0)


def clear_neck(window: Window, face: FaceBox) -> None:
    """Take the neck and throat out of a window's mask."""
    centre, across = face
    window.paint_oval(centre + 1j * NECK_DROP * across, NECK_REACH * across, HEIGHT_OVER_WIDTH, 0)


class FaceBlob:
    """The skin that the face's Gaussian marks within the face's oval."""

    def __init__(self, box: FaceBox) -> None:
        self.id, self.box = 0, box
        self._window, self._measured = Window(CELLS, CELLS), -math.inf
        self._blob: Blob | None = None
        self._anchor = 0j  # the face's centre when the blob was measured

    def update(self, frame: Frame, time: float, box: FaceBox, skin: SkinModel | None) -> Blob | None:
        """None if no part of the face is in the frame."""
        self.box = box
        blob, moved = self._blob, box.centre - self._anchor
        if blob is None or has_passed(time, self._measured + MEASURE_S):
            return self._measure(frame, time, skin)
        left, top, width, height = blob.box
        right, down = round(moved.real), round(moved.imag)
        left, top = left + right, top + down
        if left < 0 or top < 0 or left + width > frame.width or top + height > frame.height:
            return self._measure(frame, time, skin)
        x, y = round(10 * (blob.x + moved.real)) / 10, round(10 * (blob.y + moved.imag)) / 10
        return Blob(self.id, x, y, blob.area, (left, top, width, height), blob.angle, True)

    @property
    def outline(self) -> Box:
        """The box of the face's oval."""
        centre, width, height = self.box.centre, abs(self.box.across), abs(self.box.across) * HEIGHT_OVER_WIDTH
        return round(centre.real - width / 2), round(centre.imag - height / 2), round(width), round(height)

    def stamp_on(self, target: Window) -> None:
        moved = self.box.centre - self._anchor
        target.stamp(self._window, 1, round(moved.real), round(moved.imag))

    def covers(self, box: Box) -> bool:
        """Whether the middle of a box is on the head or the neck."""
        own = (complex(box[0] + box[2] / 2, box[1] + box[3] / 2) - self.box.centre) / self.box.across
        return abs(own.real) < NECK_REACH and -HEAD_REACH * HEIGHT_OVER_WIDTH < own.imag < NECK_DROP + NECK_REACH

    def _measure(self, frame: Frame, time: float, skin: SkinModel | None) -> Blob | None:
        window, (centre, across) = self._window, self.box
        step = math.ceil(abs(across) / CELLS_PER_WIDTH)
        left, top = round(centre.real) - step * CELLS // 2, round(centre.imag) - step * CELLS // 2
        window.move(frame, left, top, step)
        window.mask.fill(0)
        window.paint_oval(centre, FACE_REACH * across, HEIGHT_OVER_WIDTH)
        window.clear_off_frame()
        if skin:
            oval = window.mask.copy()
            window.read(frame)
            skin.mark(window)
            np.bitwise_and(window.mask, oval, out=window.mask)
            if np.count_nonzero(window.mask) < MIN_SHARE * np.count_nonzero(oval):
                window.mask[:] = oval
        shape = window.describe()
        self._blob, self._anchor, self._measured = Blob(self.id, *shape, True) if shape else None, centre, time
        return self._blob
