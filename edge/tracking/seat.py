"""What is remembered of the user, to tell them from someone else after a loss."""

import math

from edge.kernels.crops import Pose

GAP = 0.25  # seconds between frames across which a face is not followed but looked for
SETTLING = 10.0  # seconds over which the seat follows a change of posture
BRIEF = 1.0  # seconds of loss after which the user has to be confirmed as strictly as a stranger
RECENT = 2.0  # seconds, a look over the shoulder, for which the user may also be where last seen
REACH = 0.9  # face widths from the seat
NEAR = 0.7  # face widths from where last seen
SIZE_RATIO = 1.25
_AROUND = (0j, -0.55, 0.55, -0.55j, 0.55j, -0.5 - 0.5j, 0.5 - 0.5j, -0.5 + 0.5j, 0.5 + 0.5j)


class Seat:
    """Where the user sits and how large they are, as a slow mean of where they were seen."""

    def __init__(self, pose: Pose, time: float) -> None:
        self.last, self.last_time = pose, time
        self._centre, self._width, self._seen_for = pose.centre, abs(pose.across), 0.0

    @property
    def pose(self) -> Pose:
        return Pose(self._centre, complex(self._width))

    def see(self, pose: Pose, time: float) -> None:
        elapsed = time - self.last_time
        if 0 < elapsed < GAP:
            if self._seen_for < SETTLING:
                self._seen_for += elapsed
            share = elapsed / self._seen_for
            self._centre += (pose.centre - self._centre) * share
            self._width += (abs(pose.across) - self._width) * share
        self.last, self.last_time = pose, time

    def just_left(self, time: float) -> bool:
        return time - self.last_time <= BRIEF

    def windows(self, time: float) -> list[Pose]:
        """Where to look for the user."""
        places = [self.last, self.pose] if time - self.last_time <= RECENT else [self.pose]
        return [Pose(centre + abs(across) * shift, across) for centre, across in places for shift in _AROUND]

    def admits(self, pose: Pose, time: float) -> bool:
        """Whether a face here, of this size, can be the user's."""
        return _matches(pose, self.pose, REACH) or (time - self.last_time <= RECENT and self.continues(pose))

    def continues(self, pose: Pose) -> bool:
        return _matches(pose, self.last, NEAR)


def _matches(pose: Pose, known: Pose, reach: float) -> bool:
    """The further a face is from the place, the nearer it must be to the size."""
    width = abs(known.across)
    away, ratio = abs(pose.centre - known.centre) / width, abs(pose.across) / width
    return math.hypot(away / reach, (max(ratio, 1 / ratio) - 1) / (SIZE_RATIO - 1)) <= 1
