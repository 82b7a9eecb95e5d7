import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edge.cli import main
from edge.outputs.gpio import Levels
from edge.outputs.selftest import readings, steps
from edge.outputs.values import steer_of
from edge.settings.outputs import GpioSettings, PwmSettings, SerialSettings
from tests.support.broker import wait_for
from tests.support.pwm import pwm_folder
from tests.support.wiring import PINS, Cable, pulse, update

#: The command, for which a busy machine does not count as a frozen pin process or a stuck port.
_PATIENT = """
from edge import cli
from edge.outputs import pins, uart
pins.MAX_SILENCE_S = uart.MAX_BUSY_S = 20
cli.main()
"""
SKINTRACK = sys.executable, "-c", _PATIENT


@pytest.fixture
def wired(tmp_path, broker):
    """A settings file that names every output, the PWM chip and the serial cable."""
    chip, settings = pwm_folder(tmp_path / "pwmchip0"), tmp_path / "settings.toml"
    with Cable() as cable:
        settings.write_text(
            f'mqtt.url = "{broker.url}"\nserial.port = "{cable.port}"\npwm = {{x = 12, y = 13, chip = "{chip}"}}\n'
            'gpio = {factory = "mock", left = 5, heartbeat = 24, button = 17, active_low = ["left"]}'
        )
        yield settings, chip, cable


def test_safe_stops_what_a_crash_left(wired, broker):
    settings, chip, cable = wired
    for name, value in {"period": 20_000_000, "duty_cycle": 2_000_000, "enable": 1}.items():
        (chip / "pwm0" / name).write_text(f"{value}\n")
    subscriber = broker.subscribe()
    result = CliRunner().invoke(main, ["outputs", "safe", "--config", settings])
    assert (result.exit_code, result.output) == (0, "pwm: safe\ngpio: safe\nserial: safe\nmqtt: offline\n")
    assert pulse(chip) == 1_500_000
    assert [frame.flags for frame in wait_for(cable.frames)] == [0]
    assert wait_for(subscriber.statuses) == ["offline"]


def test_safe_goes_on_past_a_failure(wired, broker):
    settings, chip, cable = wired
    (chip / "npwm").unlink()
    broker.kill()
    result = CliRunner().invoke(main, ["outputs", "safe", "--config", settings])
    assert result.exit_code == 69
    assert "mqtt: silent" in result.output and "skintrack: pwm and gpio: " in result.output
    assert wait_for(cable.frames)


def test_test_walks_every_direction_and_publishes_nothing(wired, broker):
    settings, chip, cable = wired
    subscriber = broker.subscribe()
    command = [*SKINTRACK, "outputs", "test", "--config", settings, "--hold", "0.1"]
    declined = subprocess.run(command, input="\n", capture_output=True, text=True)
    assert (declined.returncode, cable.frames(), pulse(chip)) == (1, [], 0)

    printed = subprocess.run(command, input="y\n", capture_output=True, text=True, check=True).stdout
    assert "\nleft\n    GPIO  5 left      on, 0.0 V\n" in printed
    assert "GPIO 12 pwm.x     1000 µs, 0.165 V on average" in printed
    assert printed.endswith("back in the safe state\nmqtt: the broker accepts the login\n")
    assert {(frame.x, frame.y) for frame in cable.frames()} == {(0, 0), (-1000, 0), (1000, 0), (0, 1000), (0, -1000)}
    assert (cable.frames()[-1].flags, pulse(chip), subscriber.messages) == (0, 1_500_000, [])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGTSTP])
def test_an_interrupted_test_ends_safe(wired, ending):
    settings, chip, _ = wired
    command = [*SKINTRACK, "outputs", "test", "--config", settings, "--yes", "--hold", "0.2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as walking:
        wait_for(lambda: pulse(chip) not in (0, 1_500_000))
        walking.send_signal(ending)
    assert (walking.returncode, pulse(chip)) == (130, 1_500_000)


def test_the_pins_read_as_the_test_says():
    wiring = GpioSettings(**PINS, active_low=("back", "valid"), factory="mock"), PwmSettings(), SerialSettings()
    levels, names = Levels(wiring[0]), []
    for step in steps(*wiring):
        sent = replace(update(), sample=step.sample(0, 0), fresh=step.fresh, led=step.led)
        on = levels.on(sent, steer_of(sent.sample))
        names.append(step.name)
        for (key, pin), reading in zip(PINS.items(), readings(step, *wiring), strict=True):
            level = (on >> pin & 1) ^ wiring[0].off_level(key)
            if reading.endswith(" V"):
                assert reading.endswith(f" {3.3 * level:.1f} V") or key == "heartbeat"
            elif key != "heartbeat":
                assert level and step.name == "buzzer"
    assert set(names) == {*PINS, "safe state", "neutral"}


def test_test_needs_an_output(tmp_path):
    (tmp_path / "empty.toml").touch()
    result = CliRunner().invoke(main, ["outputs", "test", "--config", tmp_path / "empty.toml"])
    assert result.exit_code == 78 and "name no output" in result.output
