"""Tells people how the daemon is: log lines on change, systemd's status, and a live line on a terminal."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from edge.daemon.notify import notify_status
from edge.daemon.status import Status

BURST_LINES = 20  # on one topic, before its rate is limited to spare the SD card
LIMITED_INTERVAL_S = 30.0  # between that topic's lines from then on
INTERVAL_S = 1.0  # between looks at the status
LIVE_INTERVAL_S = 0.2  # the same, with a status line on a terminal
_CLEAR = "\r\x1b[K"


def summary(status: Status) -> str:
    """The state in a few words, with nothing that changes from frame to frame."""
    troubles = [f"{name}: {fault}" for name, fault in status.outputs.items() if fault]
    return "; ".join([f"{_tracking(status)}, {status.steering.mode}", *troubles])


def status_line(status: Status) -> str:
    parts = [summary(status)]
    if (sample := status.sample) and (face := sample.face):
        parts.append(f"face {face.x:4.0f} {face.y:4.0f}  steer {sample.steer.x:+.2f} {sample.steer.y:+.2f}")
    parts.append(f"{status.fps:.0f} fps  {status.latency_ms:.1f} ms")
    if status.recording and not status.recording.ended:
        parts.append("recording")
    progress = status.steering.progress
    return "  ".join([*parts, progress.prompt if progress else status.steering.advice])


def _tracking(status: Status) -> str:
    if not (sample := status.sample):
        return "starting"
    return sample.state if sample.valid else f"{sample.state} ({status.fault or sample.reason})"


def _topics(status: Status) -> Iterator[tuple[str, str]]:
    steering = status.steering
    if not status.sample:
        return
    yield "tracking", _tracking(status)
    yield "steering", f"{steering.mode}. {steering.advice}" if steering.mode == "uncalibrated" else steering.mode
    yield "profile", status.profiles.active
    if status.stops and not (stop := status.stops[0]).earlier:
        when = time.strftime("%H:%M:%S", time.localtime(stop.time))
        yield "stop", f"{'interrupted' if stop.mode == 'driving' else stop.mode} at {when}: {stop.reason}"
    if steering.progress or steering.outcome:
        yield "calibration", steering.outcome.message if steering.outcome else "begun"
    for name, fault in status.outputs.items():
        yield name, fault or "working"
    if recording := status.recording:
        yield "recording", f"{recording.path} ({recording.ended or 'begun'})"


class LogFilter:
    """Picks the lines to log. Each topic has its own limit, so a flickering lock cannot hide a failed output."""

    def __init__(self) -> None:
        self._logged: dict[str, str] = {}
        self._spent_until: dict[str, float] = {}

    def lines(self, status: Status, now: float) -> Iterator[str]:
        for topic, text in _topics(status):
            spent = max(self._spent_until.get(topic, now), now) + LIMITED_INTERVAL_S
            if text != self._logged.get(topic) and spent - now <= BURST_LINES * LIMITED_INTERVAL_S:
                self._logged[topic], self._spent_until[topic] = text, spent
                if spent - now > (BURST_LINES - 1) * LIMITED_INTERVAL_S:
                    text += f" (changing often: logged at most every {LIMITED_INTERVAL_S:.0f} s)"
                yield f"{topic}: {text}"


class StatusLog:
    """Looks at the status from a thread of its own, so a blocked terminal or journal never holds up the loop.

    Parameters:
        live: whether to keep a status line on standard error.
    """

    def __init__(self, status: Callable[[], Status], live: bool) -> None:
        self._status, self._live = status, live
        self._filter, self._summary = LogFilter(), ""
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(1)

    def _run(self) -> None:
        while not self._closing.wait(LIVE_INTERVAL_S if self._live else INTERVAL_S):
            self._report(self._live)
        self._report(False)

    def _report(self, live: bool) -> None:
        status = self._status()
        if (words := summary(status)) != self._summary:
            self._summary = words
            notify_status(words)
        lines = [_printable(line) + "\n" for line in self._filter.lines(status, time.monotonic())]
        with suppress(OSError):  # the terminal has gone
            if live:
                width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                lines.append(_printable(status_line(status))[: width - 1])
            if self._live:
                lines.insert(0, _CLEAR)
            if text := "".join(lines):
                # Not through sys.stderr, whose lock a blocked thread would still hold when Python exits.
                os.write(sys.stderr.fileno(), text.encode())


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
