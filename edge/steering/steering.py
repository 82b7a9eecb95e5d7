"""Arming: the one place that decides whether steering may leave neutral."""

import math
from typing import NamedTuple

from edge.sample import NEUTRAL, Face, Steer
from edge.settings.steering import SteeringSettings
from edge.steering.button import Button
from edge.steering.calibration import Calibration
from edge.steering.joystick import Joystick
from edge.steering.profile import Profile
from edge.steering.report import Mode, Outcome, Report, Request

# In seconds:
SETTLE_S = 0.5  # at neutral before arming
SLUMP_S = 0.5  # beyond reach before disarming
MAX_GAP_S = 0.25  # between two frames, beyond which the user was unwatched


class SteeringInputs(NamedTuple):
    """All that reaches steering in one step, other than the face."""

    button: bool = False  # down
    requests: tuple[Request, ...] = ()
    veto: str | None = None  # why an output demands disarming


class Steering:
    """Faces, controls and the time in; `armed` and a joystick position out. It reads no clock.

    Parameters:
        view: the camera set-up, for the profiles that it makes.
        mirrored: whether the user's left is on the picture's left.
        profile: None if there is no usable calibration.
        profile_fault: why there is none, if one was refused.
    """

    def __init__(
        self,
        settings: SteeringSettings,
        view: str,
        mirrored: bool,
        profile: Profile | None,
        profile_fault: str | None = None,
    ) -> None:
        self._settings, self._view, self._mirrored = settings, view, mirrored
        self.profile, self.profile_fault = profile, profile_fault
        self._joystick = Joystick(profile, settings, mirrored) if profile else None
        self._button = Button()
        self._calibration: Calibration | None = None
        self._outcome: Outcome | None = None
        self._practising = self._driving = False
        self._now = self._seen = self._pressed_at = -math.inf
        self._track: int | None = None
        self._centred_since = self._beyond_since = math.inf
        self._stick = NEUTRAL
        self.armed = False
        #: Whether someone has asked for a stop. Only the button arms after that, whatever the settings say.
        self.halted = False
        #: Why the last step disarmed or interrupted driving; None if it did neither.
        self.stop: str | None = None

    def update(self, face: Face | None, reason: str | None, timestamp: float, inputs: SteeringInputs) -> Steer:
        """One step. `reason` says why `face` is None."""
        self._now = max(self._now, timestamp)
        self.stop, was_armed = None, self.armed
        self._watch(face, reason)
        gesture = self._button.update(inputs.button, self._now)
        if gesture == "press":
            self._pressed_at = self._now
            if was_armed or self._calibration or self._practising:
                self._halt("the button was pressed")
                self._end_exercise()
                self._button.spend()
        elif gesture == "hold":
            self._obey("calibrate")
        for request in inputs.requests:
            self._obey(request)
        if inputs.veto:
            self._halt(inputs.veto)
        if self._calibration:
            self._calibrate(self._calibration, face)
        elif not self._practising and self._now - self._centred_since >= SETTLE_S:
            if gesture == "tap" and self._centred_since <= self._pressed_at:
                self.armed, self.halted = True, False
            elif self._settings.arm == "auto" and not self.halted:
                self.armed = True
        self._driving = self.armed and (self._driving or self._centred_since <= self._now)
        return self._stick if self._driving else NEUTRAL

    def report(self) -> Report:
        mode = self._mode()
        zone = self._joystick.zone if self._joystick else None
        progress = self._calibration.progress if self._calibration else None
        return Report(mode, self._advice(mode), self._stick, zone, progress, self._outcome)

    def _watch(self, face: Face | None, reason: str | None) -> None:
        """Follow the face, and stop for anything that makes it doubtful."""
        now, joystick = self._now, self._joystick
        if face is None or now - self._seen > MAX_GAP_S:
            self._lose(reason or "frames stopped coming")
        if face is None:
            return
        if face.track != self._track:
            self._disarm("another face was taken for the user's")
            self._lose("")
        self._track, self._seen = face.track, now
        if not joystick:
            return
        self._stick = joystick.update(face, now)
        self._centred_since = min(self._centred_since, now) if joystick.centred else math.inf
        if not joystick.beyond:
            self._beyond_since = math.inf
            return
        self._beyond_since = min(self._beyond_since, now)
        self._interrupt("the head went beyond its reach")
        if now - self._beyond_since >= SLUMP_S:
            self._disarm("the head stayed beyond its reach")

    def _lose(self, reason: str) -> None:
        self._stick, self._centred_since = NEUTRAL, math.inf
        if self._joystick:
            self._joystick.lose()
        self._interrupt(reason)
        if self._now - self._seen >= self._settings.disarm_after:
            self._disarm(reason)

    def _interrupt(self, reason: str) -> None:
        """Hold neutral until the head has come back to it."""
        if self._driving:
            self._driving, self.stop = False, reason

    def _disarm(self, reason: str) -> None:
        if self.armed:
            self.stop = reason
        self.armed = self._driving = False
        self._centred_since = math.inf

    def _halt(self, reason: str) -> None:
        self._disarm(reason)
        self.halted = True

    def _obey(self, request: Request) -> None:
        self._end_exercise()
        if request == "disarm":
            self._halt("a stop was requested")
        elif request == "practice":
            self._disarm("practice began")
            self._practising = self._joystick is not None
        elif request == "calibrate":
            self._disarm("calibration began")
            self._calibration, self._outcome = Calibration(self._view, self._mirrored, self._now), None
        else:
            self._disarm("a recording began")

    def _end_exercise(self) -> None:
        if self._calibration:
            self._outcome = Outcome(False, "The calibration was cancelled.")
        self._calibration, self._practising = None, False

    def _calibrate(self, calibration: Calibration, face: Face | None) -> None:
        if not (outcome := calibration.update(face, self._now)):
            return
        self._calibration, self._outcome = None, outcome
        self._disarm("calibration ended")
        if calibration.profile:
            self.profile, self.profile_fault = calibration.profile, None
            self._joystick = Joystick(self.profile, self._settings, self._mirrored)

    def _mode(self) -> Mode:
        if self._calibration:
            return "calibrating"
        if not self._joystick:
            return "uncalibrated"
        return "armed" if self.armed else "practice" if self._practising else "disarmed"

    def _advice(self, mode: Mode) -> str:
        if self._driving or mode == "calibrating":
            return ""
        if not self._joystick:
            return f"{self.profile_fault} Calibrate again." if self.profile_fault else "Calibrate before steering."
        if mode == "practice":
            return "Practice: nothing is driven."
        if self._seen < self._now:
            return "Waiting for the face."
        if self._joystick.beyond:
            return "The head is beyond its calibrated reach. Sit up, or calibrate again."
        if not self._joystick.centred:
            return "Bring your head back to the middle."
        if self._settings.arm == "button":
            return "Press the button to arm."
        return "Stopped. Press the button or restart to arm." if self.halted else "Hold still to arm."
