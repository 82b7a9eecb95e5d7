"""Puts the daemon together, runs it, and takes it apart with the outputs first."""

import gc
import logging
import math
import os
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from edge.daemon.control import ControlSocket
from edge.daemon.handle import DaemonHandle
from edge.daemon.log import StatusLog
from edge.daemon.loop import Loop
from edge.daemon.notify import notify, under_systemd
from edge.daemon.rotation import RotationStore
from edge.daemon.status import Status
from edge.errors import UnavailableError
from edge.outputs.hub import Outputs
from edge.paths import state_folder
from edge.settings.loader import Settings
from edge.sources import choice
from edge.sources.base import Source
from edge.sources.orientation import OrientedSource
from edge.steering.report import Report

log = logging.getLogger(__name__)


def serve(
    settings: Settings,
    source: Source | None = None,
    *,
    seconds: float = math.inf,
    storage: Path | None = None,
    open_page: Callable[[DaemonHandle, Path], AbstractContextManager[object]] | None = None,
    begin: Callable[[Loop], object] | None = None,
    until: Callable[[Report], bool] | None = None,
) -> Status:
    """Run until the source ends, a signal comes or `seconds` pass, and give the last status.

    However it ends, the outputs are left in their safe state. Call it on the main thread.

    Parameters:
        source: in place of the one that the settings name. It is closed at the end.
        storage: for the loop's files, in place of the state folder.
        open_page: serves the set-up page, given the daemon's handle and the state folder.
        begin: called just before the first frame.
        until: hears steering's report after each frame, and may end the run. It has the terminal to itself.
    """
    state = state_folder()
    storage = storage or state
    with ExitStack() as stack:
        opened = stack.enter_context(closing(source or open_source(settings)))
        source = OrientedSource(opened, replace(settings.camera, rotation=RotationStore(settings, storage).load()))
        loop = stack.enter_context(closing(Loop(settings, source, storage)))
        if open_page:
            stack.enter_context(open_page(loop.handle, state))
        try:
            stack.enter_context(closing(ControlSocket(loop.handle, state)))
        except UnavailableError as error:
            log.warning("calibrate, record and doctor will not reach this run: %s", error)
        if not until:
            # What reads a pipe, such as jq, probably prints to the same terminal.
            live = sys.stderr.isatty() and not stat.S_ISFIFO(os.fstat(1).st_mode)
            stack.enter_context(closing(StatusLog(loop.handle.status, live)))
        signalled = stack.enter_context(_ending_signals())
        tables = settings.mqtt, settings.gpio, settings.pwm, settings.serial
        outputs = stack.enter_context(Outputs(*tables, stdout=not until and _stdout_takes_samples()))
        if begin:
            begin(loop)
        # Keep the collector from walking all that was imported, and other threads from holding the loop up for 5 ms.
        gc.freeze()
        sys.setswitchinterval(0.0005)
        notify("READY=1")
        end = time.monotonic() + seconds
        follow = getattr(opened, "follow", None)  # the demo's person does as a calibration asks
        for capture in source:
            report = loop.step(capture, outputs)
            if follow:
                follow(report.progress)
            if signalled or time.monotonic() >= end or (until and until(report)):
                break
    return loop.handle.status()


def open_source(settings: Settings) -> Source:
    """The source that the settings name. Under systemd a missing camera is waited for."""
    if choice.kind_of(settings.source) == "demo":
        from edge.daemon.demo import DemoUser

        return DemoUser()
    return choice.open_source(settings.source, settings.camera, wait=under_systemd())


def _stdout_takes_samples() -> bool:
    """A pipe or a file does. A terminal, /dev/null and the journal do not."""
    stdout = os.fstat(1)
    return not stat.S_ISCHR(stdout.st_mode) and os.environ.get("JOURNAL_STREAM") != f"{stdout.st_dev}:{stdout.st_ino}"


@contextmanager
def _ending_signals() -> Iterator[list[int]]:
    """Collect them, so that the loop ends between two steps. A second Ctrl-C stops waiting for whatever is stuck."""

    def finish(number: int, frame: object) -> None:
        if number == signal.SIGINT and received:
            raise KeyboardInterrupt
        received.append(number)

    received: list[int] = []
    endings = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
    with ExitStack() as stack:
        for number in endings:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, finish))
        # Ctrl-Z would freeze the loop, and so disarm a chair in mid-drive.
        stack.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, signal.SIG_IGN))
        yield received
