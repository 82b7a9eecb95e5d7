"""`serve`, in real time, on the stand-in for lgpio."""

from itertools import groupby

import msgspec
import pytest

from edge.daemon.serve import serve
from edge.recording.replay import replay
from edge.settings.loader import Settings
from edge.settings.outputs import GpioSettings
from tests.support.daemon import DrawnCamera, store

RIGHT, BUTTON = 6, 26
SETTINGS = Settings(gpio=GpioSettings(chip=0, right=RIGHT, button=BUTTON))


class Over(Exception):
    pass


@pytest.fixture
def pins(tmp_path, monkeypatch, header):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    store(tmp_path / "calibration.json")
    return header


def test_a_live_run_with_a_loss_and_a_rearm_replays_and_an_exception_ends_it_safely(tmp_path, pins, capfd):
    loops = []

    def armed():
        return loops[0].handle.status().steering.mode == "driving"

    def story(camera):
        """Each step waits for its effect, so that a busy machine only makes it longer."""
        for drive in range(2):
            while not pins.level(RIGHT):
                camera.x = 95 if armed() else 80
                if not armed():
                    yield from range(36)
                    pins.pull(BUTTON, 0)
                    yield from range(5)
                    pins.pull(BUTTON, None)
                    yield from range(5)
                yield
            camera.x = None
            while not drive and (armed() or pins.level(RIGHT)):
                yield
        raise Over

    def begin(loop):
        loops.append(loop)
        loop.record(tmp_path / "run")

    camera = DrawnCamera(lambda camera, count: next(steps))
    steps = story(camera)
    with pytest.raises(Over):
        serve(SETTINGS, camera, seconds=60, begin=begin)

    assert camera.closed
    assert pins.history(RIGHT)[-3:] == [0, 1, 0]
    samples = [step.sample for step in replay(tmp_path / "run")]
    assert b"".join(msgspec.json.encode(sample) + b"\n" for sample in samples).decode() == capfd.readouterr().out
    assert [armed for armed, _ in groupby(sample.armed for sample in samples)][-4:] == [False, True, False, True]
