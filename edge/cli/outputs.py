"""`skintrack outputs test` and `skintrack outputs safe`."""

import itertools
import signal
import time
from pathlib import Path

import click

from edge.cli._daemon import config_option
from edge.errors import SettingsError, SkintrackError, UnavailableError
from edge.outputs.base import describe
from edge.outputs.broker import Broker, check_broker
from edge.outputs.hub import Outputs, wired
from edge.outputs.selftest import readings, steps
from edge.settings.loader import Settings, load_settings
from edge.settings.outputs import MqttSettings

FRAME_S = 1 / 30  # between made-up samples, as from a camera


@click.group()
def command() -> None:
    """Test the outputs, or put them in their safe state."""


@command.command("safe")
@config_option
def make_safe(config: Path | None) -> None:
    """Put every output in its safe state. systemd runs this after the daemon ends, however it ended."""
    settings = load_settings(config)
    failures = []
    for names, open_output in wired(settings.gpio, settings.pwm, settings.serial):
        try:
            output = open_output()
        except Exception as error:  # the other outputs still need stopping
            failures.append(f"{' and '.join(names)}: {describe(error)}")
        else:
            output.stop()
            output.close()
            click.echo("\n".join(f"{name}: safe" for name in names))
    if settings.mqtt.url:
        try:
            broker = Broker(settings.mqtt)
            broker.sign_off(broker.connect_as_daemon())
        except SkintrackError as error:  # not a failure: no samples is the safe state
            click.echo(f"mqtt: silent; {error}")
        else:
            click.echo("mqtt: offline")
    if failures:
        raise UnavailableError("; ".join(failures))


@command.command("test")
@config_option
@click.option("--hold", type=click.FloatRange(0.1, 600), default=3, show_default=True, help="Seconds for each step.")
@click.option("--yes", is_flag=True, help="Do not ask before driving.")
def step_through(config: Path | None, hold: float, yes: bool) -> None:
    """Step through every output, saying what a meter should read. This drives whatever is connected.

    Stop the daemon first. The broker is only logged in to: no made-up sample is published.
    """
    settings = load_settings(config)
    drives = settings.gpio.pins() or settings.pwm.pins() or settings.serial.port
    if not (drives or settings.mqtt.url):
        raise SettingsError(
            "the settings name no output: see [mqtt], [gpio], [pwm] and [serial] in `skintrack settings`"
        )
    if drives:
        if not yes:
            click.confirm("This drives at full speed in each direction. Are the motors disconnected?", abort=True)
        for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP):  # each would leave the outputs driving
            signal.signal(ending, signal.default_int_handler)
        _self_test(settings, hold)
    if settings.mqtt.url:
        check_broker(settings.mqtt)
        click.echo("mqtt: the broker accepts the login")


def _self_test(settings: Settings, hold: float) -> None:
    wiring = settings.gpio, settings.pwm, settings.serial
    seq, pressed = itertools.count(), False
    with Outputs(MqttSettings(), *wiring) as outputs:
        if settings.gpio.button is not None:
            click.echo("Press the button at any time to test it.")
        for step in steps(*wiring):
            click.echo("\n    ".join([step.name, *readings(step, *wiring)]))
            for _ in range(round(hold / FRAME_S)):
                outputs.send(step.sample(next(seq), time.time()), fresh=step.fresh, led=step.led)
                time.sleep(FRAME_S)
                if outputs.button() != pressed:
                    pressed = not pressed
                    click.echo(f"    button {'down' if pressed else 'up'}")
                if faults := {fault: name for name, fault in outputs.health().items() if fault}:
                    raise UnavailableError("; ".join(f"{name}: {fault}" for fault, name in faults.items()))
    click.echo("back in the safe state")
