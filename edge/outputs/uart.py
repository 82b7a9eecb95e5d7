"""The serial output. It has a thread of its own, since a USB adapter can block any call."""

import errno
import os
import threading
import time
from contextlib import suppress

import serial

from edge.errors import UnavailableError
from edge.outputs.base import CLOSE_TIMEOUT_S, REOPEN_S, Output, OutputUpdate, Wakeup, describe
from edge.outputs.pin_process import LEASE_S
from edge.outputs.serial_frames import FRAME_BYTES, drive_frame, face_frame, stop_frame
from edge.outputs.values import NeutralGate
from edge.sample import Steer
from edge.settings.outputs import SerialSettings

MAX_QUEUED_BYTES = 4 * FRAME_BYTES  # two samples; a port that holds more has stalled
MAX_FILLER_FRAMES = 8192  # more than a pseudo-terminal holds
MAX_BUSY_S = LEASE_S  # in one call, before the port counts as stuck
BITS_PER_BYTE = 10  # with the start and stop bits
STALLED = "the reader is not taking the frames"


class Port:
    """An open port. Any call may block or raise."""

    def __init__(self, settings: SerialSettings) -> None:
        try:
            self._port = serial.Serial(settings.device(), settings.baud, exclusive=True)
        except (OSError, ValueError) as error:
            raise UnavailableError(f"cannot use the serial port {settings.device()}: {_cause(error)}") from error
        self.stalled = self._topped_up = False
        self._byte_s = BITS_PER_BYTE / settings.baud
        self._idle_from = 0.0
        self._seq = 0

    def write(self, update: OutputUpdate, steer: Steer) -> None:
        self._seq = update.sample.seq
        frames = drive_frame(update.sample, steer, update.fresh)
        # A slow line gets the face less often, so that it never holds a drive frame back.
        if update.sent - self._idle_from > self._byte_s * FRAME_BYTES / 2:
            frames += face_frame(update.sample)
        self._idle_from = max(self._idle_from, update.sent) + self._byte_s * len(frames)
        self._send(frames)

    def rest(self) -> None:
        self._send(stop_frame(self._seq))

    def close(self) -> None:
        with suppress(Exception), self._port:  # it may have been unplugged
            if self.stalled:
                self._port.reset_output_buffer()  # or closing would wait for it to drain
            self._offer(stop_frame(self._seq))

    def _send(self, frames: bytes) -> None:
        if not self.stalled:
            if not self._offer(frames):
                # Old positions must not arrive when the line clears. Stops take their place: an emptied port would
                # accept frames again, and so look healthy with nobody reading.
                self.stalled, self._topped_up = True, False
                self._port.reset_output_buffer()
                self._fill()
        elif self._offer(stop_frame(self._seq)):
            if self._topped_up:
                self.stalled = False
            else:  # the kernel frees a little room of its own accord after a flush, so the first proves nothing
                self._topped_up = True
                self._fill()

    def _fill(self) -> None:
        for _ in range(MAX_FILLER_FRAMES):
            if not self._offer(stop_frame(self._seq)):
                return

    def _offer(self, frames: bytes) -> bool:
        try:
            return self._port.out_waiting <= MAX_QUEUED_BYTES and os.write(self._port.fileno(), frames) == len(frames)
        except BlockingIOError:
            return False


class Uart(Output):
    """Sends the newest sample, and reopens the port after a failure. Safe state: one stop frame, then silence."""

    def __init__(self, settings: SerialSettings) -> None:
        self._settings = settings
        self._port = Port(settings)
        self._gate = NeutralGate()
        self._update: OutputUpdate | None = None
        self._wakeup = Wakeup()
        self._stopping = threading.Event()
        self._failure: str | None = None
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, name="Uart", daemon=True)
        self._thread.start()

    def send(self, update: OutputUpdate) -> None:
        self._update = update
        self._wakeup.notify()

    def fault(self) -> str | None:
        since = self._busy_since
        return "it is not responding" if since is not None and time.monotonic() - since > MAX_BUSY_S else self._failure

    def stop(self) -> None:
        self._stopping.set()
        self._wakeup.notify()

    def close(self) -> None:
        self._thread.join(CLOSE_TIMEOUT_S)

    def _run(self) -> None:
        while True:
            try:
                self._serve()
            except Exception as error:
                self._failure = describe(error)
            self._port.close()
            self._busy_since = None
            if not self._reopen():
                return

    def _reopen(self) -> bool:
        """False once told to stop."""
        while not self._stopping.wait(REOPEN_S):
            try:
                self._port = Port(self._settings)
            except Exception as error:
                self._failure = describe(error)
            else:
                return True
        return False

    def _serve(self) -> None:
        troubled_at = time.monotonic()
        written: OutputUpdate | None = None  # None while the port rests
        while True:
            stopping = self._stopping.is_set()  # read first, so that the last update is still written
            update = self._update
            self._busy_since = now = time.monotonic()
            if written and written.sent + LEASE_S <= now:
                self._port.rest()
                self._gate.interrupt()
                written = None
            if update and update is not written and now < update.sent + LEASE_S:
                if self._failure:
                    self._gate.interrupt()
                self._port.write(update, self._gate.steer(update))
                written = update
                if self._port.stalled:
                    self._failure, troubled_at = STALLED, now
                elif now - troubled_at > REOPEN_S:  # a port has to work for a while before its fault clears
                    self._failure = None
            self._busy_since = None
            if stopping:
                return
            self._wakeup.wait(max(0.0, written.sent + LEASE_S - time.monotonic()) if written else None)


def _cause(error: OSError | ValueError) -> str:
    if isinstance(error, ValueError):
        return "it cannot run at that baud rate"
    if error.errno == errno.EWOULDBLOCK:
        return "another program is using it"
    return os.strerror(error.errno) if error.errno else "it is not a serial port"
