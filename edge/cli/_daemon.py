"""What the commands that start or reach the daemon share."""

import math
from pathlib import Path
from typing import TypeVar

import click
from msgspec.structs import asdict, replace

from edge.config import Settings
from edge.errors import SettingsError
from edge.service.control import NotRunningError, ask
from edge.settings_base import Table

POLL = 0.1  # seconds between looks at the status
T = TypeVar("T", bound=Table)

config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="The settings file, in place of the usual one."
)
source_option = click.option("--source", metavar="S", help='"camera", "demo", or a clip to play once at its own pace.')
mqtt_option = click.option("--mqtt", metavar="mqtt://HOST:PORT", help="Publish to this broker.")
seconds_option = click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), default=math.inf, metavar="N", help="Stop after this long."
)


def overridden(settings: Settings, source: str | None, mqtt: str | None = None, web: str | None = None) -> Settings:
    """The settings with the options that were given in place of their keys. An empty address turns its part off."""
    return replace(
        settings,
        source=source or settings.source,
        mqtt=_with(settings.mqtt, "url", mqtt, "--mqtt"),
        web=_with(settings.web, "listen", web, "--web"),
    )


def running() -> bool:
    try:
        ask()
    except NotRunningError:
        return False
    return True


def _with(table: T, key: str, value: str | None, option: str) -> T:
    try:  # `replace` would skip the table's checks
        return table if value is None else type(table)(**asdict(table) | {key: value})
    except ValueError as error:
        raise SettingsError(f"{option} does not fit the settings: {error}") from error
