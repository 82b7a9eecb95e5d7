import errno
import math
import os
from pathlib import Path

import pytest

from edge.errors import SettingsError, UnavailableError
from edge.outputs import chips
from edge.outputs.pwm import PwmChannels, Widths
from edge.outputs.values import steer_of
from edge.settings.outputs import PwmSettings
from tests.support.pwm import pwm_folder
from tests.support.wiring import pulse, sample


@pytest.fixture
def chip(tmp_path):
    return pwm_folder(tmp_path / "pwmchip0")


@pytest.fixture
def writes(chip, monkeypatch):
    """Every write to channel 0, under the kernel's rules."""
    made, write_text = [], Path.write_text

    def write(path, text):
        made.append((path.name, text.strip()))
        if path.name == "export":
            return (chip / "hidden").rename(chip / f"pwm{text}")
        state = {each.name: each.read_text() for each in path.parent.iterdir()} | {path.name: text}
        if not int(state["period"]) or int(state["duty_cycle"]) > int(state["period"]):
            raise OSError(errno.EINVAL, "Invalid argument")
        return write_text(path, text)

    monkeypatch.setattr(Path, "write_text", write)
    monkeypatch.setattr(os, "pwrite", lambda _file, data, _at: write(chip / "pwm0/duty_cycle", data.decode()))
    return made


def test_the_first_pulse_is_neutral(chip, writes):
    (chip / "pwm0").rename(chip / "hidden")
    pwm = PwmChannels(PwmSettings(x=18, chip=str(chip)))
    assert writes == [("export", "0"), ("period", "20000000"), ("duty_cycle", "1500000"), ("enable", "1")]
    pwm.close()


def test_only_the_width_is_written_to_a_running_channel(chip, writes):
    PwmChannels(PwmSettings(x=18, chip=str(chip))).close()
    writes.clear()
    pwm = PwmChannels(PwmSettings(x=18, chip=str(chip)))
    pwm.close()
    assert set(writes) == {("duty_cycle", "1500000")}


def test_the_mode_can_change_either_way(chip, writes):
    for mode, neutral in (("servo", 1_500_000), ("duty", 125_000), ("servo", 1_500_000)):
        PwmChannels(PwmSettings(x=18, mode=mode, chip=str(chip))).close()
        assert pulse(chip) == neutral
    assert ("enable", "0") not in writes


@pytest.mark.parametrize(
    ("settings", "sent", "pulses"),
    [
        ({}, sample(0, -1, 0.5), (1_000_000, 1_750_000)),
        ({"reverse": ("y",)}, sample(0, -1, 0.5), (1_000_000, 1_250_000)),
        ({"servo_us": (1100, 1520, 1900)}, sample(0, -0.5, 0), (1_310_000, 1_520_000)),
        ({"mode": "duty"}, sample(0, -1, 1), (25_000, 225_000)),
        ({}, sample(0, 7, math.nan), (2_000_000, 1_500_000)),
        ({}, sample(0, 1, 1, armed=False), (1_500_000, 1_500_000)),
        ({}, sample(0, 1, 1, valid=False), (1_500_000, 1_500_000)),
        ({"signal": "centroid"}, sample(face=(480, 480)), (1_750_000, 1_000_000)),
        ({"signal": "centroid"}, sample(face=(480, 480), armed=False), (1_500_000, 1_500_000)),
        ({"signal": "centroid"}, sample(0, 1, 1, valid=False), (1_500_000, 1_500_000)),
        ({"signal": "pose"}, sample(pose=(22.5, -60)), (1_750_000, 1_000_000)),
        ({"signal": "pose"}, sample(pose=(22.5, -60), armed=False), (1_500_000, 1_500_000)),
        ({"signal": "pose"}, sample(0, 1, 1), (1_500_000, 1_500_000)),
    ],
)
def test_pulses(settings, sent, pulses):
    assert Widths(PwmSettings(x=12, y=13, **settings))(sent, steer_of(sent)) == list(pulses)


def test_a_lone_axis_comes_first():
    sent = sample(0, -1, 1)
    assert Widths(PwmSettings(y=13))(sent, sent.steer)[0] == 2_000_000


@pytest.mark.parametrize("settings", [PwmSettings(), PwmSettings(mode="duty", duty_percent=(40, 50, 60))])
def test_a_10_mhz_clock_gives_500_steps(settings):
    assert len({Widths(settings).of("x", step / 1000) // 100 for step in range(-1000, 1001)}) >= 500


def test_a_channel_has_one_user_and_the_free_one_still_goes_neutral(chip):
    first = PwmChannels(PwmSettings(x=12, chip=str(chip)))
    (chip / "pwm0/duty_cycle").write_text("2000000")
    second = PwmChannels(PwmSettings(x=12, y=13, chip=str(chip)))
    second.close()
    assert second.failures == [f"cannot use {chip}/pwm0 for pwm.x: another skintrack is using it"]
    assert (pulse(chip, 0), pulse(chip, 1)) == (2_000_000, 1_500_000)
    first.close()


def test_chips_and_channels_by_board(tmp_path, monkeypatch):
    monkeypatch.setattr(chips, "PWM_CHIPS", tmp_path)
    (pwm_folder(tmp_path / "pwmchip0", 4) / "device").symlink_to(tmp_path / "1f0009c000.pwm")  # the Pi 5's fan
    with pytest.raises(UnavailableError, match="overlay"):
        chips.pwm_channels(PwmSettings(x=18))
    (pwm_folder(tmp_path / "pwmchip2", 4) / "device").symlink_to(tmp_path / "1f00098000.pwm")
    assert chips.pwm_channels(PwmSettings(x=18, y=12)) == {
        "x": tmp_path / "pwmchip2/pwm2",
        "y": tmp_path / "pwmchip2/pwm0",
    }
    (pwm_folder(tmp_path / "pwmchip1", 2) / "device").symlink_to(tmp_path / "fe20c000.pwm")
    assert chips.pwm_channels(PwmSettings(y=19)) == {"y": tmp_path / "pwmchip1/pwm1"}
    with pytest.raises(SettingsError, match="share a channel"):
        chips.pwm_channels(PwmSettings(x=18, y=12))
