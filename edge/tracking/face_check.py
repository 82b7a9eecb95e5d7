"""The two small networks that say whether a crop is a face, and where exactly."""

import cmath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import Crops, Pose
from edge.models import open_network

QUICK, QUICK_SIDE, STRICT, STRICT_SIDE = "face-track.onnx", 24, "face-confirm.onnx", 32
OUTPUTS = 6
MOST_WINDOWS = 20
MOST_LEADS, MOST_FRAMINGS = 2, 4  # windows followed up in one frame, and corrections followed from each
# Logits: to follow a window up, and to believe a face that was there in the last frame, a moment ago, or not at all.
PROMISING, LIKELY, RETURNING, CONFIRMED = -1.0, 0.0, 1.0, 3.0
# Face widths: a correction that ends the framing, two answers that agree, and two leads to one face.
FRAMED, AGREED, SAME_FACE = 0.05, 0.2, 0.4


class Verdict(NamedTuple):
    face: float  # logit
    covered: float  # logit
    pose: Pose  # where the network puts the face

    def passes(self, bar: float) -> bool:
        """Whether it is a face by this logit, and more surely so than it is covered."""
        return self.face >= bar and self.face > self.covered


class FaceCheck:
    """The quick network runs on every frame. The strict one runs before anything that is in doubt is believed."""

    def __init__(self, folder: str) -> None:
        self._quick = _Network(QUICK, folder, QUICK_SIDE, MOST_WINDOWS)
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

    def check(self, frame: Frame, pose: Pose) -> Verdict:
        """The quick network on one window."""
        self._crop.cut(frame, (pose,))
        self._quick.session.run_with_iobinding(self._binding)
        return _verdict(self._output.tolist()[0], pose)

    def faces(self, frame: Frame, windows: Sequence[Pose], bar: float, known: Pose | None = None) -> Iterator[Pose]:
        """The confirmed faces that the best of up to MOST_WINDOWS windows lead to, other than one already `known`."""
        tried = [known] if known else []
        limit = len(tried) + MOST_LEADS
        for lead in sorted(self._quick.judge(frame, windows), key=lambda verdict: -verdict.face):
            if lead.face < PROMISING or len(tried) == limit:
                return
            if all(apart(lead.pose, pose) > SAME_FACE for pose in tried):
                tried.append(lead.pose)
                if pose := self.confirmed_near(frame, lead.pose, bar):
                    yield pose

    def confirmed_near(self, frame: Frame, pose: Pose, bar: float) -> Pose | None:
        """Follow the quick network's corrections until they end, and ask the strict one there."""
        for _framing in range(MOST_FRAMINGS):
            face, _, framed = self.check(frame, pose)
            if face < PROMISING:
                break
            if apart(framed, pose) < FRAMED:
                return self.confirmed(frame, framed, bar)
            pose = framed
        return None

    def confirmed(self, frame: Frame, pose: Pose, bar: float) -> Pose | None:
        """Where the strict network puts a framed face, if it passes it with a logit of `bar`."""
        (verdict,) = self._strict.judge(frame, (pose,))
        return verdict.pose if verdict.passes(bar) and apart(verdict.pose, pose) < AGREED else None


class _Network:
    def __init__(self, name: str, folder: str, side: int, batch: int) -> None:
        self.session = open_network(name, folder, (1, side, side), (OUTPUTS,))
        self._input, self._crops = self.session.get_inputs()[0].name, Crops(batch, side)
        self.session.run(None, {self._input: self._crops.pixels})  # the first run is slow, so no frame should have it

    def judge(self, frame: Frame, poses: Sequence[Pose]) -> list[Verdict]:
        self._crops.cut(frame, poses)
        outputs = self.session.run(None, {self._input: self._crops.pixels[: len(poses)]})[0]
        return list(map(_verdict, outputs.tolist(), poses))


def apart(a: Pose, b: Pose) -> float:
    """About how far the features of one pose lie from those of the other, in face widths."""
    return (abs(a.centre - b.centre) + abs(a.across - b.across) / 3) / abs(b.across)


def _verdict(outputs: list[float], pose: Pose) -> Verdict:
    face, right, down, log_scale, tilt, covered = outputs
    centre, across = pose
    return Verdict(
        face, covered, Pose(centre + across * complex(right, down), across * cmath.exp(log_scale + tilt * 1j))
    )
