"""A video stream from a pipe. It may be live, or a file that is being copied in, and it may stall at any byte."""

import math
import os
import select
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing

from edge.errors import InputError
from edge.paths import typed_path
from edge.sources.base import DEADLINE_S, Capture, Source
from edge.sources.video import Clip

READ_AHEAD = 32 << 20  # bytes; a writer that keeps this much waiting is copying a file
LIVE_AFTER_S = 0.1  # seconds of waiting for the writer, after which what it sends is taken to be the present
STALL_TIMEOUT_S = 2.0  # seconds without a frame before the status says why
MAX_WAITING = 3  # frames that a busy loop may find waiting; older ones are dropped


class PipeSource(Source):
    """Plays a file at its own pace, and keeps up with a live stream. Iterating raises what `Clip` raises.

    Parameters:
        name: "-" for standard input, or the path of a named pipe.
    """

    def __init__(self, name: str) -> None:
        self._pipe = _Pipe(name)
        self.view = f"stream from {self._pipe.name}"
        self._waiting: deque[Capture] = deque(maxlen=MAX_WAITING)
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self._decoder = threading.Thread(target=self._decode, name="pipe", daemon=True)

    def __iter__(self) -> Iterator[Capture]:
        self._decoder.start()
        last_frame = time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._ended, DEADLINE_S)
                if self._ended and not self._waiting:
                    break
                capture = self._waiting.popleft() if self._waiting else Capture(None, time.monotonic())
            if capture.frame:
                self.fault, last_frame = None, capture.timestamp
            elif capture.timestamp - last_frame > STALL_TIMEOUT_S:
                self.fault = f"no frames come from {self._pipe.name}: see to the program that writes them"
            yield capture
        if self._error:
            raise self._error

    def close(self) -> None:
        self._pipe.abandoned = True
        if self._decoder.is_alive():
            self._decoder.join()
        os.close(self._pipe.descriptor)

    def _decode(self) -> None:
        """FFmpeg blocks in the middle of a frame, so it runs on a thread of its own."""
        pipe, due, previous = self._pipe, -math.inf, 0.0
        try:
            with closing(Clip(pipe.name, pipe)) as clip:
                for frame, seconds in clip:
                    interval, previous = seconds - previous, seconds
                    # A frame that had to be waited for is live, whatever rate the stream claims.
                    due = max(due + (0 if pipe.take_waited() > interval / 4 else interval), time.monotonic())
                    pipe.read_ahead(due)
                    if pipe.abandoned:
                        break
                    if pipe.behind:
                        due = -math.inf
                        continue
                    with self._changed:
                        self._waiting.append(Capture(frame, time.monotonic()))
                        self._changed.notify()
        except Exception as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()


class _Pipe:
    """Reads ahead of the decoder, to learn whether the writer is live.

    Whoever copies a file never makes its reader wait. A live writer does, so whatever lies before the bytes that were
    waited for is a backlog. Played at its own pace, that backlog would delay every later frame for good.
    """

    def __init__(self, name: str) -> None:
        self.name = "standard input" if name == "-" else name
        try:  # opening a named pipe would otherwise wait for its writer
            self.descriptor = os.dup(0) if name == "-" else os.open(typed_path(name), os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None
        self.abandoned = False
        self._bytes = bytearray()
        #: Whether bytes have come that make all that the decoder holds old.
        self.behind = False
        self._backlog = 0  # how many bytes lie before those
        self._idle = 0.0  # seconds spent waiting for the writer
        self._waited = 0.0  # the same, by the decoder
        self._ended = False

    def take_waited(self) -> float:
        """Seconds that the decoder has had to wait since this was last asked."""
        waited, self._waited = self._waited, 0.0
        return waited

    def read(self, size: int) -> bytes:
        """For FFmpeg. It blocks until there are bytes, or gives none at the end."""
        self._fill(0)
        while not (self._bytes or self._ended or self.abandoned):
            began = time.monotonic()
            self._fill(DEADLINE_S)
            self._waited += time.monotonic() - began
            self._idle = 0.0
        # FFmpeg asks for more only when it has used all that it has, so the backlog's end is not read across.
        self.behind, size = self._backlog > 0, min(size, self._backlog or size)
        piece = b"" if self.abandoned else bytes(self._bytes[:size])
        del self._bytes[:size]
        self._backlog = max(0, self._backlog - size)
        return piece

    def read_ahead(self, until: float) -> None:
        """Spend the time until a frame is due, unless it turns out to be old."""
        while (left := until - time.monotonic()) > 0 and not (self.behind or self.abandoned):
            if self._ended or len(self._bytes) >= READ_AHEAD:
                self._idle = 0.0
                time.sleep(min(left, DEADLINE_S))
            else:
                self._fill(min(left, DEADLINE_S))

    def _fill(self, timeout: float) -> None:
        if self._ended or len(self._bytes) >= READ_AHEAD:
            return
        if not select.select([self.descriptor], [], [], 0)[0]:
            began = time.monotonic()
            ready = select.select([self.descriptor], [], [], timeout)[0]
            self._idle += time.monotonic() - began
            if not ready:
                return
        piece = os.read(self.descriptor, 1 << 16)
        if piece and self._idle >= LIVE_AFTER_S:
            self._idle, self._backlog, self.behind = 0.0, len(self._bytes), True
        self._bytes += piece
        self._ended = not piece
