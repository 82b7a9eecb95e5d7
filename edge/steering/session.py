"""Steering as the daemon has it: with a profile that can change, calibration, practice, and a report for people."""

from typing import NamedTuple

from msgspec.structs import replace

from edge.sample import NEUTRAL, Sample, Steer
from edge.settings.steering import SteeringSettings
from edge.steering.button import Button, Press
from edge.steering.calibration import Calibration
from edge.steering.calibrator import Calibrator
from edge.steering.profile import ActiveProfile
from edge.steering.report import Awaited, Outcome, Rehearsal, Report, Request, Zone
from edge.steering.steering import Steering

_REASONS: dict[Request, str] = {
    "disarm": "a stop was requested",
    "calibrate": "calibration began",
    "neutral": "setting neutral began",
    "practice": "practice began",
    "record": "a recording began",
}


class SteeringInputs(NamedTuple):
    """All that reaches steering in one step, other than the sample."""

    button: bool = False  # down
    requests: tuple[Request, ...] = ()
    veto: str | None = None  # why an output demands disarming
    profile: ActiveProfile | None = None  # to use from now on


class SteeringSession:
    """It reads no clock. At most one of a calibration and a practice is under way, and steering is disarmed then.

    Parameters:
        view: the camera set-up, for the calibrations that it makes.
        mirrored: whether the user's left is on the picture's left.
        halted: whether a stop has been asked for.
    """

    def __init__(
        self, settings: SteeringSettings, view: str, mirrored: bool, profile: ActiveProfile, halted: bool = False
    ) -> None:
        self._settings, self._view, self._mirrored = settings, view, mirrored
        self.profile = profile
        #: Whether someone has asked for a stop or a pause, which `arm = "auto"` does not undo.
        self.halted = halted
        #: Why the last step disarmed, paused or interrupted driving; None if it did none of these.
        self.stop: str | None = None
        #: What the last step's calibration measured, if one ended well in it.
        self.measured: Calibration | None = None
        self._steering = self._new_steering(settings)
        self._rehearsal: Steering | None = None  # in practice: a second one, whose results drive nothing
        self._calibrator: Calibrator | None = None
        self._outcome: Outcome | None = None
        self._button = Button()
        self._may_hold = False  # whether the press under way found nothing to stop
        self._valid = False

    def update(self, sample: Sample, inputs: SteeringInputs) -> None:
        """One step, which sets the sample's `mode`, `armed` and `steer`."""
        self.stop = self.measured = None
        self._valid = sample.valid
        presses = self._button.update(inputs.button, sample.time)
        if presses:
            presses = self._press(presses, sample.time)
        if inputs.profile and inputs.profile != self.profile:
            self._outcome = None
            self._adopt(inputs.profile)
        for request in inputs.requests:
            self._obey(request, sample.time)
        if inputs.veto:
            self._disarm(inputs.veto, halt=True)
        if self._calibrator:
            self._calibrate(self._calibrator, sample)
        elif self._rehearsal:
            self._rehearsal.step(sample)
            self._rehearsal.halted &= self._rehearsal.mode == "paused"  # it has no button to arm it again
        elif steering := self._steering:
            if inputs.requests or inputs.veto:
                presses = ()
            steering.halted = self.halted
            sample.steer = steering.step(sample, presses)
            sample.mode, sample.armed = steering.mode, steering.mode == "driving"
            self.halted = steering.halted
            self.stop, steering.stop = self.stop or steering.stop, None
        if self.stop:  # it has driven since, so the last calibration is no longer news
            self._outcome = None

    def report(self) -> Report:
        if self._calibrator:
            return Report("calibrating", progress=self._calibrator.progress)
        if not (steering := self._rehearsal or self._steering):
            fault = self.profile.fault
            advice = f"{fault} Calibrate again." if fault else "Calibrate before steering."
            return Report("uncalibrated", advice, outcome=self._outcome)
        joystick, practising = steering.joystick, steering is self._rehearsal
        awaited, advice = self._advice(steering)
        return Report(
            "practice" if practising else steering.mode,
            advice,
            NEUTRAL if joystick.centred or joystick.beyond else Steer(joystick.turn, joystick.drive),
            self._zone(steering) if steering.calibration.signal == "lean" else None,
            None,
            self._outcome,
            steering.reverse and not practising,
            steering.neutral_set,
            joystick.beyond,
            steering.gestures.phase,
            Rehearsal(steering.mode, steering.steer, steering.reverse, steering.stop) if practising else None,
            awaited,
        )

    def _press(self, presses: tuple[Press, ...], now: float) -> tuple[Press, ...]:
        """Obey the presses that steering has no part in, and give the rest."""
        if "down" in presses:
            busy = bool(self._calibrator or self._rehearsal)
            self._may_hold = not busy and not (self._steering and self._steering.mode != "disarmed")
            if busy:
                self._obey("disarm", now)
                return ()
        if "hold" in presses and self._may_hold:
            self._obey("calibrate", now)
        return presses

    def _obey(self, request: Request, now: float) -> None:
        self._end_exercise()
        self._disarm(_REASONS[request], halt=request == "disarm")
        profile = self.profile
        if request == "practice":
            self._rehearsal = self._new_steering(replace(self._settings, arm="auto"))
        elif request in ("calibrate", "neutral"):
            camera = self._view, self._mirrored
            self._calibrator = Calibrator(profile.signal, *camera, profile.calibration, request == "neutral", now)
            self._outcome = None

    def _disarm(self, reason: str, halt: bool) -> None:
        self.halted |= halt
        if steering := self._steering:
            steering.disarm(reason)
            self.stop, steering.stop = self.stop or steering.stop, None

    def _end_exercise(self) -> None:
        if self._calibrator:
            self._outcome = Outcome(False, "The calibration was cancelled.")
        self._calibrator = self._rehearsal = None

    def _adopt(self, profile: ActiveProfile) -> None:
        """A practice goes on, so that a new feel can be tried at once."""
        practising = self._rehearsal is not None
        self._end_exercise()
        self._disarm("the profile changed", halt=bool(self._steering and self._steering.mode != "disarmed"))
        self.profile = profile
        self._steering = self._new_steering(self._settings)
        if practising:
            self._obey("practice", 0.0)

    def _calibrate(self, calibrator: Calibrator, sample: Sample) -> None:
        if not (outcome := calibrator.update(sample.face, sample.time)):
            return
        self._calibrator, self.measured = None, calibrator.result
        if self.measured:
            self._adopt(replace(self.profile, calibration=self.measured, fault=None))
        self._outcome = outcome

    def _new_steering(self, settings: SteeringSettings) -> Steering | None:
        if not (calibration := self.profile.calibration):
            return None
        return Steering(calibration, settings, feel=self.profile.feel, mirrored=self._mirrored)

    def _zone(self, steering: Steering) -> Zone:
        calibration = steering.calibration
        x, y, size = calibration.x, calibration.y, calibration.size
        left, right, up, down = steering.joystick.sides
        if not self._mirrored:
            left, right = right, left
        return Zone(
            x,
            y,
            x - (left.drift + left.edge) * size,
            y - (up.drift + up.edge) * size,
            x + (right.drift + right.edge) * size,
            y + (down.drift + down.edge) * size,
        )

    def _advice(self, steering: Steering) -> tuple[Awaited | None, str]:
        joystick, practising = steering.joystick, steering is self._rehearsal
        if not steering.face:
            if self._valid:
                return "pose", "This calibration needs the head's turn, which a blob lacks. Calibrate again."
            return "face", "Waiting for the face."
        if steering.mode != "driving" and steering.slumped():
            return "posture", "The face is much nearer or farther than when calibrated. Sit up, or set neutral again."
        if joystick.beyond:
            return "reach", "The head is beyond its calibrated reach. Sit up, or set neutral again."
        if steering.mode == "driving" and not steering.interrupted:
            return None, "Practice: nothing is driven." if practising else ""
        if not joystick.centred and not steering.gestures.active:
            return "centre", "Bring your head back to the middle, or set neutral again."
        by_itself = (practising or self._settings.arm == "auto") and not steering.halted
        if steering.mode == "paused" and not by_itself:
            dip = "Dip your head" if self._settings.forward == "up" else "Tip your head back"
            return "gesture", f"Paused. {dip} twice, holding it for a moment each time, to drive."
        if by_itself or steering.arming:
            return "stillness", "Hold still to arm."
        if self._settings.arm == "auto":
            return "button", "Stopped. Press the button or restart to arm."
        return "button", "Press the button to arm."
