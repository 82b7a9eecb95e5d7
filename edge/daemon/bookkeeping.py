"""What the daemon does around each sample: commands, the watchdog, stored files, the status and the page's picture."""

import os
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge.daemon.handle import Change, DaemonHandle, DeleteRecording, TrackedFrame
from edge.daemon.history import History
from edge.daemon.notify import Watchdog
from edge.daemon.profile_store import ProfileStore, profiles_file
from edge.daemon.status import Status
from edge.errors import InputError, UnavailableError
from edge.files import remove_file
from edge.outputs.hub import Outputs
from edge.pipeline import Pipeline, Setup
from edge.sample import Sample
from edge.settings.loader import Settings
from edge.settings.paths import typed_path
from edge.sources.base import Capture, Source
from edge.steering.report import Report, Request
from edge.steering.session import SteeringInputs

if TYPE_CHECKING:
    from edge.recording.writer import Recorder


class Bookkeeping:
    """Only the loop's thread calls it, and only `close` waits for the disk or a viewer. Other threads use `handle`."""

    def __init__(self, settings: Settings, source: Source, state: Path) -> None:
        self._settings, self._source = settings, source
        self.profiles = ProfileStore(profiles_file(settings.steering, state, trial=not source.sensor))
        self.watchdog = Watchdog()
        self.handle = DaemonHandle(self._status, self._change)
        #: Whose health the status shows. They open last and close first, so there are none at the start.
        self.outputs: Outputs | None = None
        self._history = History()
        self._recorder: Recorder | None = None
        self._recordings = typed_path(settings.record.folder or state / "recordings")
        self._upright_turn = 0
        self._unacknowledged: list[threading.Event] = []

    def take_requests(self) -> tuple[Request, ...]:
        """Of the commands that have come, obey those that steering has no part in, and return the rest."""
        requests: list[Request] = []
        for command, obeyed in self.handle.commands():
            self._unacknowledged.append(obeyed)
            if command == "end recording":
                requests = [request for request in requests if request != "record"]
                self.end_recording("ended on request")
            elif command != "record" or not (self._recorder and self._recorder.running):
                requests.append(command)
        return tuple(requests)

    def acknowledge(self) -> None:
        """Tell the senders of those commands that the status now shows their effect."""
        self.profiles.acknowledge()
        while self._unacknowledged:
            self._unacknowledged.pop().set()

    def note(
        self, pipeline: Pipeline, capture: Capture, inputs: SteeringInputs, sample: Sample, report: Report
    ) -> None:
        """Pass a step that has been published to everything that follows the loop."""
        now = time.monotonic()
        self.watchdog.feed(now)
        if measured := pipeline.steering.measured:
            self.profiles.keep(pipeline.steering.profile.name, measured)
        self._upright_turn = pipeline.upright_turn
        latency = now - capture.timestamp if pipeline.fresh else None
        self._history.note(sample, report, pipeline.steering.stop, now, latency)
        if self._recorder:
            self._recorder.add(capture, inputs, sample)
        if capture.frame and pipeline.fresh:
            self._source.meter(capture.frame, sample)
            if self.handle.watched:
                mask = None if pipeline.mask is None else pipeline.mask.copy()
                self.handle.show(TrackedFrame(capture.frame.copy(), mask, sample, report))

    def begin_recording(self, setup: Setup, path: Path | None) -> None:
        from edge.recording.writer import Recorder  # it loads FFmpeg, which most runs never need

        settings = self._settings
        path = path or self._recordings / f"{time.strftime('%Y%m%d-%H%M%S')}-{setup.boot}.skintrack"
        self._recorder = Recorder(path.absolute(), setup, settings.camera, settings.record.max_megabytes)

    def end_recording(self, reason: str) -> None:
        if self._recorder:
            self._recorder.end(reason)

    def close(self) -> None:
        """Wait until the calibration and the recording are written."""
        self.profiles.close()
        if self._recorder:
            self._recorder.close()

    def _change(self, change: Change) -> None:
        if isinstance(change, DeleteRecording):
            self._delete_recording(change.name)
        else:
            self.profiles.edit(change)

    def _delete_recording(self, name: str) -> None:
        path = next((path for path in self._recordings.glob("*.skintrack") if path.name == name), None)
        if not path:
            raise InputError(f"there is no recording {name!r}")
        if self._recorder and (last := self._recorder.status()).path == str(path.absolute()) and not last.ended:
            raise InputError(f"{name} is still being recorded")
        try:
            remove_file(path)
        except OSError as error:
            raise UnavailableError(f"{path} cannot be deleted: {error.strerror}") from error

    def _status(self) -> Status:
        status = self._history.status()
        steering = self.profiles.amend(status.steering)
        if self._source.fault and steering.mode == "uncalibrated":  # it may fit the camera, once there is one
            steering = replace(steering, advice="Waiting for the camera.")
        return replace(
            status,
            name=self._settings.mqtt.name,
            pid=os.getpid(),
            view=self._source.view,
            mirrored=self._source.mirrored,
            fault=self._source.fault,
            outputs=self.outputs.health() if self.outputs else {},
            upright_turn=self._upright_turn,
            steering=steering,
            profiles=self.profiles.profiles,
            recording=self._recorder.status() if self._recorder else None,
        )
