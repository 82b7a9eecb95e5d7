"""Version 2 of a recording's chunks, which adds profiles and the lens. It ends with version 1's `End`.

Users have these files, so the fields here never change, and no struct of the running program is stored. `restore`
converts to the program's structs, which give a setting that this version lacks its default. To store anything more,
add a version.
"""

from typing import Any, Literal

from msgspec import Struct

from edge.pipeline import Setup
from edge.recording.format import Versioned
from edge.recording.frames import Packed
from edge.recording.version1 import TrackingV1
from edge.steering.profile import ActiveProfile
from edge.steering.profile_file import CalibrationV2, FeelV2, convert
from edge.steering.session import SteeringInputs

VERSION = 2


class SteeringV2(Struct):
    arm: Literal["button", "auto"]
    forward: Literal["up", "down"]
    dead_zone: float
    smoothing: float
    disarm_after: float | None
    profile: str


class ActiveProfileV2(Struct):
    name: str
    signal: Literal["turn", "lean"]
    feel: FeelV2
    calibration: CalibrationV2 | None
    fault: str | None


class SetupV2(Struct):
    boot: str
    view: str
    mirrored: bool
    sensor: bool
    tracking: TrackingV1
    steering: SteeringV2
    profile: ActiveProfileV2
    halted: bool
    field_of_view: float

    def restore(self) -> Setup:
        return convert(self, Setup)


class InputsV2(Struct):
    button: bool
    requests: tuple[Literal["disarm", "calibrate", "neutral", "practice", "record"], ...]
    veto: str | None
    profile: ActiveProfileV2 | None

    def restore(self) -> SteeringInputs:
        profile = convert(self.profile, ActiveProfile) if self.profile else None
        return SteeringInputs(button=self.button, requests=self.requests, veto=self.veto, profile=profile)


class Header(Versioned):
    release: str
    setup: SetupV2
    camera: dict[str, Any]  # the [camera] table, for whoever studies the recording. Replay does not need it.


class RecordedStep(Struct, tag="turn"):
    """What went into one step of the pipeline, and the sample that was published."""

    timestamp: float
    controls: InputsV2
    frame: Packed | None
    time: float  # the sample's, in Unix seconds
    sample: bytes  # as JSON
