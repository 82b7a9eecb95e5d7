"""`skintrack run` on the demo's person, in simulated time, so that a busy machine only makes it slower.

    python -m tests.support.demo_daemon FOLDER [OPTIONS OF RUN]

The person rests except to calibrate. Two states would pass before the page had shown them, so time stands still at the
prompt to move left until FOLDER/prompted exists, and at the calibration's end until FOLDER/calibrated does.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from edge.cli import main
from edge.daemon.demo import DemoUser
from edge.sources.base import Capture
from edge.sources.scene.demo import RATE


class SimulatedUser(DemoUser):
    def __iter__(self) -> Iterator[Capture]:
        now, frame, begun = time.monotonic(), self.picture(0), False
        while True:
            time.sleep(0.01)  # leaves the page a share of the processor
            begun = begun or bool(self.cue)
            awaited = "prompted" if self.cue == (-1, 0) else "calibrated" if begun and not self.cue else None
            if not awaited or Path(sys.argv[1], awaited).exists():
                now, frame = now + 1 / RATE, self.picture(0)
            yield Capture(frame, now)


if __name__ == "__main__":
    with mock.patch("edge.daemon.serve.open_source", lambda settings: SimulatedUser()):
        main(["run", *sys.argv[2:]])
