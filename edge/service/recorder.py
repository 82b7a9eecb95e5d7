"""Writes a recording on a thread of its own. Whatever the disk does, the loop only ever copies a frame."""

import os
import shutil
import threading
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

import msgspec

from edge.sample import Sample
from edge.service.pipeline import Setup
from edge.service.recording import SIGNATURE, VERSION, End, Header, Turn, chunk, pack
from edge.service.status import RecordingStatus
from edge.sources.base import Capture
from edge.sources.settings import CameraSettings
from edge.steering.helm import Controls

MEGABYTE = 1_000_000
BACKLOG = 48 * MEGABYTE  # of frames that wait for the writer: 3 s at 640×480 and 30 fps
RESERVE = 100 * MEGABYTE  # left free on the disk, for the system and the next calibration
SYNC = 1.0  # seconds of recording between flushes to the disk: what a power cut may cost, with the backlog
_END_ROOM = 200  # bytes
_TURN_COST = 1000  # bytes of backlog for a turn, besides its frame


class Recorder:
    """One recording, which begins with a new pipeline.

    Replay needs every frame, so when the writer falls too far behind the recording ends there, whole, and says why.
    """

    def __init__(self, path: Path, setup: Setup, camera: CameraSettings, max_megabytes: int) -> None:
        self._path, self._limit = path, max_megabytes * MEGABYTE
        self._queue: SimpleQueue[tuple[Capture, Controls, Sample] | str] = SimpleQueue()
        self._offered = self._taken = 0  # bytes; each has one writer, so neither needs a lock
        self._frames = self._size = 0
        self._ended: str | None = None
        self._failed = False
        #: Whether it still takes frames.
        self.running = True
        self._thread = threading.Thread(target=self._run, args=(setup, camera), name="recorder", daemon=True)
        self._thread.start()

    def add(self, capture: Capture, controls: Controls, sample: Sample) -> None:
        if self._offered - self._taken > BACKLOG:
            self._failed |= self.running
            self.end("the disk or the processor could not keep up; use faster storage, or fewer or smaller frames")
        if self.running:
            self._offered += _cost(capture)
            self._queue.put((capture._replace(frame=capture.frame.copy() if capture.frame else None), controls, sample))

    def end(self, reason: str) -> None:
        """Take no more frames. Those that wait are still written."""
        if self.running:
            self.running = False
            self._queue.put(reason)

    def close(self, timeout: float = 10) -> None:
        self.end("skintrack stopped")
        self._thread.join(timeout)

    def status(self) -> RecordingStatus:
        return RecordingStatus(str(self._path), self._frames, self._size, self._ended, self._failed)

    def _run(self, setup: Setup, camera: CameraSettings) -> None:
        reason = "the recorder failed"
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            # It shows the user's face: not for every account on the machine.
            with open(self._path, "xb", opener=lambda path, flags: os.open(path, flags, 0o640)) as file:
                self._size = file.write(SIGNATURE + chunk(Header(VERSION, version("skintrack"), setup, camera)))
                reason = self._write_turns(file)
                self._size += file.write(chunk(End(reason)))
                _sync(file)
        except OSError as error:
            self._failed, reason = True, f"{self._path} cannot be written: {error.strerror}"
        finally:
            self.running, self._queue, self._ended = False, SimpleQueue(), reason

    def _write_turns(self, file: BinaryIO) -> str:
        """Write until there is a reason to end, and return it."""
        synced = -SYNC
        while not isinstance(entry := self._queue.get(), str):
            capture, controls, sample = entry
            frame = pack(capture.frame) if capture.frame else None
            content = chunk(Turn(capture.timestamp, controls, frame, sample.time, msgspec.json.encode(sample)))
            if self._size + len(content) + _END_ROOM > self._limit:
                return f"it reached record.max_megabytes ({self._limit // MEGABYTE})"
            if shutil.disk_usage(self._path.parent).free - len(content) < RESERVE:
                self._failed = True
                return "the disk is nearly full"
            self._size += file.write(content)
            self._frames, self._taken = self._frames + 1, self._taken + _cost(capture)
            if capture.timestamp - synced >= SYNC:
                synced = capture.timestamp
                _sync(file)
        return entry


def _cost(capture: Capture) -> int:
    return _TURN_COST + (sum(plane.size for plane in capture.frame.planes) if capture.frame else 0)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
