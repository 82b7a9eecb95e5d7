"""`skintrack calibrate`."""

import time
from pathlib import Path

import click
from msgspec.structs import replace

from edge.cli._daemon import POLL_S, config_option, overridden, run_daemon, running, source_option
from edge.daemon.control import ask
from edge.errors import SkintrackError
from edge.settings.loader import load_settings
from edge.settings.outputs import MqttSettings, PwmSettings, SerialSettings
from edge.steering.report import STEPS, Report


@click.command("calibrate")
@config_option
@source_option
@click.option("--neutral", is_flag=True, help="Only set neutral again, and keep the reaches.")
def command(config: Path | None, source: str | None, neutral: bool) -> None:
    """Measure the user's neutral position, tremor and reach, for the profile in use.

    It works through the daemon if that is running and no --source is given. Otherwise it opens the source itself.
    """
    said, request = None, "neutral" if neutral else "calibrate"

    def guide(report: Report) -> bool:
        """Say each new prompt, and whether the calibration is over."""
        nonlocal said
        if (progress := report.progress) and progress.prompt != said:
            said = progress.prompt
            click.echo(f"{STEPS.index(progress.step) + 1}/{progress.steps} {said}")
        return report.mode != "calibrating"

    if source or not running():
        # Of the outputs it needs only the LED and the button.
        settings = replace(
            overridden(load_settings(config), source), mqtt=MqttSettings(), pwm=PwmSettings(), serial=SerialSettings()
        )
        status = run_daemon(settings, begin=lambda loop: loop.handle.send(request), until=guide)
    else:
        try:
            status = ask(request)
            while not guide(status.steering):
                time.sleep(POLL_S)
                status = ask()
        except KeyboardInterrupt:
            ask("disarm")
            raise
    if not (outcome := status.steering.outcome):
        raise SkintrackError("the calibration was cut short, and nothing was changed")
    if not outcome.accepted:
        raise SkintrackError(outcome.message)
    click.echo(outcome.message)
