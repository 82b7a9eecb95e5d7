"""The loop: capture, step, publish. It never waits for anything but the next frame."""

import os
import time
from pathlib import Path

from edge.daemon.bookkeeping import Bookkeeping
from edge.daemon.led import led_for
from edge.outputs.hub import Outputs
from edge.pipeline import Pipeline, Setup
from edge.sample import Sample
from edge.settings.loader import Settings
from edge.sources.base import Capture
from edge.sources.orientation import OrientedSource
from edge.steering.report import Report
from edge.steering.session import SteeringInputs

MAX_FRAME_AGE_S = 0.25  # a camera's frame that is older on arrival no longer shows where the user is
_NO_INPUTS = SteeringInputs()  # of nearly every step, and so made once


class Loop:
    """Joins a source, the pipeline and the outputs. Other threads use `handle`.

    Parameters:
        state: the folder for all that it stores, unless the settings name others.
    """

    def __init__(self, settings: Settings, source: OrientedSource, state: Path) -> None:
        self._settings, self._source = settings, source
        self._books = Bookkeeping(settings, source, state)
        self._pipeline = self._new_pipeline(halted=False)
        self.handle = self._books.handle

    def step(self, capture: Capture, outputs: Outputs) -> Report:
        """Make and publish the sample for one capture."""
        capture, inputs = self._read(capture, outputs)
        sample = self._pipeline.step(capture, inputs)
        report = self._publish(sample, outputs)
        self._finish(capture, inputs, sample, report)
        return report

    def record(self, path: Path | None = None) -> None:
        """Begin a recording, while disarmed. A replay starts from nothing, so the live pipeline does too."""
        with self._books.watchdog.extended():
            self._restart("another began")
            self._books.begin_recording(self._pipeline.setup, path)

    def close(self) -> None:
        """Finish writing the calibration and the recording."""
        self._books.close()

    def _read(self, capture: Capture, outputs: Outputs) -> tuple[Capture, SteeringInputs]:
        """The capture, without its frame if that is too old, and all else that steering goes by."""
        if self._source.view != self._pipeline.setup.view:
            self._restart("the camera changed")
        if self._source.sensor and time.monotonic() - capture.timestamp > MAX_FRAME_AGE_S:
            capture = Capture(None, capture.timestamp)
        self._books.outputs = outputs
        requests, profile = self._books.take_requests(), self._books.profiles.take_change()
        button, veto = outputs.button(), outputs.disarm_request()
        if button or requests or veto or profile:
            return capture, SteeringInputs(button, requests, veto, profile)
        return capture, _NO_INPUTS

    def _publish(self, sample: Sample, outputs: Outputs) -> Report:
        steering = self._pipeline.steering
        report = steering.report()
        # Only the published time is on the wall clock, which steps when a Pi finds a time server.
        sample.time = round(1e6 * (sample.time + time.time() - time.monotonic())) / 1e6
        outputs.send(sample, fresh=self._pipeline.fresh, led=led_for(sample, report, steering.profile.fault))
        return report

    def _finish(self, capture: Capture, inputs: SteeringInputs, sample: Sample, report: Report) -> None:
        """The bookkeeping, which comes after publishing so that it adds no latency."""
        self._books.note(self._pipeline, capture, inputs, sample, report)
        if "record" in inputs.requests:  # this step has disarmed
            self.record()
        self._books.acknowledge()

    def _restart(self, reason: str) -> None:
        self._books.recordings.end(reason)
        self._pipeline = self._new_pipeline(self._pipeline.steering.halted)

    def _new_pipeline(self, halted: bool) -> Pipeline:
        source, settings = self._source, self._settings
        camera = (source.view, source.mirrored, source.sensor)
        tables, profile = (settings.tracking, settings.steering), self._books.profiles.load(source.view)
        return Pipeline(Setup(os.urandom(4).hex(), *camera, *tables, profile, halted, source.field_of_view))
