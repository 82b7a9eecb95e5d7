"""The daemon's state at one moment, for the page, `skintrack doctor` and the status line."""

from msgspec import Struct

from edge.recording.status import RecordingStatus
from edge.sample import Sample
from edge.steering.report import Report


class Stop(Struct, frozen=True):
    """A time when steering was armed and was stopped."""

    time: float  # Unix seconds
    reason: str
    disarmed: bool  # False for a short loss, after which driving resumes through neutral


class Status(Struct, frozen=True):
    """A snapshot. It is made when someone asks, not for each frame."""

    name: str = ""
    pid: int = 0
    view: str = ""  # the source and its set-up
    mirrored: bool = False  # whether the user's left is on the picture's left
    fault: str | None = None  # why the source gives no frames
    sample: Sample | None = None  # the newest; None before the first
    age: float = 0.0  # seconds since the loop made that sample
    fps: float = 0.0  # fresh frames a second
    latency_ms: float = 0.0  # from capture until the outputs have the sample: the median of the last few seconds
    worst_latency_ms: float = 0.0
    outputs: dict[str, str | None] = {}  # by name: what is wrong, or None when it is healthy
    steering: Report = Report()
    stops: tuple[Stop, ...] = ()  # the last few, newest first
    recording: RecordingStatus | None = None
