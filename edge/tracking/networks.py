"""The two small face networks. The finder turns a window into a box, and the reader says all else about that box."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame
from edge.kernels.crops import Crops, FaceBox
from edge.kernels.looks import Looks, looks_of
from edge.kernels.sizes import LOOKS_SIZE
from edge.models import bind_arrays, open_network


class Shape(NamedTuple):
    file: str
    side: int  # pixels across its crop
    span: float  # face widths across its crop
    outputs: int


# Where each output begins. The box lies between FACE and TURN, and the finder's outputs end there.
FACE = 0
TURN = 5
DOUBT = 7
HIDDEN = 8
LOOKS = 9
FINDER = Shape("face-finder.onnx", 24, 1.7, TURN)
READER = Shape("face-reader.onnx", 40, 1.4, LOOKS + LOOKS_SIZE)

MAX_WINDOWS = 48  # for one run of the finder, which bounds a frame's time
PROMISING = -2.0  # the finder's logit at which a window is followed up
NOT_PROMISING = -4.0  # and at which it is given up again
HOPELESS = -7.0  # the reader's confidence at which a second reading will not help
MAX_FINDINGS = 3  # of the finder's corrections that are followed from one window
MAX_READINGS = 3  # of the reader's
IN_REACH = 0.12  # face widths: a correction by the finder that leaves the face within the reader's reach
FRAMED = 0.1  # face widths: a correction by the reader that is small enough for its other answers to be right
NOD_GAIN = 1.12  # regression falls short: the reader sees about 89% of a held-out face's pitch
# The reader's yaw against the one published, in radians. Its labels are stretched from 25° on, to reach 90° in profile.
# Up to 45° the labels before that were right, so the stretch is put off until there.
YAW_CURVE = (0.46, 0.73, 1.0, 1.57, math.pi), (0.46, 0.65, 0.79, 1.5, math.pi)
UPRIGHT_ODDS = 2.0  # logits: most faces are the right way up
SAME_FACE = 0.4  # face widths between two boxes
MIN_DOUBT = 0.02  # radians
USUAL_DOUBT = 0.1  # radians, up to which the doubt costs no confidence; a turned face is allowed more
DOUBT_COST = 25.0  # logits for each radian of doubt beyond that


class Reading(NamedTuple):
    """What the reader made of a face."""

    confidence: float  # about the logit that it is a face, and mostly in view
    box: FaceBox
    turn: complex  # in the picture's axes; see `edge.tracking.turn`
    doubt: float  # radians by which the turn is likely to be off
    hidden: float  # the share of the face that is behind something or out of the frame. A mask does not count.
    looks: Looks


class FaceNetworks:
    """Both networks, from `folder` (empty for the built-in ones)."""

    def __init__(self, folder: str) -> None:
        self._finder, self._reader = _Network(FINDER, folder, MAX_WINDOWS), _Network(READER, folder, 1)
        self._figures, self._looks = np.split(self._reader.row, [LOOKS])

    def find(self, frame: Frame, windows: Sequence[FaceBox], min_logit: float = PROMISING) -> list[FaceBox]:
        """The boxes of likely faces in up to MAX_WINDOWS windows, best first."""
        if not windows:
            return []
        answers = zip(self._finder.run(frame, windows).tolist(), windows, strict=True)
        found = [(row, window) for row, window in answers if row[FACE] > min_logit]
        found.sort(key=lambda answer: -answer[0][FACE])
        return [_corrected(window, *row[FACE + 1 :]) for row, window in found]

    def read(self, frame: Frame, window: FaceBox) -> Reading:
        """One run of the reader, on a window that is nearly right."""
        self._reader.run_one(frame, window)
        logit, right, down, log_scale, roll, yaw, nod, doubt, hidden = self._figures.tolist()
        across, doubt = window.across, max(doubt, MIN_DOUBT)
        box, turn = _corrected(window, right, down, log_scale, roll), _calibrated(yaw, nod) * across / abs(across)
        return Reading(confidence(logit, doubt, abs(turn)), box, turn, doubt, hidden, looks_of(self._looks))

    def settle(self, frame: Frame, window: FaceBox) -> Reading | None:
        """Follow the reader's corrections until they end. None if they do not."""
        for _ in range(MAX_READINGS):
            reading = self.read(frame, window)
            if apart(reading.box, window) < FRAMED:
                return reading
            if reading.confidence < HOPELESS:
                break
            window = reading.box
        return None

    def close_in(self, frame: Frame, window: FaceBox, known: Sequence[FaceBox] = ()) -> Reading | None:
        """Follow the finder's corrections from a rough window, and then the reader's, unless the face is `known`."""
        for _ in range(MAX_FINDINGS):
            self._finder.run_one(frame, window)
            logit, *correction = self._finder.row.tolist()
            window, before = _corrected(window, *correction), window
            if logit < NOT_PROMISING or among(window, known):
                return None
            if apart(window, before) < IN_REACH:
                break
        return self.settle(frame, window)

    def right_way_up(self, frame: Frame, reading: Reading) -> Reading:
        """A face that is upside down can pass for a poor upright one, so this reads it the other way up too."""
        centre, across = reading.box
        flipped = self.close_in(frame, FaceBox(centre - 0.25j * across, -across))  # about the eyes, which both share
        return flipped if flipped and flipped.confidence > reading.confidence + UPRIGHT_ODDS else reading


class _Network:
    def __init__(self, shape: Shape, folder: str, batch: int) -> None:
        self._session = session = open_network(shape.file, folder, (1, shape.side, shape.side), (shape.outputs,))
        self._crops = Crops(batch, shape.side, shape.span, rough=shape is FINDER)
        self._input = session.get_inputs()[0].name
        self.row = np.zeros(shape.outputs, np.float32)
        self._binding = bind_arrays(session, self._crops.pixels[:1], self.row[None])
        session.run(None, {self._input: self._crops.pixels})  # the first run is slow, so no frame should have it
        session.run_with_iobinding(self._binding)

    def run(self, frame: Frame, windows: Sequence[FaceBox]) -> NDArray[np.float32]:
        """A row of outputs for each window."""
        self._crops.cut(frame, windows)
        outputs: NDArray[np.float32] = self._session.run(None, {self._input: self._crops.pixels[: len(windows)]})[0]
        return outputs

    def run_one(self, frame: Frame, window: FaceBox) -> None:
        """Fill `row`."""
        self._crops.cut(frame, (window,))
        self._session.run_with_iobinding(self._binding)


def confidence(logit: float, doubt: float, turn: float) -> float:
    """The reader cannot tell where furniture is looking, nor two faces that overlap, so its doubt counts against it."""
    return logit - DOUBT_COST * max(doubt - USUAL_DOUBT * (1 + 2 * turn * turn), 0)


def apart(a: FaceBox, b: FaceBox) -> float:
    """About how far the features in one box lie from those in the other, in face widths."""
    return (abs(a.centre - b.centre) + abs(a.across - b.across) / 3) / abs(b.across)


def among(box: FaceBox, others: Sequence[FaceBox]) -> bool:
    return any(apart(box, other) < SAME_FACE for other in others)


def _calibrated(right: float, down: float) -> complex:
    size = abs(right)
    if size > YAW_CURVE[0][0]:
        size = float(np.interp(size, *YAW_CURVE))
    return complex(math.copysign(size, right), NOD_GAIN * down)


def _corrected(window: FaceBox, right: float, down: float, log_scale: float, roll: float) -> FaceBox:
    centre, across = window
    return FaceBox(centre + across * complex(right, down), across * cmath.exp(complex(log_scale, roll)))
