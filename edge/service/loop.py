"""The loop: capture, step, publish. It never waits for anything but the next frame."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from edge.config import Settings
from edge.outputs.hub import Outputs
from edge.outputs.led import signal_for
from edge.places import typed_path
from edge.service.history import History
from edge.service.notify import Watchdog
from edge.service.panel import Command, Panel, Picture
from edge.service.pipeline import Pipeline, Setup
from edge.service.profile_store import ProfileStore
from edge.service.status import Status
from edge.sources.base import Capture, Source
from edge.steering.helm import Controls
from edge.steering.report import Report, Request

if TYPE_CHECKING:
    from edge.service.recorder import Recorder

STALE = 0.25  # seconds; a camera's frame that is older on arrival shows where the user was, not where they are


class Loop:
    """Joins a source, the pipeline and the outputs. Other threads use `panel`.

    Parameters:
        state: the folder for the calibration and recordings, unless the settings name others.
    """

    def __init__(self, settings: Settings, source: Source, state: Path) -> None:
        self._settings, self._source, self._state = settings, source, state
        # Trying a clip or the demo must not replace the calibration for the camera.
        default = state / ("calibration.json" if source.sensor else "trial-calibration.json")
        self._profiles = ProfileStore(typed_path(settings.steering.profile or default))
        self._pipeline = self._new_pipeline(halted=False)
        self._history, self._watchdog = History(), Watchdog()
        self._outputs: Outputs | None = None
        self._recorder: Recorder | None = None
        self.panel = Panel(self._status)

    def turn(self, capture: Capture, outputs: Outputs) -> Report:
        """Make and publish the sample for one capture."""
        source, self._outputs = self._source, outputs
        if source.view != self._pipeline.setup.view:
            self._restart("the camera changed")
        if source.sensor and time.monotonic() - capture.timestamp > STALE:
            capture = Capture(None, capture.timestamp)
        commands = self.panel.commands()
        requests = self._requests([command for command, _ in commands]) if commands else ()
        controls = Controls(outputs.button(), requests, outputs.disarm_request())

        pipeline = self._pipeline
        sample, report = pipeline.step(capture, controls), pipeline.helm.report()
        # Only the published time is on the wall clock, which steps when a Pi finds a time server.
        sample.time = round(capture.timestamp + time.time() - time.monotonic(), 6)
        fault = sample.reason in ("no frame", "frozen") or (pipeline.helm.profile_fault and not report.progress)
        outputs.send(sample, fresh=pipeline.fresh, led="fault" if fault else signal_for(sample, report))

        now = time.monotonic()
        self._watchdog.feed(now)
        self._profiles.keep(pipeline.helm.profile)
        self._history.note(sample, report, pipeline.helm.stop, now, now - capture.timestamp if pipeline.fresh else None)
        if self._recorder:
            self._recorder.add(capture, controls, sample)
        if capture.frame and pipeline.fresh:
            source.meter(capture.frame, sample)
            if self.panel.watched:
                mask = pipeline.mask
                self.panel.show(Picture(capture.frame.copy(), None if mask is None else mask.copy(), sample, report))
        if "record" in requests:
            self.record()
        for _, obeyed in commands:
            obeyed.set()
        return report

    def record(self, path: Path | None = None) -> None:
        """Begin a recording, while disarmed. A replay starts from nothing, so the live pipeline does too."""
        with self._watchdog.patient():
            from edge.service.recorder import Recorder

            self._restart("another began")
        settings = self._settings
        folder = typed_path(settings.record.folder or self._state / "recordings")
        path = path or folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{self._pipeline.setup.boot}.skintrack"
        self._recorder = Recorder(path.absolute(), self._pipeline.setup, settings.camera, settings.record.max_megabytes)

    def close(self) -> None:
        """Finish writing the calibration and the recording."""
        self._profiles.close()
        if self._recorder:
            self._recorder.close()

    def _requests(self, commands: list[Command]) -> tuple[Request, ...]:
        """Obey the commands that are the loop's own, and return those for steering."""
        requests: list[Request] = []
        for command in commands:
            if command == "end recording":
                requests = [request for request in requests if request != "record"]
                if self._recorder:
                    self._recorder.end("ended on request")
            elif command != "record" or not (self._recorder and self._recorder.running):
                requests.append(command)
        return tuple(requests)

    def _restart(self, reason: str) -> None:
        if self._recorder:
            self._recorder.end(reason)
        self._pipeline = self._new_pipeline(self._pipeline.helm.halted)

    def _new_pipeline(self, halted: bool) -> Pipeline:
        source, settings = self._source, self._settings
        camera = (source.view, source.mirrored, source.sensor)
        calibration = self._profiles.load(source.view)
        return Pipeline(Setup(os.urandom(4).hex(), *camera, settings.tracking, settings.steering, *calibration, halted))

    def _status(self) -> Status:
        status = self._history.status()
        steering = self._profiles.amend(status.steering)
        if self._source.fault and steering.mode == "uncalibrated":  # it may fit the camera, once there is one
            steering = replace(steering, advice="Waiting for the camera.")
        return replace(
            status,
            name=self._settings.mqtt.name,
            pid=os.getpid(),
            view=self._source.view,
            mirrored=self._source.mirrored,
            fault=self._source.fault,
            outputs=self._outputs.health() if self._outputs else {},
            steering=steering,
            recording=self._recorder.status() if self._recorder else None,
        )
