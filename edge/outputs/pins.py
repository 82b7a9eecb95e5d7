"""The daemon's side of the pin process: it sends the levels, and makes the outputs safe if that process fails."""

import mmap
import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from edge.errors import UnavailableError
from edge.outputs import pin_process
from edge.outputs.base import CLOSE_TIMEOUT_S, REOPEN_S, Output, OutputUpdate, describe
from edge.outputs.chips import gpio_chip
from edge.outputs.gpio import LatchedButton, Levels
from edge.outputs.pin_process import ALIVE, SIGNED_OFF, STATUS_BYTES, UPDATE
from edge.outputs.pwm import PwmChannels, Widths
from edge.outputs.values import NeutralGate
from edge.settings.outputs import GpioSettings, PwmSettings

MAX_SILENCE_S = 0.12  # three of the process's polls; it leaves time to start another within 200 ms of a freeze
START_TIMEOUT_S = 20.0  # long, for a slow card at boot
PROBATION_UPDATES = 15  # that a new process must outlast before the fault clears; the loop cannot miss it meanwhile
#: A terminal or systemd sends these to both processes. The daemon ends the other by closing its pipe.
_DAEMONS_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP}


class Pins(Output):
    """GPIO and PWM. Safe state: every line off, and neutral pulses."""

    def __init__(self, gpio: GpioSettings, pwm: PwmSettings) -> None:
        self._gpio, self._pwm = gpio, pwm
        self._levels, self._widths, self._gate = Levels(gpio), Widths(pwm), NeutralGate()
        self._failure: str | None = None
        self._updates = 0
        self._stopping = threading.Event()
        with ExitStack() as files:
            # The pipe and the status outlive any one process, so the loop never sees them change.
            self._reading, writing = os.pipe()
            files.callback(os.close, self._reading)
            os.set_blocking(writing, False)
            self._pipe = files.enter_context(os.fdopen(writing, "wb", buffering=0))
            self._status_file = os.memfd_create("skintrack-pins")
            files.callback(os.close, self._status_file)
            os.ftruncate(self._status_file, STATUS_BYTES)
            self._status = memoryview(mmap.mmap(self._status_file, STATUS_BYTES)).cast("d")
            self.button = LatchedButton(self._status)
            self._start()
            self._thread = threading.Thread(target=self._run, args=[files.pop_all()], name="Pins", daemon=True)
        self._thread.start()

    def send(self, update: OutputUpdate) -> None:
        if self._failure:
            self._gate.interrupt()
            update = replace(update, sample=replace(update.sample, armed=False))
        steer = self._gate.steer(update)
        on, (first, second) = self._levels.on(update, steer), self._widths(update.sample, steer)
        # A full pipe takes nothing, and raises nothing.
        self._pipe.write(UPDATE.pack(update.sent, on, first, second))
        self._updates += 1

    def fault(self) -> str | None:
        return self._failure

    def stop(self) -> None:
        self._stopping.set()
        self._pipe.close()

    def close(self) -> None:
        self._thread.join(CLOSE_TIMEOUT_S)

    def _start(self) -> None:
        """Returns once a new process has every output safe. GPIO is switched off even if PWM fails."""
        self._channels = PwmChannels(self._pwm)
        try:
            # lgpio makes a FIFO in the working directory as it is imported, and needs its name no longer.
            with TemporaryDirectory(prefix="skintrack-") as folder:
                self._process = self._spawn(folder)
                answer = self._listen(START_TIMEOUT_S)
        except BaseException:
            self._channels.close()
            raise
        failures = [*self._channels.failures, *([] if answer == "" else [answer or "the pin process does not start"])]
        if failures:
            self._end()
            raise UnavailableError(failures[0])

    def _spawn(self, folder: str) -> subprocess.Popen[bytes]:
        gpio, files = self._gpio, self._channels.files
        mock = gpio.factory == "mock" or not gpio.pins()
        chip = "mock" if mock else gpio_chip() if gpio.chip is None else gpio.chip
        wiring = [f"{key}:{pin}:{gpio.off_level(key)}" for key, pin in gpio.pins().items()]
        wiring += [f"pwm:{file}:{self._widths.neutral}" for file in files]
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _DAEMONS_SIGNALS)  # which the new process inherits
        try:
            return subprocess.Popen(
                [sys.executable, "-SP", pin_process.__file__, str(chip), str(self._status_file), *wiring],
                stdin=self._reading,
                stdout=subprocess.PIPE,
                bufsize=0,
                pass_fds=[self._status_file, *files],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": search_path, "LG_WD": folder},
                process_group=0,  # so that stopping or killing the daemon's process group spares it
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _listen(self, timeout: float) -> str | None:
        """The process's next line, or None if it says nothing in time."""
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], timeout)[0]:
            return None
        return (self._process.stdout.readline().decode() or "the pin process has ended").removesuffix("\n")

    def _end(self) -> None:
        """Killing it frees its lines, and keeps a frozen process from waking with an old update."""
        with self._process:
            self._process.kill()
            self._channels.rest()  # at once, since a process that is stuck in the kernel may be slow to die
        self._channels.close()

    def _run(self, files: ExitStack) -> None:
        with files:
            while True:
                failure = self._watch()
                may_drive, self._failure = self._failure is None, failure
                self._end()
                if failure == SIGNED_OFF or not self._restart(at_once=may_drive):
                    return

    def _watch(self) -> str:
        """Wait until the process ends or freezes, and say which."""
        trusted_from = self._updates + PROBATION_UPDATES
        # The clock is read first, or a stall of the daemon between the two would be blamed on the process.
        while (left := MAX_SILENCE_S - (time.monotonic() - self._status[ALIVE])) > 0:
            if (last_words := self._listen(left)) is not None:
                return last_words
            if self._updates >= trusted_from:
                self._failure = None
        return "the pin process is not responding"

    def _restart(self, at_once: bool) -> bool:
        """Only a new process can switch the old one's lines off, so there is one try even while stopping."""
        while at_once or not self._stopping.wait(REOPEN_S):
            at_once = False
            try:
                self._start()
            except Exception as error:
                self._failure = describe(error)
            else:
                return True
        return False
