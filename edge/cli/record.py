"""`skintrack record`."""

import os
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import click

from edge.cli._daemon import POLL_S, config_option, overridden, run_daemon, running, seconds_option, source_option
from edge.daemon.control import ask
from edge.daemon.handle import DeleteRecording
from edge.errors import InputError, SkintrackError, UnavailableError
from edge.recording.status import RecordingStatus
from edge.settings.loader import load_settings


@click.command("record")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@config_option
@source_option
@seconds_option
def command(file: Path | None, config: Path | None, source: str | None, seconds: float) -> None:
    """Record what the camera sees and the button does, until Ctrl-C, for `skintrack track` to replay.

    It asks the daemon, which disarms first, if that is running and no --source is given. Otherwise it runs the
    daemon itself, outputs and all. Without FILE the recording goes to record.folder.
    """
    if file and os.path.lexists(file):
        raise InputError(f"{file} exists already: choose another name")
    if file and not os.access(file.parent, os.W_OK):
        raise InputError(f"{file} cannot be made: its folder is missing or read-only")
    if source or not running():
        settings = overridden(load_settings(config), source)
        recording = run_daemon(settings, seconds=seconds, begin=lambda loop: loop.record(file)).recording
    else:
        recording = _through_daemon(seconds)
    if not recording or not recording.frames:
        raise SkintrackError(f"nothing was recorded: {recording and recording.ended}")
    path = Path(recording.path)
    if file and file.absolute() != path:
        _move(path, file)
    summary = f"{file or path} holds {recording.frames} frames in {recording.size / 1e6:.1f} MB"
    if recording.failed:
        raise SkintrackError(f"{summary}, and ends early: {recording.ended}")
    click.echo(f"{summary} ({recording.ended})", err=True)


def _move(path: Path, file: Path) -> None:
    """Leave no second video of the face behind. Only the service may delete in its folder."""
    try:
        shutil.copy(path, file)
        with file.open("rb") as copy:
            os.fsync(copy.fileno())
    except OSError as error:
        file.unlink(missing_ok=True)
        raise SkintrackError(f"{file} cannot be written: {error.strerror}; the recording is in {path}") from error
    try:
        ask(DeleteRecording(path.name))
    except UnavailableError as error:
        raise SkintrackError(f"{file} is written, but a second copy is left in {path}: {error}") from error


def _through_daemon(seconds: float) -> RecordingStatus:
    status = ask("record")
    if not status.recording:
        raise SkintrackError("the recording was ended before it began")
    recording, end = status.recording, time.monotonic() + seconds

    def latest(command: str = "status") -> RecordingStatus:
        with suppress(UnavailableError):
            if (now := ask(command).recording) and now.path == recording.path:
                return now
        raise SkintrackError(f"the daemon stopped or began again; what it had recorded is in {recording.path}")

    with suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.default_int_handler)
        click.echo(f"Recording {status.view} until Ctrl-C. Steering is {status.steering.mode}.", err=True)
        while time.monotonic() < end and not latest().ended:
            time.sleep(POLL_S)
    while not (recording := latest("end recording")).ended:
        time.sleep(POLL_S)
    return recording
