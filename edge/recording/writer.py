"""Writes a recording on a thread of its own. Whatever the disk does, the loop only ever copies a frame."""

import os
import shutil
import threading
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

import msgspec
from msgspec.structs import asdict

from edge.pipeline import Setup
from edge.recording.format import SIGNATURE, chunk
from edge.recording.frames import Packer
from edge.recording.status import RecordingStatus
from edge.recording.version1 import End
from edge.recording.version2 import VERSION, Header, InputsV2, RecordedStep, SetupV2
from edge.sample import Sample
from edge.settings.camera import CameraSettings
from edge.sources.base import Capture
from edge.steering.profile_file import convert
from edge.steering.session import SteeringInputs

MEGABYTE = 1_000_000
MAX_BACKLOG_BYTES = 48 * MEGABYTE  # of frames that wait for the writer: 3 s at 640×480 and 30 fps
MIN_FREE_BYTES = 100 * MEGABYTE  # left free on the disk, for the system and the next calibration
SYNC_INTERVAL_S = 1.0  # seconds of recording between flushes to the disk: what a power cut may cost, with the backlog
_END_BYTES = 200  # kept free under the size limit, for the last chunk
_STEP_BYTES = 1000  # bytes of backlog for a step, besides its frame


class Recorder:
    """One recording, which begins with a new pipeline.

    Replay needs every frame, so when the writer falls too far behind the recording ends there, whole, and says why.
    """

    def __init__(self, path: Path, setup: Setup, camera: CameraSettings, max_megabytes: int) -> None:
        self._path, self._limit = path, max_megabytes * MEGABYTE
        self._queue: SimpleQueue[tuple[Capture, SteeringInputs, Sample] | str] = SimpleQueue()
        self._offered = self._taken = 0  # bytes; each has one writer, so neither needs a lock
        self._frames = self._size = 0
        self._ended: str | None = None
        self._failed = False
        #: Whether it still takes frames.
        self.running = True
        self._thread = threading.Thread(target=self._run, args=(setup, camera), name="recorder", daemon=True)
        self._thread.start()

    def add(self, capture: Capture, inputs: SteeringInputs, sample: Sample) -> None:
        if self._offered - self._taken > MAX_BACKLOG_BYTES:
            self._failed |= self.running
            self.end("the disk or the processor could not keep up; use faster storage, or fewer or smaller frames")
        if self.running:
            self._offered += _cost(capture)
            self._queue.put((capture._replace(frame=capture.frame.copy() if capture.frame else None), inputs, sample))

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
                header = Header(VERSION, version("skintrack"), convert(setup, SetupV2), asdict(camera))
                self._size = file.write(SIGNATURE + chunk(header))
                reason = self._write_steps(file)
                self._size += file.write(chunk(End(reason)))
                _sync(file)
        except OSError as error:
            self._failed, reason = True, f"{self._path} cannot be written: {error.strerror}"
        finally:
            self.running, self._queue, self._ended = False, SimpleQueue(), reason

    def _write_steps(self, file: BinaryIO) -> str:
        """Write until there is a reason to end, and return it."""
        synced, packer = -SYNC_INTERVAL_S, Packer()
        while not isinstance(entry := self._queue.get(), str):
            capture, inputs, sample = entry
            frame = packer.pack(capture.frame) if capture.frame else None
            published = msgspec.json.encode(sample)
            controls = convert(inputs._asdict(), InputsV2)
            content = chunk(RecordedStep(capture.timestamp, controls, frame, sample.time, published))
            if self._size + len(content) + _END_BYTES > self._limit:
                return f"it reached record.max_megabytes ({self._limit // MEGABYTE})"
            if shutil.disk_usage(self._path.parent).free - len(content) < MIN_FREE_BYTES:
                self._failed = True
                return "the disk is nearly full"
            self._size += file.write(content)
            self._frames, self._taken = self._frames + 1, self._taken + _cost(capture)
            if capture.timestamp - synced >= SYNC_INTERVAL_S:
                synced = capture.timestamp
                _sync(file)
        return entry


def _cost(capture: Capture) -> int:
    return _STEP_BYTES + (sum(plane.size for plane in capture.frame.planes) if capture.frame else 0)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
