"""The two small networks that say whether a crop is a face, and where exactly."""

import cmath
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import Crops, Pose
from edge.models import open_network

QUICK, QUICK_SIDE, STRICT, STRICT_SIDE = "face-track.onnx", 24, "face-confirm.onnx", 32
OUTPUTS = 6
MOST_WINDOWS = 20
# Logits.
PROMISING, LIKELY, CONFIRMED, COVERED = -1.0, 1.0, 3.0, 0.0
FRAMED = 0.05  # face widths: a correction this small ends the framing
MOST_FRAMINGS = 4


class Verdict(NamedTuple):
    face: float  # logit
    covered: float  # logit
    pose: Pose  # where the network puts the face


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

    def scan(self, frame: Frame, windows: Sequence[Pose]) -> list[Verdict]:
        """The quick network on up to MOST_WINDOWS windows."""
        return self._quick.judge(frame, windows)

    def frame_face(self, frame: Frame, verdict: Verdict) -> Verdict | None:
        """Follow the quick network's corrections until they end; None if they lead off any face or never end."""
        for _ in range(MOST_FRAMINGS):
            pose = verdict.pose
            verdict = self.check(frame, pose)
            if verdict.face < PROMISING:
                return None
            if apart(verdict.pose, pose) < FRAMED:
                return verdict if verdict.face >= LIKELY else None
        return None

    def confirm(self, frame: Frame, pose: Pose) -> Verdict:
        """The strict network on a framed face."""
        return self._strict.judge(frame, (pose,))[0]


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
