"""`skintrack profile`."""

import time
from collections.abc import Callable
from pathlib import Path

import click
from msgspec.structs import asdict

from edge.cli._daemon import config_option, running
from edge.daemon.control import ask
from edge.daemon.profile_store import profiles_file
from edge.paths import state_folder
from edge.settings.base import settings_of
from edge.settings.loader import load_settings
from edge.steering.calibration import Signal, describe
from edge.steering.feel import Feel
from edge.steering.profile import Add, Dated, Delete, Edit, Profiles, Rename, Restore, Set, Use
from edge.steering.profile_file import load_profiles, save_profiles


@click.group("profile")
def command() -> None:
    """Choose and change the profiles, each of which holds a calibration and a feel.

    It works through the daemon if that is running. A change to the profile in use disarms.
    """


@command.command("list")
@config_option
def list_profiles(config: Path | None) -> None:
    """Show every profile, with a * at the one in use."""
    _run(config, None)


@command.command()
@click.argument("name")
@config_option
def use(name: str, config: Path | None) -> None:
    """Steer by this profile."""
    _run(config, Use(name))


@command.command()
@click.argument("name")
@click.option("--copy", metavar="OTHER", help="Start with this profile's calibration and feel.")
@config_option
def add(name: str, copy: str | None, config: Path | None) -> None:
    """Add a profile. The one in use stays in use."""
    _run(config, Add(name, copy))


@command.command()
@click.argument("name")
@click.argument("new_name")
@config_option
def rename(name: str, new_name: str, config: Path | None) -> None:
    """Give a profile another name."""
    _run(config, Rename(name, new_name))


@command.command()
@click.argument("name")
@config_option
def delete(name: str, config: Path | None) -> None:
    """Delete a profile that is not in use."""
    _run(config, Delete(name))


@command.command()
@click.argument("name", required=False)
@config_option
def restore(name: str | None, config: Path | None) -> None:
    """Swap the calibration with the one before it."""
    _run(config, Restore(name))


def _feel_options(function: Callable[..., None]) -> Callable[..., None]:
    for key, setting in reversed(settings_of(Feel).items()):
        words = f"{setting.description} ({setting.allowed})"
        function = click.option(f"--{key.replace('_', '-')}", type=float, metavar="N", help=words)(function)
    return function


@command.command("set")
@click.argument("name", required=False)
@click.option(
    "--signal", type=click.Choice(["turn", "lean"], case_sensitive=False), help="What the next calibration measures."
)
@_feel_options
@config_option
def set_profile(name: str | None, signal: Signal | None, config: Path | None, **feel: float | None) -> None:
    """Change the feel or the signal, of the profile in use unless one is named."""
    given = {key: value for key, value in feel.items() if value is not None}
    Feel(**given)  # refused here, a mistake has the same exit status with and without a daemon
    _run(config, Set(name, signal, given))


def _run(config: Path | None, edit: Edit | None) -> None:
    """Make the change, if any, and show the result."""
    if running():
        profiles = ask().profiles
        if edit:
            edit.apply(profiles)  # likewise
            profiles = ask(edit).profiles
    else:
        path = profiles_file(load_settings(config).steering, state_folder(), trial=False)
        profiles = load_profiles(path)
        if edit:
            save_profiles(profiles := edit.apply(profiles), path)
    _show(profiles)


def _show(profiles: Profiles) -> None:
    for profile in profiles.profiles:
        click.echo(f"{'*' if profile.name == profiles.active else ' '} {profile.name}")
        feel = ", ".join(f"{key.replace('_', '-')} {value:g}" for key, value in asdict(profile.feel).items())
        click.echo(f"    signal {profile.signal}, {feel}")
        click.echo(f"    Calibrated {_words(profile.current)}" if profile.current else "    Not calibrated.")
        if profile.previous:
            click.echo(f"    Before that {_words(profile.previous)}")


def _words(dated: Dated) -> str:
    when = time.strftime(" on %Y-%m-%d at %H:%M", time.localtime(dated.date)) if dated.date else ""
    return f"for {dated.calibration.signal}ing{when}. {describe(dated.calibration)}"
