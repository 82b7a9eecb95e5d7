"""What steering tells the page, the LED and the log, and what they may ask of it. No request can arm or resume."""

from typing import Literal

from msgspec import Struct

from edge.sample import NEUTRAL, Mode, Steer
from edge.steering.gestures import Phase

Activity = Literal["uncalibrated", "disarmed", "paused", "driving", "practice", "calibrating"]
CalibrationStep = Literal["neutral", "left", "right", "up", "down"]
#: Each one disarms, and ends a calibration or practice that is under way. "neutral" sets only that.
Request = Literal["disarm", "calibrate", "neutral", "practice", "record"]
#: What holds steering back: it lacks the face or its pose, the body has slumped, the head is past its reach or off
#: centre, or it waits for the gesture, a moment's stillness or the button.
Awaited = Literal["face", "pose", "posture", "reach", "centre", "gesture", "stillness", "button"]

STEPS: tuple[CalibrationStep, ...] = ("neutral", "left", "right", "up", "down")


class Zone(Struct, frozen=True):
    """The neutral position and the edges of the dead zone around it, in pixels of the frame."""

    x: float
    y: float
    left: float
    top: float
    right: float
    bottom: float


class Progress(Struct, frozen=True):
    """How far a calibration has come."""

    step: CalibrationStep  # left and right are the user's
    returning: bool  # the step is measured, and the head is on its way back to neutral
    held: float  # 0 to 1: how much of the step's hold is done
    prompt: str  # what to do now, in a sentence
    steps: int = len(STEPS)  # in this calibration


class Outcome(Struct, frozen=True):
    """How a calibration ended."""

    accepted: bool
    message: str
    unsaved: bool = False  # it was measured and is in use, but could not be stored


class Rehearsal(Struct, frozen=True):
    """In practice, what steering would be doing. It is to show, never to drive."""

    mode: Mode
    steer: Steer  # with the feel, the brake and every stop
    reverse: bool
    stop: str | None  # why it would last have stopped


class Report(Struct, frozen=True):
    """Steering's state after a frame."""

    mode: Activity = "uncalibrated"
    advice: str = ""  # what holds steering back and what to do about it, in a sentence; empty when it drives
    stick: Steer = NEUTRAL  # where the head points in any mode, with y below 0 for the brake: to show, never to drive
    zone: Zone | None = None  # only when steering by leaning
    progress: Progress | None = None  # while calibrating
    outcome: Outcome | None = None  # of the last calibration; None again after a drive or a change of profile
    reverse: bool = False  # whether reverse is selected
    neutral_set: bool = False  # for a second after a gesture has set neutral again
    beyond: bool = False  # whether the head is past its limits, where `stick` is neutral
    gesture: Phase = "moving"  # how far a gesture has come, while paused, driving or practising
    rehearsal: Rehearsal | None = None  # while practising
    awaited: Awaited | None = None  # what `advice` is about, once there is a calibration
