"""The `skintrack` command. Each subcommand is the `command` of the module with its name."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module

import click

from edge.errors import SkintrackError


class Command(click.Command):
    """Ends expected faults with one line and a fitting status."""

    def invoke(self, ctx: click.Context) -> None:
        # Nothing here multiplies large matrices, and OpenBLAS's idle threads cost memory and start-up time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        atexit.register(gc.freeze)  # collecting every module before exit takes a sixth of a short command
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _fail(ctx, "the reader of the output has gone", 128 + signal.SIGPIPE)
        except SkintrackError as error:
            _fail(ctx, str(error), error.exit_status)
        except OSError as error:
            _fail(ctx, f"{error.filename}: {error.strerror}" if error.filename else str(error), os.EX_IOERR)


class Commands(Command, click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"edge.cli.{cmd_name}").command
        return command


def _fail(ctx: click.Context, message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # Python would flush again as it exits, and print a second error
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    click.echo(f"skintrack: {' '.join(message.splitlines())}", err=True)
    ctx.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="skintrack")
def main() -> None:
    """Find skin, hold the user's face, and publish where it is."""
