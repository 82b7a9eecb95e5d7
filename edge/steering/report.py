"""What steering tells the page, the LED and the log, and what they may ask of it. No request can arm."""

from typing import Literal

from msgspec import Struct

from edge.sample import NEUTRAL, Steer

Mode = Literal["uncalibrated", "disarmed", "armed", "practice", "calibrating"]
CalibrationStep = Literal["neutral", "left", "right", "up", "down"]
#: Each one disarms, and ends a calibration or practice that is under way.
Request = Literal["disarm", "calibrate", "practice", "record"]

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


class Outcome(Struct, frozen=True):
    """How a calibration ended."""

    accepted: bool
    message: str


class Report(Struct, frozen=True):
    """Steering's state after a frame."""

    mode: Mode = "uncalibrated"
    advice: str = ""  # what holds steering back and what to do about it, in a sentence; empty when it drives
    stick: Steer = NEUTRAL  # where the head points, armed or not: to show, never to drive
    zone: Zone | None = None
    progress: Progress | None = None  # while calibrating
    outcome: Outcome | None = None  # of the last calibration; None again once the next begins
