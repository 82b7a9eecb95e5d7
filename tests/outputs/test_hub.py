import json
import os
import sys

import pytest

from edge.errors import UnavailableError
from edge.outputs.json_lines import MAX_QUEUED
from edge.settings.outputs import GpioSettings, MqttSettings, PwmSettings, SerialSettings
from tests.support.broker import wait_for
from tests.support.pwm import pwm_folder
from tests.support.wiring import Cable, feed, open_outputs, sample


def test_a_failed_start_lets_go_of_what_was_opened(tmp_path):
    pwm = PwmSettings(x=12, chip=str(pwm_folder(tmp_path / "pwmchip0")))
    with pytest.raises(UnavailableError):
        open_outputs(pwm=pwm, serial=SerialSettings(port=str(tmp_path / "missing")))
    open_outputs(pwm=pwm).close()


@pytest.mark.parametrize("name", ["mqtt", "serial"])
def test_a_link_that_is_down_shows_in_the_health_and_on_the_led(header, broker, name, monkeypatch):
    monkeypatch.setattr("edge.outputs.pins.MAX_SILENCE_S", 20)  # a busy machine must not count as a frozen process
    with (
        Cable() as cable,
        open_outputs(
            MqttSettings(url=broker.url), GpioSettings(led=25, chip=0), None, SerialSettings(port=cable.port)
        ) as outputs,
    ):
        feed(outputs, lambda: header.level(25) and not any(outputs.health().values()), 0)
        broker.kill() if name == "mqtt" else cable.clog()
        before = len(header.history(25))
        feed(outputs, lambda: outputs.disarm_request() is None and len(header.history(25)) > before + 4, 0)
        assert outputs.health()[name]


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
        outputs.send(sample(seq), fresh=True, led="driving")
    outputs.close()
    writer.close()
    assert [json.loads(line)["seq"] for line in reader] == list(range(50))


def test_a_stuck_reader_shows_and_loses_only_whole_old_lines(piped):
    outputs, reader, _ = piped

    def flood():
        for _ in range(MAX_QUEUED):
            outputs.send(sample(0), fresh=True, led="driving")
        return outputs.health() == {"stdout": "the reader is not keeping up"}

    wait_for(flood)
    for seq in range(1, 10_001):
        outputs.send(sample(seq), fresh=True, led="driving")
    seqs = [0]
    while seqs[-1] != 10_000:
        seqs.append(json.loads(reader.readline())["seq"])
    assert len([seq for seq in seqs if seq]) == MAX_QUEUED


def test_a_closed_pipe_reaches_the_loop(piped):
    outputs, reader, _ = piped
    reader.close()
    with pytest.raises(BrokenPipeError):
        feed(outputs, lambda: False, 0)
