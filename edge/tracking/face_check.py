"""The two small networks that say whether a crop is a face, and where exactly."""

import cmath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import Crops, FaceBox
from edge.models import open_network

QUICK = "face-track.onnx"
QUICK_SIDE = 24  # pixels
STRICT = "face-confirm.onnx"
STRICT_SIDE = 32  # pixels
OUTPUTS = 6
MAX_WINDOWS = 20
MAX_LEADS = 2  # windows followed up in one frame, which bounds its time
MAX_FRAMINGS = 4  # corrections followed from each
PROMISING = -1.0  # logit to follow a window up
LIKELY = 0.0  # logit to believe a face that was there in the last frame
RETURNING = 1.0  # logit to believe one that was there a moment ago
CONFIRMED = 3.0  # logit to believe a new one
FRAMED = 0.05  # face widths; a smaller correction ends the framing
AGREED = 0.2  # face widths within which two answers agree
SAME_FACE = 0.4  # face widths within which two windows lead to one face


class Detection(NamedTuple):
    face: float  # logit
    covered: float  # logit
    box: FaceBox  # where the network puts the face

    def passes(self, threshold: float) -> bool:
        """Whether it is a face by this logit, and more surely so than it is covered."""
        return self.face >= threshold and self.face > self.covered


class FaceCheck:
    """The quick network runs on every frame. The strict one runs before anything that is in doubt is believed."""

    def __init__(self, folder: str) -> None:
        self._quick = _Network(QUICK, folder, QUICK_SIDE, MAX_WINDOWS)
        self._strict = _Network(STRICT, folder, STRICT_SIDE, 1)
        self._crop = Crops(1, QUICK_SIDE)
        # Bound once, a run skips most of onnxruntime's Python.
        self._output = np.zeros((1, OUTPUTS), np.float32)
        session = self._quick.session
        self._binding = session.io_binding()
        for bind, port, array in (
            (self._binding.bind_input, session.get_inputs()[0], self._crop.pixels),
            (self._binding.bind_output, session.get_outputs()[0], self._output),
        ):
            bind(port.name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        session.run_with_iobinding(self._binding)

    def check(self, frame: Frame, box: FaceBox) -> Detection:
        """The quick network on one window."""
        self._crop.cut(frame, (box,))
        self._quick.session.run_with_iobinding(self._binding)
        return _detection(self._output.tolist()[0], box)

    def faces(
        self, frame: Frame, windows: Sequence[FaceBox], threshold: float, known: FaceBox | None = None
    ) -> Iterator[FaceBox]:
        """The confirmed faces that the best of up to MAX_WINDOWS windows lead to, other than one already `known`."""
        tried = [known] if known else []
        limit = len(tried) + MAX_LEADS
        for lead in sorted(self._quick.judge(frame, windows), key=lambda detection: -detection.face):
            if lead.face < PROMISING or len(tried) == limit:
                return
            if all(apart(lead.box, box) > SAME_FACE for box in tried):
                tried.append(lead.box)
                if box := self.confirmed_near(frame, lead.box, threshold):
                    yield box

    def confirmed_near(self, frame: Frame, box: FaceBox, threshold: float) -> FaceBox | None:
        """Follow the quick network's corrections until they end, and ask the strict one there."""
        for _framing in range(MAX_FRAMINGS):
            face, _, framed = self.check(frame, box)
            if face < PROMISING:
                break
            if apart(framed, box) < FRAMED:
                return self.confirmed(frame, framed, threshold)
            box = framed
        return None

    def confirmed(self, frame: Frame, box: FaceBox, threshold: float) -> FaceBox | None:
        """Where the strict network puts a framed face, if it passes it with a logit of `threshold`."""
        (detection,) = self._strict.judge(frame, (box,))
        return detection.box if detection.passes(threshold) and apart(detection.box, box) < AGREED else None


class _Network:
    def __init__(self, name: str, folder: str, side: int, batch: int) -> None:
        self.session = open_network(name, folder, (1, side, side), (OUTPUTS,))
        self._input, self._crops = self.session.get_inputs()[0].name, Crops(batch, side)
        self.session.run(None, {self._input: self._crops.pixels})  # the first run is slow, so no frame should have it

    def judge(self, frame: Frame, boxes: Sequence[FaceBox]) -> list[Detection]:
        self._crops.cut(frame, boxes)
        outputs = self.session.run(None, {self._input: self._crops.pixels[: len(boxes)]})[0]
        return list(map(_detection, outputs.tolist(), boxes))


def apart(a: FaceBox, b: FaceBox) -> float:
    """About how far the features of one box lie from those of the other, in face widths."""
    return (abs(a.centre - b.centre) + abs(a.across - b.across) / 3) / abs(b.across)


def _detection(outputs: list[float], box: FaceBox) -> Detection:
    face, right, down, log_scale, tilt, covered = outputs
    centre, across = box
    return Detection(
        face, covered, FaceBox(centre + across * complex(right, down), across * cmath.exp(log_scale + tilt * 1j))
    )
