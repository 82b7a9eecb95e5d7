"""Follows one face from frame to frame: its own picture gives the motion, and the network keeps that honest."""

from edge.frame import Frame
from edge.kernels.crops import Pose, Template
from edge.tracking.face_check import AGREED, CONFIRMED, LIKELY, FaceCheck, apart

UNLIKE = 0.6  # likeness below which a template cannot be followed
# Misfits. From SAME to CHANGED the network takes over from the template; at HOMELY the home template serves again.
SAME, HOMELY, CHANGED = 3.0, 5.6, 7.0
# Face widths by which the network may err. A smooth face turns with little misfit, so beyond this it is heeded anyway,
# and in full at twice this. The closer the template matches, the more is put down to the network.
NOISE = 0.022
PACE = 0.35  # the share of the network's correction that one frame takes in
LEAST_PACE = 0.15
# The network's verdict stands for a few frames, for as long as each matches the template just as the one it saw did.
MOST_REST, ALIKE, LIKENESS_SLACK, MISFIT_SLACK = 7, 0.85, 0.04, 0.75
MOST_UNSURE = 8  # faint verdicts in a row, after which the strict network has to agree
MOMENTUM = 0.8
HOME_EVERY, HOME_FOR = 5, 150  # frames between tries of the home template, and until it is given up


class Key:
    """A template, and how far the network usually differs from it while nothing has changed."""

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self.template = Template(frame, pose)
        self.bias, self._frames = 0j, 0

    def note(self, error: complex) -> None:
        self._frames = min(self._frames + 1, 100)
        self.bias += (error - self.bias) / self._frames


class Follower:
    """The network's answer wanders by 1 or 2% of a face. Matching a template is ten times steadier, but only while
    the face looks the same, and a chain of templates would drift.

    So the first template is kept as home. While the face matches it, the network only confirms. As the face turns
    away the network takes over, helped by passing templates, until home fits again. A head that comes back to where
    it was therefore gives the point that it gave before.
    """

    pose: Pose
    _window: Pose  # where the template matches
    _shift: complex  # from the window to the pose, in face widths
    _zoom: complex
    _rest: int  # frames for which the network's verdict may still stand

    def __init__(self, frame: Frame, pose: Pose) -> None:
        self._home = Key(frame, pose)
        self._use(self._home, pose)
        #: From 0 while the face looks as its template does, to 1 when it has changed too much to go by.
        self.change = 0.0
        self._velocity, self._away, self._unsure = 0j, 0, 0
        self._error = self._stretch = 0j
        self._least_likeness = self._misfit = 0.0

    def follow(self, frame: Frame, check: FaceCheck) -> bool:
        """Move to the face in this frame. False, with nothing moved, if there is any doubt."""
        key, home = self._key, self._home
        before, across = self._window
        window, likeness, misfit = key.template.find(frame, before + MOMENTUM * self._velocity, across)
        if likeness < UNLIKE:
            return False
        centre, across = window
        change = 0.0 if misfit <= SAME else min((misfit - SAME) / (CHANGED - SAME), 1.0)
        self._rest -= 1
        if self._rest < 0 or likeness < self._least_likeness or abs(misfit - self._misfit) > MISFIT_SLACK:
            verdict = check.check(frame, window)
            measured = verdict.pose
            self._unsure = 0 if verdict.face >= CONFIRMED else self._unsure + 1
            if not verdict.passes(LIKELY) or apart(measured, window) > AGREED or self._unsure > MOST_UNSURE:
                self._rest = self._unsure = 0
                return False
            self._error, self._stretch = (measured.centre - centre) / across, measured.across / across - 1
            self._rest = 0 if self._unsure else MOST_REST
            self._least_likeness, self._misfit = max(likeness - LIKENESS_SLACK, ALIKE), misfit
            if not change:
                key.note(self._error)

        self.change = change
        # A passing template is only as right as the network was when it was cut, so it never silences the network.
        heed, pace = (change, PACE) if key is home else (1.0, max(PACE * change, LEAST_PACE))
        error = self._error - home.bias
        if abs(error) > NOISE and (excess := abs(error) * min(misfit / SAME, 1.0) / NOISE) > 1:
            heed = max(heed, min(2 - 2 / excess, 1.0))
        self._shift += pace * (heed * error - self._shift)
        self._zoom += pace * (1 + heed * self._stretch - self._zoom)
        self._velocity, self._window = centre - before, window
        self.pose = Pose(centre + across * self._shift, across * self._zoom)

        self._away = 0 if key is home else self._away + 1
        if self._away % HOME_EVERY == 1 and (window_at_home := self._find_home(frame)):
            self._use(home, window_at_home, self.pose)
        elif change == 1:
            self._use(Key(frame, self.pose), self.pose)
        elif self._away > HOME_FOR:
            self._home = key
        return True

    def expected(self) -> Pose:
        """Where the face should be in the next frame."""
        return Pose(self.pose.centre + MOMENTUM * self._velocity, self.pose.across)

    def jump(self, frame: Frame, pose: Pose, *, moving: bool) -> None:
        """Carry on from a pose that was found another way: one frame on if `moving`, else after a loss."""
        self._velocity, self.pose, self.change = (pose.centre - self.pose.centre) * moving, pose, 1.0
        window = self._find_home(frame)
        self._use(self._home if window else Key(frame, pose), window or pose)

    def _find_home(self, frame: Frame) -> Pose | None:
        window, likeness, misfit = self._home.template.find(frame, *self.pose)
        return window if likeness >= UNLIKE and misfit <= HOMELY and apart(window, self.pose) <= AGREED else None

    def _use(self, key: Key, window: Pose, pose: Pose | None = None) -> None:
        """The pose then glides onto the window, if it is not there."""
        self._key, self._window, self._rest = key, window, 0
        self.pose = pose or window
        self._shift, self._zoom = (self.pose.centre - window.centre) / window.across, self.pose.across / window.across
