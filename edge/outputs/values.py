"""The numbers that an output may take from a sample. Each is neutral unless the sample can be believed."""

import math

from edge.outputs.base import OutputUpdate
from edge.outputs.pin_process import LEASE_S
from edge.sample import NEUTRAL, Sample, Steer


class NeutralGate:
    """After a stop that the user did not ask for, such as a lapsed lease, motion resumes only through neutral."""

    def __init__(self) -> None:
        self._expiry = math.inf
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True

    def steer(self, update: OutputUpdate) -> Steer:
        if self._interrupted or update.sent >= self._expiry:
            self._interrupted = update.sample.steer != NEUTRAL
        self._expiry = update.sent + LEASE_S
        return NEUTRAL if self._interrupted else steer_of(update.sample)


def steer_of(sample: Sample) -> Steer:
    """Steering already makes it neutral unless armed and valid. What drives a motor checks again."""
    return sample.steer if sample.armed and sample.valid else NEUTRAL


def centroid_of(sample: Sample) -> tuple[float, float]:
    """The face from -1 to 1, rightwards and upwards in the picture. (0, 0) if there is none."""
    if not (sample.valid and sample.face):
        return 0.0, 0.0
    return 2 * sample.face.x / sample.width - 1, 1 - 2 * sample.face.y / sample.height


def pose_of(sample: Sample) -> tuple[float, float] | None:
    """Yaw and pitch in degrees. None if there is no face, or if it is a blob."""
    if not (sample.valid and sample.face) or sample.face.yaw is None or sample.face.pitch is None:
        return None
    return sample.face.yaw, sample.face.pitch


def limited(value: float) -> float:
    """Within -1 to 1. NaN fails every comparison, and so gives neutral."""
    return min(value, 1.0) if value > 0 else max(value, -1.0) if value < 0 else 0.0
