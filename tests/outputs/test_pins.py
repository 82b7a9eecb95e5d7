"""The real pin process, on the stand-in for lgpio and on plain files for PWM."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from edge.errors import UnavailableError
from edge.outputs import pin_process as script
from edge.outputs import pins
from edge.settings.outputs import GpioSettings, PwmSettings
from tests.support.broker import wait_for
from tests.support.header import pin_process
from tests.support.pwm import pwm_folder
from tests.support.wiring import PINS, drive, feed, open_outputs, pulse

NEUTRAL = 1_500_000
FULL = 2_000_000
RIGHT = PINS["right"]
BUTTON = 17


@pytest.fixture
def chip(tmp_path):
    return pwm_folder(tmp_path / "pwmchip0")


@pytest.fixture
def outputs(header, chip):
    with open_outputs(
        gpio=GpioSettings(**PINS, button=BUTTON, chip=0), pwm=PwmSettings(x=12, chip=str(chip))
    ) as opened:
        yield opened


@pytest.fixture
def driving(header, chip):
    return lambda: header.level(RIGHT) and pulse(chip) == FULL


@pytest.fixture
def stopped(header, chip):
    return lambda: header.level(RIGHT) == header.level(PINS["armed"]) == 0 and pulse(chip) == NEUTRAL


@pytest.fixture
def patient(monkeypatch):
    """A busy machine must not count as a frozen process."""
    monkeypatch.setattr(pins, "MAX_SILENCE_S", 20)


def test_a_silent_loop_stops_the_drive_and_motion_resumes_only_through_neutral(header, outputs, driving, stopped):
    drive(outputs, driving)
    wait_for(stopped)
    before, beats = header.history(RIGHT), len(header.history(PINS["heartbeat"]))
    feed(outputs, lambda: len(header.history(PINS["heartbeat"])) > beats + 5, 1)
    assert header.history(RIGHT) == before
    drive(outputs, driving)


def test_a_lapsed_lease_makes_no_edge_on_the_heartbeat(patient, header, outputs):
    feed(outputs, lambda: header.level(PINS["valid"]), 0)
    wait_for(lambda: not header.level(PINS["valid"]))
    if not header.level(PINS["heartbeat"]):
        feed(outputs, lambda: True, 0)
    time.sleep(2 * script.LEASE_S)
    assert header.level(PINS["heartbeat"])


def test_closing_switches_everything_off_and_ends_the_process(header, outputs, driving, stopped):
    drive(outputs, driving)
    outputs.close()
    wait_for(lambda: stopped() and not pin_process(os.getpid()))
    assert {header.level(pin) for pin in PINS.values()} == {0}


@pytest.mark.parametrize(("ending", "fault"), [(signal.SIGKILL, "has ended"), (signal.SIGSTOP, "is not responding")])
def test_the_daemon_makes_the_outputs_safe_with_no_help_from_its_loop(header, outputs, driving, stopped, ending, fault):
    drive(outputs, driving)
    os.kill(first := pin_process(os.getpid()), ending)
    wait_for(lambda: stopped() and pin_process(os.getpid()) not in (first, None))
    assert not Path(f"/proc/{first}").exists()
    assert outputs.disarm_request() == f"the pins failed: the pin process {fault}"
    before = header.history(RIGHT)
    feed(outputs, lambda: outputs.health() == {"pwm": None, "gpio": None}, 1)
    assert header.history(RIGHT) == before
    drive(outputs, driving)


def test_a_process_that_freezes_as_the_daemon_ends_leaves_no_line_on(outputs, driving, stopped):
    drive(outputs, driving)
    os.kill(pin_process(os.getpid()), signal.SIGSTOP)
    outputs.close()
    wait_for(lambda: stopped() and not pin_process(os.getpid()))


def test_signals_for_the_whole_service_are_left_to_the_daemon(patient, outputs, driving):
    first = pin_process(os.getpid())
    for each in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
        os.kill(first, each)
    drive(outputs, driving)
    assert pin_process(os.getpid()) == first
    assert os.getpgid(first) != os.getpgid(0)


def test_one_failed_pin_stops_the_others_and_shows_until_it_works(header, outputs, driving, stopped):
    drive(outputs, driving)
    header.fault(PINS["heartbeat"]).touch()
    feed(outputs, lambda: "GPIO 24 for gpio.heartbeat: bad write" in (outputs.health()["gpio"] or ""), 1)
    assert stopped()
    header.fault(PINS["heartbeat"]).unlink()
    drive(outputs, driving)


def test_a_switch_opens_before_its_opposite_closes(header, outputs):
    for side, x in [("right", 1), ("left", -1)] * 2:
        drive(outputs, lambda side=side: header.level(PINS[side]), x, then=-x)
    levels = {}
    for what, level in header.events():
        levels[what] = level
        assert not (levels.get(str(RIGHT)) and levels.get(str(PINS["left"])))


def test_lines_are_claimed_off_and_pulled_that_way(header):
    with open_outputs(gpio=GpioSettings(right=6, left=5, active_low=("right",), chip=4)) as outputs:
        assert header.events()[:5] == [("chip", 4), ("pull5", 0), ("5", 0), ("pull6", 1), ("6", 1)]
        drive(outputs, lambda: header.level(6) == 0)
    assert wait_for(lambda: header.level(6))


@pytest.mark.parametrize(("button_to", "down"), [("ground", 0), ("3v3", 1)])
def test_a_press_during_a_stall_is_not_lost(patient, header, button_to, down):
    with open_outputs(gpio=GpioSettings(button=BUTTON, button_to=button_to, chip=0)) as outputs:
        status = outputs._pins._status
        assert not outputs.button()
        header.pull(BUTTON, down)
        wait_for(lambda: status[script.HELD] > 0.1)
        header.pull(BUTTON, None)
        wait_for(lambda: not status[script.DOWN])
        first_seen = time.monotonic()
        assert outputs.button()
        wait_for(lambda: not outputs.button())
        assert time.monotonic() - first_seen > 0.1


def test_a_button_that_is_stuck_is_down_from_the_first_step(header):
    header.pull(BUTTON, 0)
    with open_outputs(gpio=GpioSettings(button=BUTTON, chip=0)) as outputs:
        assert outputs.button()


def test_a_busy_pin_is_named_and_the_others_are_still_made_safe(patient, header, chip):
    with open_outputs(gpio=GpioSettings(left=5, chip=0)):
        with pytest.raises(UnavailableError, match=r"GPIO 5 for gpio\.left: GPIO busy$"):
            open_outputs(gpio=GpioSettings(left=5, right=6, chip=0), pwm=PwmSettings(x=12, chip=str(chip)))
        assert (header.level(6), pulse(chip)) == (0, NEUTRAL)


def test_missing_pwm_is_named_and_the_lines_are_still_switched_off(header, tmp_path):
    with pytest.raises(UnavailableError, match="not a Raspberry Pi's PWM chip"):
        open_outputs(gpio=GpioSettings(left=5, chip=0), pwm=PwmSettings(x=12, chip=str(tmp_path)))
    assert header.level(5) == 0


def test_lgpio_needs_nothing_of_the_working_directory(patient, header, monkeypatch):
    monkeypatch.chdir("/proc")  # where not even root can make a FIFO
    with open_outputs(gpio=GpioSettings(valid=22, chip=0)):
        assert not Path(f"/proc/{pin_process(os.getpid())}/cwd").resolve().exists()


def test_there_is_no_fallback_from_lgpio(tmp_path, monkeypatch):
    (tmp_path / "lgpio.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UnavailableError, match="python3-lgpio"):
        open_outputs(gpio=GpioSettings(valid=22, chip=0))


def test_mock_pins_drive_nothing(header, chip):
    gpio = GpioSettings(**PINS, button=BUTTON, factory="mock")
    with open_outputs(gpio=gpio, pwm=PwmSettings(x=12, chip=str(chip))) as outputs:
        drive(outputs, lambda: pulse(chip) == FULL)
        assert not (outputs.button() or header.events())


def test_the_process_is_light():
    code = "import sys, pin_process; print({'edge', 'typing', 're', 'enum'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-Sc", code], cwd=Path(script.__file__).parent) == b"set()\n"
