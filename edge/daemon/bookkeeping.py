"""What the daemon does around each sample: commands, the watchdog, stored files, the status and the page's picture."""

import os
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from edge.daemon.handle import Change, DaemonHandle, DeleteRecording, TrackedFrame, Turn
from edge.daemon.history import History
from edge.daemon.notify import Watchdog
from edge.daemon.practice import Game
from edge.daemon.profile_store import ProfileStore, profiles_file
from edge.daemon.recordings import Recordings
from edge.daemon.rotation import RotationStore
from edge.daemon.status import Status
from edge.daemon.stops import Stops
from edge.outputs.hub import Outputs
from edge.pipeline import Pipeline, Setup
from edge.sample import Sample
from edge.settings.loader import Settings
from edge.sources.base import Capture
from edge.sources.orientation import OrientedSource
from edge.steering.report import Report, Request
from edge.steering.session import SteeringInputs


class Bookkeeping:
    """Only the loop's thread calls it, and only `close` waits for the disk or a viewer. Other threads use `handle`."""

    def __init__(self, settings: Settings, source: OrientedSource, state: Path) -> None:
        self._settings, self._source = settings, source
        self.profiles = ProfileStore(profiles_file(settings.steering, state, trial=not source.sensor))
        self.recordings = Recordings(settings.record, state)
        self.watchdog = Watchdog()
        self.handle = DaemonHandle(self._status, self._change, self.recordings)
        #: Whose health the status shows. They open last and close first, so there are none at the start.
        self.outputs: Outputs | None = None
        self._history = History()
        self._stops = Stops(state / ("stops.json" if source.sensor else "trial-stops.json"))
        self._rotations = RotationStore(settings, state)
        self._game: Game | None = None
        self._with_targets = False  # of the last practice that was asked for
        self._upright_turn = 0
        self._unacknowledged: list[threading.Event] = []

    def take_requests(self) -> tuple[Request, ...]:
        """Of the commands that have come, obey those that steering has no part in, and return the rest."""
        if not (commands := self.handle.commands):
            return ()
        requests: list[Request] = []
        recorder = self.recordings.recorder
        while commands:
            command, obeyed = commands.popleft()
            self._unacknowledged.append(obeyed)
            if command == "end recording":
                requests = [request for request in requests if request != "record"]
                self.recordings.end("ended on request")
            elif command == "practice" or command == "free practice":
                self._with_targets = command == "practice"
                requests.append("practice")
            elif command != "record" or not (recorder and recorder.running):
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
        self._stops.note(pipeline.steering.stop, sample, report, capture.timestamp)
        if report.mode != "practice" or not self._with_targets:
            self._game = None
        elif self._game is None or "practice" in inputs.requests:
            self._game = Game(capture.timestamp)
        else:
            self._game.step(report, sample.valid, capture.timestamp)
        self._history.note(sample, report, now, latency)
        if recorder := self.recordings.recorder:
            recorder.add(capture, inputs, sample)
        if capture.frame and pipeline.fresh:
            self._source.meter(capture.frame, sample)
            if self.handle.watched:
                mask = pipeline.mask  # which paints it
                mask = None if mask is None else mask.copy()
                self.handle.show(TrackedFrame(capture.frame.copy(), mask, sample, report))

    def begin_recording(self, setup: Setup, path: Path | None) -> None:
        self.recordings.begin(setup, replace(self._settings.camera, rotation=self._source.rotation), path)

    def close(self) -> None:
        """Wait until the calibration, the stops and the recording are written."""
        self.profiles.close()
        self._stops.close()
        self.recordings.close()

    def _change(self, change: Change) -> None:
        if isinstance(change, DeleteRecording):
            self.recordings.delete(change.name)
        elif isinstance(change, Turn):
            self._rotations.save(change.rotation)
            self._source.rotation = change.rotation
        else:
            self.profiles.edit(change)

    def _status(self) -> Status:
        status = self._history.status()
        steering, game = self.profiles.amend(status.steering), self._game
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
            rotation=self._source.rotation,
            upright_turn=self._upright_turn,
            steering=steering,
            game=game.status if game else None,
            stops=self._stops.latest,
            profiles=self.profiles.profiles,
            recording=self.recordings.status(),
        )
