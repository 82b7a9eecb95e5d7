import json
import os
import sys
import threading
import time

import pytest

from edge.errors import UnavailableError
from edge.outputs.lines import MAX_QUEUED
from edge.outputs.pwm import Pwm
from edge.settings.outputs import GpioSettings, PwmSettings, SerialSettings
from tests.support.broker import wait_for
from tests.support.pwm import pwm_folder
from tests.support.wiring import Cable, open_outputs, pulse, sample

NEUTRAL, FULL = 1_500_000, 2_000_000


@pytest.fixture
def chip(tmp_path):
    return pwm_folder(tmp_path / "pwmchip0")


@pytest.fixture
def wired(chip):
    with (
        Cable() as cable,
        open_outputs(pwm=PwmSettings(x=12, chip=str(chip)), serial=SerialSettings(port=cable.port)) as outputs,
    ):
        yield outputs, cable


def feed(outputs, condition, x):
    """Keep sending this position until the condition holds."""
    wait_for(lambda: outputs.send(sample(0, x), fresh=True, led="armed") or condition())


def drive(outputs, chip):
    """Go through neutral to full steer, again if a busy machine lets the lease lapse between the two."""

    def attempt():
        for x in (0, 1):
            outputs.send(sample(0, x), fresh=True, led="armed")
            time.sleep(0.02)
        return pulse(chip) == FULL

    wait_for(attempt)


def test_a_silent_loop_stops_the_drive_and_motion_resumes_only_through_neutral(chip, wired):
    outputs, cable = wired
    drive(outputs, chip)
    wait_for(lambda: pulse(chip) == NEUTRAL and cable.frames()[-1].flags == 0)
    sent = len(cable.frames())
    feed(outputs, lambda: len(cable.frames()) > sent + 5, 1)
    assert pulse(chip) == NEUTRAL
    assert {frame.x for frame in cable.frames()[sent:]} == {0}
    drive(outputs, chip)


def test_closing_is_a_stop(chip, wired):
    outputs, cable = wired
    drive(outputs, chip)
    outputs.close()
    assert (pulse(chip), cable.frames()[-1].flags) == (NEUTRAL, 0)


def test_a_stuck_output_holds_up_nothing_and_disarms(wired, monkeypatch):
    outputs, cable = wired
    release = threading.Event()
    monkeypatch.setattr(Pwm, "write", lambda self, update: release.wait())
    feed(outputs, lambda: outputs.health() == {"pwm": "it is not responding", "serial": None}, 0)
    sent = len(cable.frames())
    feed(outputs, lambda: len(cable.frames()) > sent + 5, 0)
    assert outputs.disarm_request() == "the pwm output failed: it is not responding"
    release.set()
    feed(outputs, lambda: outputs.disarm_request() is None, 0)


def test_a_failed_output_goes_safe_shows_and_comes_back(chip, wired, monkeypatch):
    outputs, _ = wired
    drive(outputs, chip)
    with monkeypatch.context() as patch:
        patch.setattr(Pwm, "write", lambda self, update: os.write(-1, b""))
        feed(outputs, lambda: outputs.health()["pwm"] == "Bad file descriptor" and pulse(chip) == NEUTRAL, 1)
    feed(outputs, lambda: outputs.health()["pwm"] is None, 1)
    assert pulse(chip) == NEUTRAL
    drive(outputs, chip)


def test_an_unplugged_port_is_reopened_and_does_not_disarm(tmp_path):
    port = tmp_path / "ttyUSB0"
    with Cable() as second:
        with Cable() as first:
            port.symlink_to(first.port)
            outputs = open_outputs(serial=SerialSettings(port=str(port)))
            port.unlink()
        with outputs:
            feed(outputs, lambda: "No such file" in (outputs.health()["serial"] or ""), 0)
            assert outputs.disarm_request() is None
            port.symlink_to(second.port)
            feed(outputs, second.frames, 0)


def test_a_failed_start_lets_go_of_what_was_opened(chip, tmp_path):
    pwm = PwmSettings(x=12, chip=str(chip))
    with pytest.raises(UnavailableError):
        open_outputs(pwm=pwm, serial=SerialSettings(port=str(tmp_path / "missing")))
    open_outputs(pwm=pwm).close()


def test_the_button_reaches_the_loop():
    with open_outputs(gpio=GpioSettings(button=17, factory="mock")) as outputs:
        assert not outputs.button()
        outputs._workers["gpio"].device._button.pin.drive_low()
        feed(outputs, outputs.button, 0)


@pytest.fixture
def piped(monkeypatch):
    """Outputs whose stdout is a pipe, and the pipe's two ends."""
    read, write = os.pipe()
    with os.fdopen(read, "rb") as reader, os.fdopen(write, "w") as writer:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", writer)
            outputs = open_outputs(stdout=True)
        with outputs:
            yield outputs, reader, writer


def test_stdout_has_a_line_for_every_sample(piped):
    outputs, reader, writer = piped
    for seq in range(50):
        outputs.send(sample(seq), fresh=True, led="armed")
    outputs.close()
    writer.close()
    assert [json.loads(line)["seq"] for line in reader] == list(range(50))


def test_a_stuck_reader_shows_and_loses_only_whole_old_lines(piped):
    outputs, reader, _ = piped

    def flood():
        for _ in range(MAX_QUEUED):
            outputs.send(sample(0), fresh=True, led="armed")
        return outputs.health() == {"stdout": "the reader is not keeping up"}

    wait_for(flood)
    for seq in range(1, 10_001):
        outputs.send(sample(seq), fresh=True, led="armed")
    seqs = [0]
    while seqs[-1] != 10_000:
        seqs.append(json.loads(reader.readline())["seq"])
    assert len([seq for seq in seqs if seq]) == MAX_QUEUED


def test_a_closed_pipe_reaches_the_loop(piped):
    outputs, reader, _ = piped
    reader.close()
    with pytest.raises(BrokenPipeError):
        feed(outputs, lambda: False, 0)
