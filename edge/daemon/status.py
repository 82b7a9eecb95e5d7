"""The daemon's state at one moment, for the page, `skintrack doctor` and the status line."""

from msgspec import Struct

from edge.daemon.practice import GameStatus
from edge.recording.status import RecordingStatus
from edge.sample import Mode, Sample
from edge.steering.profile import Profiles
from edge.steering.report import Report


class Stop(Struct, frozen=True):
    """A time when steering was stopped."""

    time: float  # Unix seconds
    reason: str
    mode: Mode  # what it led to: "driving" for a short loss, after which steering goes on through neutral
    earlier: bool = False  # whether it was before this start


class Status(Struct, frozen=True):
    """A snapshot. It is made when someone asks, not for each frame."""

    name: str = ""
    pid: int = 0
    view: str = ""  # the source and its set-up
    mirrored: bool = False  # whether the user's left is on the picture's left
    fault: str | None = None  # why the source gives no frames
    rotation: int = 0  # in force, in the sense of camera.rotation
    upright_turn: int = 0  # degrees clockwise that would make a sideways or upside-down face upright
    sample: Sample | None = None  # the newest; None before the first
    age: float = 0.0  # seconds since the loop made that sample
    fps: float = 0.0  # fresh frames a second
    latency_ms: float = 0.0  # from capture until the outputs have the sample: the median of the last few seconds
    worst_latency_ms: float = 0.0
    outputs: dict[str, str | None] = {}  # by name: what is wrong, or None when it is healthy
    steering: Report = Report()
    game: GameStatus | None = None  # in a practice with targets
    profiles: Profiles = Profiles()
    stops: tuple[Stop, ...] = ()  # the last few, newest first
    recording: RecordingStatus | None = None
