"""Version 1 of a recording's chunks: a `Header`, a `RecordedStep` for each step of the loop, and at last an `End`.

Users have these files, so the fields here never change. `restore` converts to the running program's structs.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from edge.pipeline import Setup
from edge.recording.format import Versioned
from edge.recording.frames import Packed
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.steering.feel import Feel
from edge.steering.profile import ActiveProfile
from edge.steering.profile_file import CalibrationV1
from edge.steering.session import SteeringInputs

_FEEL = Feel(speed=1, turn_speed=1, curve=0, ramp=0)  # as version 1 steered


class CameraV1(Struct):
    """For whoever studies the recording. Replay does not need it."""

    number: int
    width: int
    height: int
    fps: float
    rotation: int
    mirror: bool
    meter_face: bool


class TrackingV1(Struct):
    follow: Literal["face", "blob"]
    forget_after: float
    blobs: int
    models: str

    def restore(self) -> TrackingSettings:
        return TrackingSettings(
            follow=self.follow, forget_after=self.forget_after, blobs=self.blobs, models=self.models
        )


class SteeringV1(Struct):
    arm: Literal["button", "auto"]
    forward: Literal["up", "down"]
    dead_zone: float
    smoothing: float
    disarm_after: float
    profile: str

    def restore(self) -> SteeringSettings:
        return SteeringSettings(
            arm=self.arm,
            forward=self.forward,
            dead_zone=self.dead_zone,
            smoothing=self.smoothing,
            disarm_after=self.disarm_after,
            profile=self.profile,
        )


class SetupV1(Struct):
    boot: str
    view: str
    mirrored: bool
    sensor: bool
    tracking: TrackingV1
    steering: SteeringV1
    profile: CalibrationV1 | None
    profile_fault: str | None
    halted: bool

    def restore(self) -> Setup:
        calibration = self.profile.restore() if self.profile else None
        return Setup(
            boot=self.boot,
            view=self.view,
            mirrored=self.mirrored,
            sensor=self.sensor,
            tracking=self.tracking.restore(),
            steering=self.steering.restore(),
            profile=ActiveProfile(signal="lean", feel=_FEEL, calibration=calibration, fault=self.profile_fault),
            halted=self.halted,
        )


class InputsV1(NamedTuple):
    """Stored as an array."""

    button: bool
    requests: tuple[Literal["disarm", "calibrate", "practice", "record"], ...]
    veto: str | None

    def restore(self) -> SteeringInputs:
        return SteeringInputs(button=self.button, requests=self.requests, veto=self.veto)


class Header(Versioned):
    release: str
    setup: SetupV1
    camera: CameraV1


class RecordedStep(Struct, tag="turn"):
    """What went into one step of the pipeline, and the sample that was published."""

    timestamp: float
    controls: InputsV1
    frame: Packed | None
    time: float  # the sample's, in Unix seconds
    sample: bytes  # as JSON


class End(Struct, tag="end"):
    reason: str
