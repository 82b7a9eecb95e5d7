"""State that a kernel keeps between calls. The kernel names the fields, and its wrapper owns the memory."""

from typing import Any

import numpy as np


class Motion:
    """What is known of a face that is followed. Points are x + yj, in pixels."""

    # The best estimates for the last frame. The turn is in the picture's axes.
    centre: complex
    across: complex
    turn: complex
    own_turn: complex  # in the face's axes, so that it rolls with the match
    turn_variance: float
    shift_variance: float
    turn_speed: float  # radians a second
    # Where the keyframe matches, and how well.
    match_centre: complex
    match_across: complex
    velocity: complex
    shift: complex  # from the match to the estimate
    zoom: complex
    matched: int
    correlation: float
    residual: float
    noise: float  # the part of the residual that is put down to the camera
    elapsed: float  # seconds since the frame before
    # The match when the face was last read, and what has happened since.
    read_centre: complex
    read_correlation: float
    read_residual: float
    unread: float  # seconds
    change: float  # of the face's picture, in units of FULL_CHANGE
    slide: float  # face widths that are put down to turning


class Answer:
    """The reader's, as in `edge.tracking.networks.Reading`."""

    centre: complex
    across: complex
    turn: complex
    doubt: float


def dtype_of(record: type) -> np.dtype[Any]:
    return np.dtype(list(record.__annotations__.items()))
