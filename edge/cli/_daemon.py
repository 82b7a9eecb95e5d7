"""What the commands that start or reach the daemon share."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
from msgspec.structs import asdict, replace

from edge.daemon.control import NotRunningError, ask
from edge.daemon.handle import DaemonHandle
from edge.daemon.status import Status
from edge.errors import SettingsError
from edge.settings.base import Table
from edge.settings.loader import Settings
from edge.settings.web import WebSettings
from edge.steering.report import Report

if TYPE_CHECKING:
    from edge.daemon.loop import Loop

POLL_S = 0.1  # seconds between looks at the status
T = TypeVar("T", bound=Table)

config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="The settings file, in place of the usual one."
)
source_option = click.option(
    "--source", metavar="S", help='"camera", "webcam", /dev/videoN, "demo", a clip, or - for a piped stream.'
)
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


def run_daemon(
    settings: Settings,
    *,
    seconds: float = math.inf,
    storage: Path | None = None,
    begin: Callable[["Loop"], object] | None = None,
    until: Callable[[Report], bool] | None = None,
) -> Status:
    """`edge.daemon.serve.serve`, with the page if the settings ask for one."""
    from edge.daemon.serve import serve  # with numpy, which a command that only asks a running daemon does without

    open_page = partial(_page, settings.web) if settings.web.listen else None
    return serve(settings, seconds=seconds, storage=storage, open_page=open_page, begin=begin, until=until)


def running() -> bool:
    try:
        ask()
    except NotRunningError:
        return False
    return True


@contextmanager
def _page(settings: WebSettings, handle: DaemonHandle, state: Path) -> Iterator[None]:
    from edge.web.server import Page

    with closing(Page(settings, handle, state)) as page:
        hint = f" and its password is in {page.password_file}" if page.password_file else ""
        click.echo(f"The page is at {page.url}{hint}", err=True)
        yield


def _with(table: T, key: str, value: str | None, option: str) -> T:
    try:  # in older releases of msgspec, `replace` skips the table's checks
        return table if value is None else type(table)(**asdict(table) | {key: value})
    except SettingsError as error:
        raise SettingsError(f"{option} does not fit the settings: {error}") from error
