"""The one place that decides whether steering may leave neutral."""

import math

from msgspec.structs import replace

from edge.errors import InputError
from edge.sample import CAMERA_FAULTS, NEUTRAL, Face, Mode, Sample, Steer
from edge.settings.steering import SteeringSettings
from edge.steering.button import MIN_RELEASE_S, Button, Press
from edge.steering.calibration import Calibration
from edge.steering.droop import DroopCheck
from edge.steering.feel import Feel, Throttle
from edge.steering.gestures import Gesture, GestureReader
from edge.steering.joystick import MAX_DRIFT, Joystick
from edge.steering.modes import TRANSITIONS, Event
from edge.steering.spasm import SpasmCheck

# In seconds:
SETTLE_S = 0.5  # at neutral before arming
ARM_WITHIN_S = 3.0  # of a tap, for a head that pressed the switch to come back and settle
MAX_LOSS_S = 0.25  # without the face, beyond which the user was unwatched and steering pauses
MAX_FAULT_S = 0.5  # without a picture, beyond which it disarms
MAX_STRAIN_S = 4.0  # with the head dropped or past its reach: longer than any gesture
MAX_REST_S = 20.0  # without moving, after which the user's mind may be elsewhere
MAX_REVERSE_REST_S = 5.0  # without moving in reverse, after which the user may have forgotten it
REBOUND_S = 0.4  # off the throttle after a stop before a new start, since the stop itself tips the head
MAX_REBOUND_S = 1.5  # after a stop: a chair has come to rest by then, so a head that still pushes means it
CONFIRM_S = 1.0  # for which a new neutral is announced

# A body has slumped when the face has, since driving began:
MAX_SIZE_CHANGE = 1.6  # grown or shrunk by this factor
MAX_SHIFT = 0.6  # moved this many face widths, when steering by turning. A turn of 40° moves it half as far.
MAX_TILT = 35.0  # tilted this many degrees, likewise

MIN_REBOUND_STEER = 0.05  # a stop from less tips nobody's head
MAX_NEUTRAL_SHIFT = 1.0  # reaches from the calibrated neutral, within which a gesture may set another

STALLED = "frames stopped coming"  # the reason for a stop after a gap between two samples


