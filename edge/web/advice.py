"""What is wrong with the picture, for whoever aims the camera."""

from typing import Literal

import numpy as np

from edge.frame import Frame
from edge.sample import Sample

Hint = Literal["backlit", "cut off", "too far"]

_SMALL = 0.14  # of the frame's width; the lock needs a tenth, and steering a margin over that
_HALF_HEIGHT = 0.62  # of a face, in face widths
# Dark skin before a white wall is not backlit, so the background must be burnt out and not merely bright.
_GLARE = 0.96  # of white, for a pixel that is burnt out
_GLARE_SHARE = 0.15  # of the picture that must be burnt out
_SHADOW = 0.27  # of white, below which the subject is in shadow


def hints(frame: Frame, sample: Sample) -> list[Hint]:
    found: list[Hint] = ["backlit"] if _is_backlit(frame, sample) else []
    if face := sample.face:
        across, down = min(face.x, frame.width - face.x), min(face.y, frame.height - face.y)
        if across < face.size / 2 or down < _HALF_HEIGHT * face.size:
            found.append("cut off")
        if face.size < _SMALL * frame.width:
            found.append("too far")
    return found


def _is_backlit(frame: Frame, sample: Sample) -> bool:
    """Whether the face, or without one the middle of the picture, is in shadow against glare."""
    face = sample.face
    x, y, size = (face.x, face.y, face.size) if face else (frame.width / 2, frame.height / 2, frame.width / 4)
    black, white = (0, 255) if frame.full_range else (16, 235)
    luma, step = frame.planes[frame.matrix == "rgb"], max(1, frame.width // 40)
    if np.mean(luma[::step, ::step] >= black + _GLARE * (white - black)) < _GLARE_SHARE:
        return False
    top, left = (max(0, int(middle - size / 3)) for middle in (y, x))
    subject = luma[top : int(y + size / 3) + 1, left : int(x + size / 3) + 1]
    return bool(subject.mean() < black + _SHADOW * (white - black))
