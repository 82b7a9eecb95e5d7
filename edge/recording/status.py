"""How a recording is doing. It is apart from the writer, so that reading it loads no codec."""

from msgspec import Struct


class RecordingStatus(Struct, frozen=True):
    """The recording under way, or the last one."""

    path: str
    frames: int
    size: int  # bytes
    ended: str | None  # why it ended; None while it runs
    failed: bool = False  # whether the disk or the processor ended it
