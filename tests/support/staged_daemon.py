"""`skintrack run` on a drawn person whom a test directs, in simulated time, so that a busy machine only slows it.

    python -m tests.support.staged_daemon STAGE.json [OPTIONS OF RUN]

The file holds a `Stage`, and is read before each frame. Only the camera and the button's contact are stood in for.
"""

import sys
import time
from functools import lru_cache
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np

from edge.frame import Frame
from edge.sources.base import Capture, Source
from edge.sources.scene import Hand, Person, Scene
from edge.steering.calibration import Calibration

VIEW = "clip 320x240"
SEAT = Person(160, 112, 76, tone=0.4)
REACH = 22, 16  # pixels across and up
CALIBRATION = Calibration.by_lean(160, 112, 76, 0.29, 0.29, 0.21, 0.21, tremor=0.01, view=VIEW)
FRAME_S = 1 / 30
CRAWL_S = 0.0005  # a frame, at which no time-out comes within a test
_CUES = {"neutral": (0, 0), "left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
_SCENE = Scene(320, 240, noise=0)


class Stage(msgspec.Struct, frozen=True):
    head: tuple[float, float] = (0, 0)  # in reaches, right and up. It glides there.
    width: float = SEAT.width  # of the face; 0 for an empty seat
    light: float = 1
    cover: str = ""  # "face" or "lens"
    mounted: int = 0  # degrees by which the camera's picture is turned
    step: float = FRAME_S  # simulated seconds a frame
    obey_until: str = ""  # follows a calibration's prompts, and time crawls at this one
    taps: int = 0  # each increase taps the button
    dips: int = 0  # each increase makes the pause gesture
    stalls: bool = False  # whether real gaps of over a second count


@lru_cache(maxsize=256)
def picture(right, up, width, light, cover):
    if cover == "lens":
        return Frame.from_rgb(np.full((240, 320, 3), (120, 70, 60), np.uint8))
    person = SEAT._replace(x=SEAT.x + right, y=SEAT.y - up, width=width)
    hand = [Hand(person.x, person.y, 1.5 * width, person.tone)] if cover else []
    return _SCENE.frame(*[person] * bool(width), *hand, light=light)


class StagedCamera(Source):
    view, mirrored = VIEW, True

    def __init__(self, path):
        self._path, self._progress, self.pressed = path, None, 0

    def follow(self, progress):
        self._progress = progress

    def __iter__(self):
        now, head, last, before, moves = time.monotonic(), 0j, time.monotonic(), None, []
        while True:
            time.sleep(0.015)  # leaves the browser a share of the processor
            stage = msgspec.json.decode(self._path.read_bytes(), type=Stage)
            before = before or stage
            if stage.dips != before.dips:
                moves = [(0, 0)] * 30 + ([(0, -0.85)] * 28 + [(0, 0)] * 12) * 2
            goal, step = moves.pop(0) if moves else stage.head, stage.step
            if (progress := self._progress) and stage.obey_until:
                goal = _CUES["neutral" if progress.returning else progress.step]
                step = CRAWL_S if progress.step == stage.obey_until else 2 * FRAME_S
            way = complex(goal[0] * REACH[0], goal[1] * REACH[1]) - head
            head += way / max(1, abs(way) / 2)
            self.pressed = 6 if stage.taps != before.taps else max(0, self.pressed - 1)
            gap, last, before = time.monotonic() - last, time.monotonic(), stage
            now += gap if stage.stalls and gap > 1 else step
            frame = picture(round(head.real), round(head.imag), stage.width, stage.light, stage.cover)
            yield Capture(frame.turned(stage.mounted), now)

    def close(self):
        pass


if __name__ == "__main__":
    from edge.cli import main

    camera = StagedCamera(Path(sys.argv[1]))
    with (
        mock.patch("edge.daemon.serve.open_source", lambda settings: camera),
        mock.patch("edge.outputs.hub.Outputs.button", lambda outputs: camera.pressed > 0),
    ):
        main(["run", *sys.argv[2:]])
