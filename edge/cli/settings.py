"""`skintrack settings`."""

from pathlib import Path

import click

from edge.settings.loader import Settings, load_settings
from edge.settings.printout import render


@click.command("settings")
@click.option("--check", type=click.Path(path_type=Path), metavar="FILE", help="Check FILE and print what it sets.")
def command(check: Path | None) -> None:
    """Print a settings file with every key explained and commented out."""
    click.echo(render(load_settings(check) if check else Settings()), nl=False)
