"""`skintrack card`: the root steps of the installer and the unit."""

import os

import click

from edge.errors import InputError, SettingsError, UnavailableError
from edge.system.boot_partition import BootPartition
from edge.system.systemd import service_properties

_REFUSALS = {str(error.exit_status) for error in (InputError, SettingsError, UnavailableError)}


@click.group("card", hidden=True)
def command() -> None:
    """Keep the Pi's boot partition in step with the service."""


@command.command()
def install() -> None:
    """Make the settings file if it is missing, and add what it needs to config.txt."""
    BootPartition().install()


@command.command()
def update() -> None:
    """Update config.txt, the page's note, the error file and the LED, after the service starts or exits."""
    failure = None
    if (status := os.environ.get("EXIT_STATUS")) in _REFUSALS:
        reason = service_properties("StatusText").get("StatusText") or f"exit status {status}"
        failure = f"skintrack is not running, and drives nothing:\n{reason}"
    BootPartition().update(failure)


@command.command()
def remove() -> None:
    """Take skintrack's lines out of config.txt, and its notes off the card."""
    BootPartition().remove()
