"""Version 1 of a recording's chunks: a `Header`, a `RecordedStep` for each step of the loop, and at last an `End`.

Users have these files, so the fields here never change, and no struct of the running program is stored. `of` converts
from the program's structs, and `restore` back. A setting that version 1 lacks is to be restored to the value that
behaves as version 1 did. To store anything more, add a version.
"""

from typing import Literal, NamedTuple, Self

from msgspec import Struct

from edge.pipeline import Setup
from edge.recording.format import Versioned
from edge.recording.frames import Packed
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.settings.steering import SteeringSettings
from edge.settings.tracking import TrackingSettings
from edge.steering.profile import ProfileV1
from edge.steering.steering import SteeringInputs

VERSION = 1


class CameraV1(Struct):
    """For whoever studies the recording. Replay does not need it."""

    number: int
    width: int
    height: int
    fps: float
    rotation: int
    mirror: bool
    meter_face: bool

    @classmethod
    def of(cls, c: CameraSettings) -> Self:
        return cls(c.number, c.width, c.height, c.fps, c.rotation, c.mirror, c.meter_face)


class TrackingV1(Struct):
    follow: Literal["face", "blob"]
    forget_after: float
    blobs: int
    models: str

    @classmethod
    def of(cls, t: TrackingSettings) -> Self:
        return cls(t.follow, t.forget_after, t.blobs, t.models)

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

    @classmethod
    def of(cls, s: SteeringSettings) -> Self:
        return cls(s.arm, s.forward, s.dead_zone, s.smoothing, s.disarm_after, s.profile)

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
    profile: ProfileV1 | None
    profile_fault: str | None
    halted: bool

    @classmethod
    def of(cls, s: Setup) -> Self:
        settings = TrackingV1.of(s.tracking), SteeringV1.of(s.steering)
        profile = ProfileV1.of(s.profile) if s.profile else None
        return cls(s.boot, s.view, s.mirrored, s.sensor, *settings, profile, s.profile_fault, s.halted)

    def restore(self) -> Setup:
        return Setup(
            boot=self.boot,
            view=self.view,
            mirrored=self.mirrored,
            sensor=self.sensor,
            tracking=self.tracking.restore(),
            steering=self.steering.restore(),
            profile=self.profile.restore() if self.profile else None,
            profile_fault=self.profile_fault,
            halted=self.halted,
        )


class InputsV1(NamedTuple):
    """Stored as an array."""

    button: bool
    requests: tuple[Literal["disarm", "calibrate", "practice", "record"], ...]
    veto: str | None

    @classmethod
    def of(cls, inputs: SteeringInputs) -> Self:
        return cls(inputs.button, inputs.requests, inputs.veto)

    def restore(self) -> SteeringInputs:
        return SteeringInputs(button=self.button, requests=self.requests, veto=self.veto)


class FaceV1(Struct):
    x: float
    y: float
    size: float
    track: int
    angle: float


class BlobV1(Struct):
    id: int
    x: float
    y: float
    area: int
    box: tuple[int, int, int, int]
    angle: float


class SteerV1(Struct):
    x: float
    y: float


class SampleV1(Struct):
    """The fields that a replay is compared by. Those that the sample gains later are no difference."""

    version: int
    boot: str
    seq: int
    time: float
    width: int
    height: int
    state: str
    valid: bool
    reason: str | None
    face: FaceV1 | None
    blobs: tuple[BlobV1, ...]
    armed: bool
    steer: SteerV1

    @classmethod
    def of(cls, s: Sample) -> Self:
        face = FaceV1(f.x, f.y, f.size, f.track, f.angle) if (f := s.face) else None
        blobs = tuple(BlobV1(b.id, b.x, b.y, b.area, b.box, b.angle) for b in s.blobs)
        found = s.state, s.valid, s.reason, face, blobs
        return cls(s.version, s.boot, s.seq, s.time, s.width, s.height, *found, s.armed, SteerV1(s.steer.x, s.steer.y))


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
    sample: bytes  # a `SampleV1` as JSON


class End(Struct, tag="end"):
    reason: str
