"""`skintrack run`."""

from pathlib import Path

import click

from edge.cli._daemon import config_option, mqtt_option, overridden, run_daemon, seconds_option, source_option
from edge.daemon.notify import notify_status
from edge.errors import SkintrackError
from edge.settings.loader import load_settings


@click.command("run")
@config_option
@source_option
@mqtt_option
@click.option("--web", metavar="HOST:PORT", help="Serve the set-up page here.")
@seconds_option
def command(config: Path | None, source: str | None, mqtt: str | None, web: str | None, seconds: float) -> None:
    """Run the daemon. Samples also go to standard output, as JSON lines, if that is a pipe or a file."""
    try:
        settings = overridden(load_settings(config), source, mqtt, web)
        run_daemon(settings, seconds=seconds)
    except SkintrackError as error:
        notify_status(str(error))  # the Pi copies this to the card, for a user with no screen
        raise
