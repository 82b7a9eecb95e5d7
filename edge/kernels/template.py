"""Follows one face by its own picture, between readings. `source/template.py` has the method."""

from struct import Struct
from typing import Any

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.library import address, kernel
from edge.kernels.records import Answer, Motion, dtype_of
from edge.kernels.sizes import TEMPLATE_SIDE

_begin = kernel("template", "begin", 4)
_align = kernel("template", "align", 3, floats=1)
_fuse = kernel("template", "fuse", 2)
_keyframe = kernel("template", "keyframe", 3)
_MOTION = dtype_of(Motion)
_pack_answer = Struct(f"{dtype_of(Answer).itemsize // 8}d").pack


class TemplateTracker:
    """Begins from a reading of this frame: the face's box, its turn, and the doubt of that."""

    def __init__(self, frame: Frame, box: FaceBox, turn: complex, doubt: float) -> None:
        self._motion, self._template = np.zeros((), _MOTION), np.zeros((TEMPLATE_SIDE, TEMPLATE_SIDE), np.uint8)
        self._at_motion = address(self._motion, _MOTION, ())
        self._at_template = address(self._template, np.uint8, self._template.shape)
        #: Returns the centre, the across and the turn: the best estimates for the last frame aligned.
        self.estimates = np.frombuffer(self._motion.data, np.complex128, 3).tolist
        _begin(frame.layout, self._at_motion, self._at_template, _answer(box, turn, doubt))

    def __getitem__(self, field: str) -> Any:
        """A field of its `Motion`, for inspection."""
        return self._motion[field].item()

    def align(self, frame: Frame, elapsed: float) -> bool:
        """Returns whether the face should be read."""
        return _align(frame.layout, self._at_motion, self._at_template, elapsed) != 0

    def distrust(self) -> None:
        """The face was not where the keyframe matched."""
        self._motion["matched"] = 0

    def fuse(self, box: FaceBox, turn: complex, doubt: float) -> None:
        _fuse(self._at_motion, _answer(box, turn, doubt))

    def keyframe(self, frame: Frame) -> None:
        _keyframe(frame.layout, self._at_motion, self._at_template)


def _answer(box: FaceBox, turn: complex, doubt: float) -> bytes:
    centre, across = box
    return _pack_answer(centre.real, centre.imag, across.real, across.imag, turn.real, turn.imag, doubt)
