"""What is wrong with the picture, for whoever aims the camera."""

from typing import Literal

import numpy as np

from edge.frame import Frame, Pixels
from edge.kernels.glance import survey
from edge.kernels.grid import Grid
from edge.sample import Face, Sample
from edge.tracking.light import picture_fault

Hint = Literal["dark", "blank", "backlit", "cut off", "too far", "off centre"]

_CELLS_ACROSS = 80
_SMALL = 0.14  # of the frame's width; the lock needs a tenth, and steering a margin over that
_HALF_HEIGHT = 0.62  # of a face, in face widths
_OFF_CENTRE = 0.25  # of the frame's width or height, from its middle: a lean would take the face out of view
# Levels of a cell's brightest channel. Dark skin is not a fault, so each rule asks something of the room too.
_NEARLY_BLACK = 40  # that nineteen cells in twenty stay under
_GLARE = 245  # burnt out
_GLARE_SHARE = 0.15  # of the picture
_SHADOW = 80  # below which a subject against glare is in shadow
_BRIGHT = 150  # of a lit wall or a window that the camera has exposed for
_BRIGHT_SHARE = 0.25  # of the picture
_SILHOUETTE = 32  # that nine in ten of the subject's cells stay under. Lit skin of any tone has highlights above it.


def hints(frame: Frame, sample: Sample) -> list[Hint]:
    """The most pressing first."""
    grid = Grid.of(frame, min(-(-max(frame.width, frame.height) // _CELLS_ACROSS), frame.width, frame.height))
    levels, face = grid.rgb.max(axis=0), sample.face
    found: list[Hint] = []
    if np.mean(levels < _NEARLY_BLACK) >= 0.95:
        found.append("dark")
    elif sample.reason == "covered" and picture_fault(survey(grid.rgb)):
        found.append("blank")
    elif _is_backlit(levels, grid.step, face or Face(frame.width / 2, frame.height / 2, frame.width / 4, 0)):
        found.append("backlit")
    if face:
        across, down = abs(face.x - frame.width / 2), abs(face.y - frame.height / 2)
        if across + face.size / 2 > frame.width / 2 or down + _HALF_HEIGHT * face.size > frame.height / 2:
            found.append("cut off")
        elif across > _OFF_CENTRE * frame.width or down > _OFF_CENTRE * frame.height:
            found.append("off centre")
        if face.size < _SMALL * frame.width:
            found.append("too far")
    return found


def _is_backlit(levels: Pixels, step: int, face: Face) -> bool:
    """Whether the face, or without one the middle of the picture, is dark against what is behind it."""
    top, left = (max(0, int((middle - face.size / 3) / step)) for middle in (face.y, face.x))
    subject = levels[top : int((face.y + face.size / 3) / step) + 1, left : int((face.x + face.size / 3) / step) + 1]
    if not subject.size:
        return False
    in_glare = np.mean(levels >= _GLARE) >= _GLARE_SHARE and subject.mean() < _SHADOW
    return bool(in_glare or (np.mean(levels >= _BRIGHT) >= _BRIGHT_SHARE and np.mean(subject < _SILHOUETTE) >= 0.9))
