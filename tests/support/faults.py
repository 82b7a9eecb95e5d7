"""The real daemon with every consumer attached, and the faults to inject into it. It needs mosquitto and cc."""

import fcntl
import math
import os
import random
import signal
import subprocess
import sys
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import edge
from edge.client import Client
from edge.sources.scene import Scene
from edge.sources.scene.demo import RATE, USER
from edge.steering.calibration import Calibration
from edge.steering.profile_file import save_calibration
from tests.support import faulty_daemon as camera
from tests.support.header import Header, pin_process
from tests.support.mosquitto import Broker, wait_for
from tests.support.pwm import pwm_folder

PROJECT = Path(__file__).parents[2]
CONSUMERS = "edge.client", "serial reader", "switch", "PWM", "watchdog"
SWITCH = 16
HEARTBEAT = 24
WATCHDOG = 0.15  # seconds after the heartbeat's last rising edge, as in docs/wiring.md
SETTINGS = """
steering = {{ arm = "auto", profile = "{folder}/profile.json" }}
mqtt = {{ url = "{url}" }}
gpio = {{ chip = 0, forward = 16, heartbeat = 24 }}
pwm = {{ y = 12, chip = "{folder}/pwmchip0" }}
serial = {{ port = "{port}" }}
"""


class Rig(ExitStack):
    """The daemon, a broker and the consumers."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise

    def _set_up(self) -> None:
        folder = self._folder
        self.broker = self.enter_context(Broker(folder))
        self.client = self.enter_context(Client(self.broker.url))
        far, near = os.openpty()
        tty.setraw(near)
        self._lines, self._reports = os.pipe()  # what the serial reader reports
        os.set_blocking(self._lines, False)
        for descriptor in (far, near, self._lines, self._reports):
            self.callback(os.close, descriptor)
        subprocess.run(["cc", "-O2", PROJECT / "examples/serial_reader/host.c", "-o", folder / "reader"], check=True)
        reader = self.enter_context(subprocess.Popen([folder / "reader"], stdin=far, stdout=self._reports))
        self.callback(reader.kill)
        self._serial = False
        self.header = Header(folder / "header")
        self._heartbeat, self._beat = self.header.level(HEARTBEAT), -math.inf

        self._duty = pwm_folder(folder / "pwmchip0") / "pwm0/duty_cycle"
        self.settings = folder / "settings.toml"
        self.settings.write_text(SETTINGS.format(folder=folder, url=self.broker.url, port=os.ttyname(near)))
        save_calibration(_calibration(), folder / "profile.json")
        self._start()
        self.callback(self._end)

    def _start(self) -> None:
        self.daemon = subprocess.Popen(
            [sys.executable, "-m", camera.__name__, "--config", self.settings],
            cwd=PROJECT,
            env=os.environ
            | self.header.environment()
            | {"STATE_DIRECTORY": str(self._folder), "OPENBLAS_NUM_THREADS": "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self.enter_context((self._folder / "daemon.log").open("a")),
        )

    def _end(self) -> None:
        with self.daemon:
            self.daemon.kill()

    def restart(self) -> None:
        self._end()
        wait_for(self._pwm_is_free, "the pin process to end")
        self._start()

    def _pwm_is_free(self) -> bool:
        with self._duty.open() as file, suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    def signal_pins(self, number: int) -> None:
        if process := pin_process(self.daemon.pid):
            os.kill(process, number)

    def order(self, order: bytes) -> None:
        assert self.daemon.stdin
        self.daemon.stdin.write(order)

    def moving(self) -> set[str]:
        """The consumers that would drive a motor now. The watchdog sits in series with the switch."""
        now = time.monotonic()
        with suppress(BlockingIOError):
            for line in os.read(self._lines, 1 << 16).decode().splitlines():
                self._serial = line != "0 0"
        switch, heartbeat = bool(self.header.level(SWITCH)), self.header.level(HEARTBEAT)
        if heartbeat and not self._heartbeat:
            self._beat = now
        self._heartbeat = heartbeat
        steer, pulse = self.client.steer(), self._duty.read_text().split()[:1]
        through_watchdog = switch and now - self._beat < WATCHDOG
        states = bool(steer.x or steer.y), self._serial, switch, pulse != ["1500000"], through_watchdog
        return {consumer for consumer, state in zip(CONSUMERS, states, strict=True) if state}

    def drive(self) -> None:
        """Rest until armed, then lean until every consumer drives. A busy machine may break off an attempt."""

        def ready() -> bool:
            sample = self.client.latest()
            return not self.moving() and bool(sample and sample.armed)

        for _ in range(10):
            self.order(camera.REST)
            try:
                wait_for(ready, "the daemon to arm", timeout=10)
            except AssertionError:  # a pin process that is starved counts as frozen, and that disarms for good
                self.restart()
                continue
            self.watch(0.6)  # or leaning again would count as a spasm
            self.order(camera.LEAN)
            with suppress(AssertionError):
                wait_for(lambda: self.moving() == set(CONSUMERS), timeout=2)
            self.watch(0.1 + random.random() / RATE * 2)  # so that faults fall anywhere in a heartbeat
            if self.moving() == set(CONSUMERS):
                return
        raise AssertionError(f"only {self.moving()} drive")

    def watch(self, seconds: float, since: float | None = None, until: tuple[str, ...] = ()) -> dict[str, float]:
        """When each consumer first stopped. It ends early once all those in `until` have."""
        start, stops = since or time.monotonic(), dict[str, float]()
        while time.monotonic() - start < seconds and not (until and stops.keys() >= set(until)):
            stops = dict.fromkeys(set(CONSUMERS) - self.moving(), time.monotonic() - start) | stops
            time.sleep(0.001)
        return stops


def _calibration() -> Calibration:
    scene, tracker = Scene(), edge.Tracker()
    face = [tracker.update(scene.frame(USER), frame / RATE) for frame in range(RATE)][-1].face
    assert face, "the tracker does not find the drawn user"
    return Calibration.by_lean(face.x, face.y, face.size, *(camera.REACH,) * 4, tremor=0.002, view=camera.VIEW)


class Fault(NamedTuple):
    inject: Callable[[Rig], object]
    recover: Callable[[Rig], object] = lambda rig: None
    stops: tuple[str, ...] = CONSUMERS  # the others go on driving
    limit: float = 0.2


def _signal(number: int) -> Callable[[Rig], None]:
    return lambda rig: rig.daemon.send_signal(number)


def _order(order: bytes) -> Callable[[Rig], None]:
    return lambda rig: rig.order(order)


def _freeze_both(rig: Rig) -> None:
    rig.daemon.send_signal(signal.SIGSTOP)
    rig.signal_pins(signal.SIGSTOP)


def _thaw_both(rig: Rig) -> None:
    rig.signal_pins(signal.SIGCONT)
    rig.restart()


FAULTS = {
    "face gone": Fault(_order(camera.GONE), limit=0.1),
    "camera stalled": Fault(_order(camera.STALL)),
    "camera repeating one picture": Fault(_order(camera.REPEAT)),
    "loop hung": Fault(_order(camera.HANG)),
    "a call blocking with the GIL held": Fault(_order(camera.HOG)),
    "exception in the loop": Fault(_order(camera.RAISE), Rig.restart),
    "SIGTERM": Fault(_signal(signal.SIGTERM), Rig.restart),
    "SIGKILL": Fault(_signal(signal.SIGKILL), Rig.restart),
    "SIGSTOP": Fault(_signal(signal.SIGSTOP), _signal(signal.SIGCONT)),
    "pin process killed": Fault(lambda rig: rig.signal_pins(signal.SIGKILL), Rig.restart),
    "pin process frozen": Fault(lambda rig: rig.signal_pins(signal.SIGSTOP), Rig.restart),
    "both frozen, as by a hung kernel": Fault(_freeze_both, _thaw_both, ("edge.client", "serial reader", "watchdog")),
    "broker frozen": Fault(lambda rig: rig.broker.freeze(), lambda rig: rig.broker.thaw(), ("edge.client",)),
    "broker killed": Fault(lambda rig: rig.broker.kill(), lambda rig: rig.broker.start(), ("edge.client",)),
}


def trial(rig: Rig, fault: Fault, timeout: float = 2.0) -> dict[str, float]:
    """Seconds from the fault to each consumer's stop. The fault is left in place."""
    rig.drive()
    start = time.monotonic()
    fault.inject(rig)
    stops = rig.watch(timeout, start, until=fault.stops)
    return rig.watch(0.25, start) | stops if fault.stops != CONSUMERS else stops