class Steering:
    """Samples and the button in; the mode and a joystick position out. It reads no clock.

        steering = Steering(Calibration.by_turn(yaw=0, pitch=0, left=20, right=20, up=12, down=12))
        for timestamp, frame in frames:
            sample = steering.update(tracker.update(frame, timestamp), button=is_pressed())

    It starts disarmed. One thread may use it at a time.

    Parameters:
        settings: the [steering] table.
        feel: speeds, curve and ramp; gentle unless given.
        mirrored: whether the user's left is on the picture's left.
    """

    def __init__(
        self,
        calibration: Calibration,
        settings: SteeringSettings | None = None,
        *,
        feel: Feel | None = None,
        mirrored: bool = False,
    ) -> None:
        if not isinstance(calibration, Calibration):
            raise InputError("Steering needs a Calibration, such as Calibration.by_turn makes")
        self._settings, self._mirrored = settings or SteeringSettings(), mirrored
        self._measured = calibration
        #: As it was given, unless a gesture has set neutral again.
        self.calibration = calibration
        self.joystick, self.gestures = Joystick(calibration, self._settings), GestureReader()
        self._throttle, self._spasms, self._button = Throttle(feel or Feel()), SpasmCheck(), Button()
        self._droop = DroopCheck() if self._settings.forward == "down" else None
        self.mode: Mode = "disarmed"
        #: Whether moving the head forward drives backwards.
        self.reverse = False
        #: Whether someone has asked for a stop or a pause, which `arm = "auto"` does not undo.
        self.halted = False
        #: Why driving last stopped. It is for the reader to clear.
        self.stop: str | None = None
        #: Whether the head must pass through neutral before it steers again.
        self.interrupted = False
        self.steer = NEUTRAL
        #: The face in the last sample, if it had the signal that steers.
        self.face: Face | None = None
        self._seat: Face | None = None  # the face when driving began
        self._offset = 0j
        self._user: tuple[str, int] | None = None
        self._time: float | None = None  # of the last sample
        self._now = 0.0  # follows the samples' time, but never steps back
        self._seen = self._pictured = self._moved = self._disarmed = self._recentred = -math.inf
        self._tapped = self._released = self._rebound_until = -math.inf
        self._centred_since = self._strained_since = math.inf
        self._may_tap = False  # whether the press under way began while disarmed, and nothing has stopped since
        self._under_way = False  # whether the chair has gathered speed since it last stopped

    @property
    def arming(self) -> bool:
        """Whether the button has been tapped, and driving begins once the head rests at neutral."""
        return self._now - self._tapped <= ARM_WITHIN_S

    @property
    def neutral_set(self) -> bool:
        return self._now - self._recentred <= CONFIRM_S

    def update(self, sample: Sample, button: bool = False) -> Sample:
        """A copy of `sample` with `mode`, `armed` and `steer` set. `button` is whether the button is down."""
        elapsed = self._advance(sample.time)
        steer = self._step(sample, elapsed, self._button.update(bool(button), self._now))
        return replace(sample, mode=self.mode, armed=self.mode == "driving", steer=steer)

    def step(self, sample: Sample, presses: tuple[Press, ...] = ()) -> Steer:
        """As `update`, for a caller with a `Button` of its own."""
        return self._step(sample, self._advance(sample.time), presses)

    def pause(self, reason: str = "a pause was requested") -> None:
        """Stop driving until the user's gesture."""
        self._tapped, self.halted = -math.inf, True
        self._fire("pause", reason)

    def disarm(self, reason: str = "a stop was requested") -> None:
        """Stop driving until the button is tapped."""
        self.halted = True
        self._fire("disarm", reason)

    def _advance(self, time: float) -> float:
        """The seconds since the last sample; 0 if its time is no later."""
        elapsed = 0.0 if self._time is None else time - self._time
        self._time = time
        if not 0 < elapsed < math.inf:
            return 0.0
        self._now += elapsed
        return elapsed

    def _step(self, sample: Sample, elapsed: float, presses: tuple[Press, ...]) -> Steer:
        for press in presses:  # first, since they came in the mode that held before this sample
            self._press(press)
        if self._watch(sample, elapsed):
            joystick = self.joystick
            joystick.update(self._offset, self._now, elapsed if self.mode == "driving" else 0.0)
            self._centred_since = min(self._centred_since, self._now) if joystick.centred else math.inf
            if self.mode != "disarmed":
                self._watch_head(elapsed)
            if self.mode != "driving":
                self._start()
        self.steer = self._drive(elapsed) if self.mode == "driving" and self.face else self._throttle.stop()
        return self.steer

    def _press(self, press: Press) -> None:
        if press == "down":
            # Someone who reaches for the button to stop the chair must not arm it because it has just stopped.
            self._may_tap = self.mode == "disarmed" and self._now - self._disarmed >= MIN_RELEASE_S and not self.arming
            if not self._may_tap:
                self.disarm("the button was pressed")
        elif press == "tap" and self._may_tap:
            self._tapped = self._now

    def _watch(self, sample: Sample, elapsed: float) -> bool:
        """Stop for anything that makes the sample doubtful, and say whether it shows the user."""
        now, face = self._now, sample.face if sample.valid else None
        offset = self.calibration.offset(face, self._mirrored) if face else None
        faulty = sample.reason in CAMERA_FAULTS
        stalled = elapsed > MAX_LOSS_S or not elapsed  # a clock that stands or steps back can time nothing
        if offset is None or stalled:
            reason = STALLED if elapsed > MAX_LOSS_S else sample.reason or "the sample was unusable"
            self._lose(reason, faulty or stalled)
        if not faulty:
            self._pictured = now
        if face is None or offset is None:
            return False
        if (user := (sample.boot, face.track)) != self._user:
            if self._user:
                self._fire("disarm", "another face was taken for the user's")
                self._lose("", False)
            self._user = user
        self.face, self._offset, self._seen = face, offset, now
        return True

    def _lose(self, reason: str, faulty: bool) -> None:
        now, limit = self._now, self._settings.disarm_after
        self.face, self._centred_since = None, math.inf
        self.joystick.lose()
        if now - self._seen > MAX_LOSS_S:
            self.gestures.reset()
        if self.mode == "disarmed":  # a head that presses a switch may be out of view
            return
        if self.mode == "driving" and not self.interrupted:
            self.interrupted, self.stop = True, reason
        if (faulty and now - self._pictured > MAX_FAULT_S) or (limit is not None and now - self._seen >= limit):
            self._fire("disarm", reason)
        elif now - self._seen > MAX_LOSS_S:
            self._fire("pause", reason)

    def _watch_head(self, elapsed: float) -> None:
        """Pause for a movement that the user cannot mean, and obey gestures."""
        now, joystick = self._now, self.joystick
        if self.mode == "driving":
            self._strained_since = min(self._strained_since, now) if joystick.strained else math.inf
            if trouble := self._trouble():
                self._fire("pause", trouble)
                return
        if gesture := self.gestures.update(joystick.raw, now, elapsed, self.steer is NEUTRAL):
            self._obey(gesture)

    def _trouble(self) -> str | None:
        now, joystick = self._now, self.joystick
        if joystick.beyond:
            return "the head went beyond its reach"
        if self.slumped():
            return "the body slumped"
        if self._spasms.update(joystick.raw, now):
            return "the head shook, as in a spasm"
        if now - self._strained_since >= MAX_STRAIN_S:
            return "the head drooped" if joystick.dropped else "the head stayed past its reach"
        if joystick.drifted:
            return "the posture drifted"
        if now - self._moved >= MAX_REST_S and self._settings.arm == "button" and not self.gestures.active:
            return "the head rested for a long time"
        return None

    def slumped(self) -> bool:
        """Whether the body is out of its seat, judging by the face in the last sample."""
        face, seat, calibration = self.face, self._seat, self.calibration
        if not face:
            return False
        size = calibration.size or (seat or face).size
        if not size / MAX_SIZE_CHANGE <= face.size <= size * MAX_SIZE_CHANGE:
            return True
        if not seat or calibration.signal == "lean":
            return False
        x, y, limit = face.x - seat.x, face.y - seat.y, MAX_SHIFT * size
        return not (x * x + y * y <= limit * limit and abs(face.angle - seat.angle) <= MAX_TILT)

    def _obey(self, gesture: Gesture) -> None:
        assert self.face
        if gesture == "sweep" and self.mode == "driving":
            self.reverse, self._moved = not self.reverse, self._now
        elif gesture == "sweep":
            self._set_neutral(self.face)
        elif self.mode == "driving":
            self.pause("the user's gesture")
        elif max(abs(self.gestures.rest.real), abs(self.gestures.rest.imag)) < MAX_DRIFT:
            self._begin("resume")

    def _set_neutral(self, face: Face) -> None:
        """Only near the measured neutral, so that no run of gestures can walk it into a slump."""
        c, offset = self._measured, self._measured.offset(face, self._mirrored)
        assert offset is not None
        offset /= MAX_NEUTRAL_SHIFT
        if -c.left <= offset.real <= c.right and -c.down <= offset.imag <= c.up:
            self.calibration, self._recentred = c.centred_on(face), self._now
            self.joystick.lose()

    def _start(self) -> None:
        """Arm after a tap. A bench robot arms and resumes by itself."""
        if self._now - self._centred_since < SETTLE_S:
            return
        if self.arming or (self._settings.arm == "auto" and not self.halted):
            self._begin("arm" if self.mode == "disarmed" else "resume")

    def _begin(self, event: Event) -> None:
        if self.slumped():
            return
        self._fire(event, None)
        self._tapped = -math.inf
        self.halted, self._seat, self._moved, self._spasms = False, self.face, self._now, SpasmCheck()
        self.joystick.set_rest(self._offset)
        self.joystick.lose()

    def _fire(self, event: Event, reason: str | None) -> None:
        if event == "disarm":
            self._may_tap, self._tapped, self._centred_since = False, -math.inf, math.inf
        if not (mode := TRANSITIONS.get((self.mode, event))):
            return
        self.mode, self.stop, self.steer = mode, reason or self.stop, self._throttle.stop()
        self.reverse = self.interrupted = self._under_way = False
        self._centred_since = self._strained_since = math.inf
        self._seat, self._rebound_until = None, -math.inf
        self.gestures.reset()
        self.joystick.set_rest(0j)
        if mode == "disarmed":
            self._disarmed = self._now

    def _drive(self, elapsed: float) -> Steer:
        now, joystick = self._now, self.joystick
        turn, drive = joystick.turn, max(joystick.drive, 0.0)
        if joystick.centred:
            self.interrupted = False
        if self._droop and self._droop.update(turn, drive, now) and not self.interrupted:
            self.interrupted, self.stop = True, "the head hung down without moving"
        if drive and now < self._rebound_until:
            self._rebound_until, drive = min(now + REBOUND_S, self._released + MAX_REBOUND_S), 0.0
        if self.interrupted or joystick.dropped or self.gestures.active:
            turn = drive = 0.0
        steer = self._throttle.update(turn, -drive if self.reverse else drive, elapsed)
        if not drive and self._under_way:
            self._released, self._rebound_until = now, now + REBOUND_S
        self._under_way = bool(drive) and (self._under_way or abs(steer.y) >= MIN_REBOUND_STEER)
        if steer is not NEUTRAL:
            self._moved = now
        elif self.reverse and now - self._moved >= MAX_REVERSE_REST_S and not self.gestures.active:
            self.reverse = False
        return steer
