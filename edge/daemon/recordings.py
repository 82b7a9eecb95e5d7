"""The daemon's recordings: the one under way, and the folder of those that it has made."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from edge.errors import InputError, UnavailableError
from edge.files import remove_file
from edge.paths import typed_path
from edge.recording.status import RecordingStatus
from edge.settings.camera import CameraSettings
from edge.settings.record import RecordSettings

if TYPE_CHECKING:
    from edge.pipeline import Setup
    from edge.recording.writer import Recorder

_SUFFIX = ".skintrack"


class Listed(Struct, frozen=True):
    name: str
    size: int  # bytes
    date: float  # Unix seconds when it was last written


class Recordings:
    """Only the loop begins and ends one. The rest is for any thread, and may wait for the disk."""

    def __init__(self, settings: RecordSettings, state: Path) -> None:
        self._folder = typed_path(settings.folder or state / "recordings").absolute()
        self._max_megabytes = settings.max_megabytes
        #: Of the recording under way, or the last.
        self.recorder: Recorder | None = None

    def begin(self, setup: "Setup", camera: CameraSettings, path: Path | None) -> None:
        from edge.recording.writer import Recorder  # it loads FFmpeg, which most runs never need

        path = path or self._folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{setup.boot}{_SUFFIX}"
        self.recorder = Recorder(path.absolute(), setup, camera, self._max_megabytes)

    def end(self, reason: str) -> None:
        if self.recorder:
            self.recorder.end(reason)

    def close(self) -> None:
        if self.recorder:
            self.recorder.close()

    def status(self) -> RecordingStatus | None:
        return self.recorder.status() if self.recorder else None

    def listing(self) -> list[Listed]:
        """The finished ones, newest first."""
        found = []
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):  # deleted meanwhile
                if path.is_file() and path.name.isprintable() and not self._is_open(path):
                    stat = path.stat()
                    found.append(Listed(path.name, stat.st_size, stat.st_mtime))
        return sorted(found, key=lambda each: each.date, reverse=True)

    def find(self, name: str) -> Path:
        """A name is only ever compared with those in the folder, so it cannot lead out of it."""
        path = next((path for path in self._folder.glob(f"*{_SUFFIX}") if path.name == name), None)
        if not path:
            raise InputError(f"there is no recording {name!r}")
        if self._is_open(path):
            raise InputError(f"{name} is still being recorded")
        return path

    def delete(self, name: str) -> None:
        path = self.find(name)
        try:
            remove_file(path)
        except OSError as error:
            raise UnavailableError(f"{path} cannot be deleted: {error.strerror}") from error

    def _is_open(self, path: Path) -> bool:
        return bool((last := self.status()) and last.path == str(path) and not last.ended)
