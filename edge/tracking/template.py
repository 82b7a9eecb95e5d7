"""Follows one face from frame to frame: its own picture gives the motion, and the network keeps that honest."""

from edge.frame import Frame
from edge.kernels.crops import FaceBox, Template
from edge.tracking.face_check import AGREED, CONFIRMED, LIKELY, FaceCheck, apart

MIN_CORRELATION = 0.6  # correlation below which a template cannot be followed
# Residuals are in levels of the crop.
UNCHANGED_RESIDUAL = 3.0  # up to this the template alone places the face
CHANGED_RESIDUAL = 7.0  # from this the network alone does; in between they are blended
MAX_HOME_RESIDUAL = 5.6  # the first template is used again once it matches this well
# Face widths by which the network may err. A smooth face turns with little residual, so a larger correction is
# applied anyway, and in full at twice this.
NOISE = 0.022
ALPHA = 0.35  # the share of the network's correction that one frame takes in
MIN_ALPHA = 0.15
# The network is skipped while each frame matches the template as well as the last one that it saw.
MAX_SKIPPED = 7  # frames in a row
MIN_SKIP_CORRELATION = 0.85  # below this it is never skipped
CORRELATION_SLACK = 0.04  # by which the correlation may have fallen
RESIDUAL_SLACK = 0.75  # levels by which the residual may have moved
MAX_UNSURE = 8  # faint detections in a row, after which the strict network has to agree
MOMENTUM = 0.8
HOME_EVERY = 5  # frames between tries of the first template
HOME_FOR = 150  # frames away from it, after which the present one replaces it


class Keyframe:
    """A template, and how far the network usually differs from it while nothing has changed."""

    def __init__(self, frame: Frame, box: FaceBox) -> None:
        self.template = Template(frame, box)
        self.bias, self._frames = 0j, 0

    def note(self, error: complex) -> None:
        self._frames = min(self._frames + 1, 100)
        self.bias += (error - self.bias) / self._frames


class TemplateTracker:
    """The network's answer wanders by 1 or 2% of a face. Matching a template is ten times steadier, but only while
    the face looks the same, and a chain of templates would drift.

    So the first template is kept as home. While the face matches it, the network only confirms. As the face turns
    away the network takes over, helped by passing templates, until home fits again. A head that comes back to where
    it was therefore gives the point that it gave before.
    """

    box: FaceBox
    _window: FaceBox  # where the template matches
    _shift: complex  # from the window to the box, in face widths
    _zoom: complex
    _rest: int  # frames for which the network's detection may still stand

    def __init__(self, frame: Frame, box: FaceBox) -> None:
        self._home = Keyframe(frame, box)
        self._use(self._home, box)
        #: From 0 while the face looks as its template does, to 1 when it has changed too much to go by.
        self.change = 0.0
        self._velocity, self._away, self._unsure = 0j, 0, 0
        self._error = self._stretch = 0j
        self._min_correlation = self._residual = 0.0

    def follow(self, frame: Frame, check: FaceCheck) -> bool:
        """Move to the face in this frame. False, with nothing moved, if there is any doubt."""
        keyframe, home = self._keyframe, self._home
        before, across = self._window
        window, correlation, residual = keyframe.template.find(frame, before + MOMENTUM * self._velocity, across)
        if correlation < MIN_CORRELATION:
            return False
        centre, across = window
        change = (
            0.0
            if residual <= UNCHANGED_RESIDUAL
            else min((residual - UNCHANGED_RESIDUAL) / (CHANGED_RESIDUAL - UNCHANGED_RESIDUAL), 1.0)
        )
        self._rest -= 1
        if self._rest < 0 or correlation < self._min_correlation or abs(residual - self._residual) > RESIDUAL_SLACK:
            detection = check.check(frame, window)
            measured = detection.box
            self._unsure = 0 if detection.face >= CONFIRMED else self._unsure + 1
            if not detection.passes(LIKELY) or apart(measured, window) > AGREED or self._unsure > MAX_UNSURE:
                self._rest = self._unsure = 0
                return False
            self._error, self._stretch = (measured.centre - centre) / across, measured.across / across - 1
            self._rest = 0 if self._unsure else MAX_SKIPPED
            self._min_correlation, self._residual = max(correlation - CORRELATION_SLACK, MIN_SKIP_CORRELATION), residual
            if not change:
                keyframe.note(self._error)

        self.change = change
        # A passing template is only as right as the network was when it was cut, so it never silences the network.
        gain, alpha = (change, ALPHA) if keyframe is home else (1.0, max(ALPHA * change, MIN_ALPHA))
        error = self._error - home.bias
        if abs(error) > NOISE and (excess := abs(error) * min(residual / UNCHANGED_RESIDUAL, 1.0) / NOISE) > 1:
            gain = max(gain, min(2 - 2 / excess, 1.0))
        self._shift += alpha * (gain * error - self._shift)
        self._zoom += alpha * (1 + gain * self._stretch - self._zoom)
        self._velocity, self._window = centre - before, window
        self.box = FaceBox(centre + across * self._shift, across * self._zoom)

        self._away = 0 if keyframe is home else self._away + 1
        if self._away % HOME_EVERY == 1 and (window_at_home := self._find_home(frame)):
            self._use(home, window_at_home, self.box)
        elif change == 1:
            self._use(Keyframe(frame, self.box), self.box)
        elif self._away > HOME_FOR:
            self._home = keyframe
        return True

    def expected(self) -> FaceBox:
        """Where the face should be in the next frame."""
        return FaceBox(self.box.centre + MOMENTUM * self._velocity, self.box.across)

    def jump(self, frame: Frame, box: FaceBox, *, moving: bool) -> None:
        """Carry on from a box that was found another way: one frame on if `moving`, else after a loss."""
        self._velocity = box.centre - self.box.centre if moving else 0j
        self.box, self.change = box, 1.0
        window = self._find_home(frame)
        self._use(self._home if window else Keyframe(frame, box), window or box)

    def _find_home(self, frame: Frame) -> FaceBox | None:
        window, correlation, residual = self._home.template.find(frame, *self.box)
        return (
            window
            if correlation >= MIN_CORRELATION and residual <= MAX_HOME_RESIDUAL and apart(window, self.box) <= AGREED
            else None
        )

    def _use(self, keyframe: Keyframe, window: FaceBox, box: FaceBox | None = None) -> None:
        """The box then glides onto the window, if it is not there."""
        self._keyframe, self._window, self._rest = keyframe, window, 0
        self.box = box or window
        self._shift, self._zoom = (self.box.centre - window.centre) / window.across, self.box.across / window.across
