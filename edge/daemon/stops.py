"""The last stops, which outlast a restart."""

import logging
import threading
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from edge.daemon.status import Stop
from edge.files import replace_file
from edge.sample import Sample
from edge.steering.report import Report
from edge.steering.steering import STALLED

MAX_STOPS = 10
WRITE_INTERVAL_S = 2.0  # at least, between writes, to spare the SD card

log = logging.getLogger(__name__)


class _StopV1(Struct):
    time: float
    reason: str
    mode: Literal["disarmed", "paused", "driving"]


class _FileV1(Struct):
    version: Literal[1]
    stops: list[_StopV1]


class Stops:
    """The loop notes them, any thread reads `latest`, and a thread of its own writes the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        #: Newest first.
        self.latest = self._stored = self._load()
        self._interrupted = False  # whether the newest is an interruption that driving has not come back from
        self._time = 0.0
        self._due, self._closing = threading.Event(), threading.Event()
        self._writer = threading.Thread(target=self._write, name="stops", daemon=True)
        self._writer.start()

    def note(self, stop: str | None, sample: Sample, report: Report, timestamp: float) -> None:
        """One step of the loop, whose capture had this timestamp."""
        if stop:
            if stop == STALLED:  # every source reports in time that it has no frame, so the gap was the daemon's own
                stop = f"skintrack stalled for {timestamp - self._time:.1f} s"
            earlier = self.latest[1:] if self._interrupted else self.latest  # the interruption has become this stop
            self.latest = (Stop(sample.time, stop, sample.mode), *earlier[: MAX_STOPS - 1])
            self._interrupted = sample.mode == "driving"
            if not self._interrupted:  # interruptions can come every second, so they wait for the next write
                self._due.set()
        elif self._interrupted and not report.advice:
            self._interrupted = False
        self._time = timestamp

    def close(self) -> None:
        self._closing.set()
        self._due.set()
        self._writer.join()

    def _load(self) -> tuple[Stop, ...]:
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_FileV1).stops
        except FileNotFoundError:
            return ()
        except (OSError, UnicodeError, msgspec.DecodeError) as error:
            log.warning("the last stops in %s cannot be read: %s", self._path, error)
            return ()
        return tuple(Stop(each.time, each.reason, each.mode, earlier=True) for each in stored[:MAX_STOPS])

    def _write(self) -> None:
        while not self._closing.is_set():
            self._due.wait()
            self._due.clear()
            self._save()
            self._closing.wait(WRITE_INTERVAL_S)
        self._save()

    def _save(self) -> None:
        if (stops := self.latest) is self._stored:
            return
        self._stored = stops
        content = msgspec.json.encode(_FileV1(1, [_StopV1(each.time, each.reason, each.mode) for each in stops]))
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self._path, content + b"\n")
        except OSError as error:
            log.warning("the last stops cannot be kept in %s: %s", self._path, error.strerror)
