"""Injects each fault into the real daemon while it drives forward, and tabulates the worst time to a stop.

python -m scripts.benchmarks.faults [--trials N] [FAULT...]

It needs mosquitto and cc. It exits with 1 if a limit is missed. docs/outputs.md describes the consumers.
"""

import argparse
import json
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import edge
from edge.client import Client
from edge.sources.demo import RATE, USER
from edge.sources.scene import Scene
from edge.steering.profile import Profile, save_profile
from scripts.benchmarks import faulty_daemon as camera
from scripts.benchmarks.mosquitto import Broker, wait_for

PROJECT = Path(__file__).parents[2]
CONSUMERS = "edge.client", "serial reader", "switch", "PWM", "watchdog"
WATCHDOG = 0.15  # seconds after the heartbeat's last rising edge, as in docs/wiring.md
FREEZE, OLD, MOST_OLD = 3.0, 0.5, 3
SETTINGS = """
steering = {{ arm = "auto", profile = "{folder}/profile.json" }}
mqtt = {{ url = "{url}" }}
gpio = {{ factory = "mock", forward = 16, heartbeat = 24 }}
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
        self._lines, self._reports = os.pipe()  # what the serial reader and the pins report
        os.set_blocking(self._lines, False)
        for descriptor in (far, near, self._lines, self._reports):
            self.callback(os.close, descriptor)
        subprocess.run(["cc", "-O2", PROJECT / "examples/serial_reader/host.c", "-o", folder / "reader"], check=True)
        reader = self.enter_context(subprocess.Popen([folder / "reader"], stdin=far, stdout=self._reports))
        self.callback(reader.kill)
        self._serial = self._switch = False
        self._beat = -math.inf

        self._duty = pwm_folder(folder / "pwmchip0") / "pwm0/duty_cycle"
        self.settings = folder / "settings.toml"
        self.settings.write_text(SETTINGS.format(folder=folder, url=self.broker.url, port=os.ttyname(near)))
        save_profile(_calibration(), folder / "profile.json")
        self._start()
        self.callback(self._end)

    def _start(self) -> None:
        self.daemon = subprocess.Popen(
            [sys.executable, "-m", camera.__name__, str(self._reports), "--config", self.settings],
            cwd=PROJECT,
            env=os.environ | {"STATE_DIRECTORY": str(self._folder), "OPENBLAS_NUM_THREADS": "1"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self.enter_context((self._folder / "daemon.log").open("a")),
            pass_fds=[self._reports],
        )

    def _end(self) -> None:
        with self.daemon:
            self.daemon.kill()

    def restart(self) -> None:
        self._end()
        self.moving()  # reads its last reports
        self._switch = False  # a new process has new mock pins
        self._start()

    def order(self, order: bytes) -> None:
        assert self.daemon.stdin
        self.daemon.stdin.write(order)

    def moving(self) -> set[str]:
        """The consumers that would drive a motor now. The watchdog sits in series with the switch."""
        now = time.monotonic()
        with suppress(BlockingIOError):
            for line in os.read(self._lines, 1 << 16).decode().splitlines():
                match line.split():
                    case ["GPIO16", level]:
                        self._switch = level == "1"
                    case ["GPIO24", level]:
                        self._beat = now if level == "1" else self._beat
                    case [x, y]:
                        self._serial = (x, y) != ("0", "0")
        steer, pulse = self.client.steer(), self._duty.read_text().split()[:1]
        through_watchdog = self._switch and now - self._beat < WATCHDOG
        states = bool(steer.x or steer.y), self._serial, self._switch, pulse != ["1500000"], through_watchdog
        return {consumer for consumer, state in zip(CONSUMERS, states, strict=True) if state}

    def drive(self) -> None:
        """Rest until armed, then lean until every consumer drives. A busy machine may break off an attempt."""

        def ready() -> bool:
            sample = self.client.latest()
            return not self.moving() and bool(sample and sample.armed)

        for _ in range(10):
            self.order(camera.REST)
            wait_for(ready, "the daemon to arm")
            self.watch(0.25)
            self.order(camera.LEAN)
            self.watch(0.25 + random.random() / RATE * 2)  # so that faults fall anywhere in a heartbeat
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


def pwm_folder(chip: Path, channels: int = 2) -> Path:
    """Plain files laid out as a chip of /sys/class/pwm whose channels are all exported."""
    for channel in range(channels):
        (chip / f"pwm{channel}").mkdir(parents=True)
        for name, value in {"period": 0, "duty_cycle": 0, "enable": 0, "polarity": "normal"}.items():
            (chip / f"pwm{channel}" / name).write_text(f"{value}\n")
    (chip / "npwm").write_text(f"{channels}\n")
    return chip


def _calibration() -> Profile:
    scene, tracker = Scene(), edge.Tracker()
    face = [tracker.update(scene.frame(USER), frame / RATE) for frame in range(RATE)][-1].face
    assert face, "the tracker does not find the drawn user"
    return Profile(camera.VIEW, face.x, face.y, face.size, 0.002, *[camera.REACH] * 4)


class Fault(NamedTuple):
    inject: Callable[[Rig], object]
    mend: Callable[[Rig], object] = lambda rig: None
    stops: tuple[str, ...] = CONSUMERS  # the others go on driving
    limit: float = 0.2


def _signal(number: int) -> Callable[[Rig], None]:
    return lambda rig: rig.daemon.send_signal(number)


def _order(order: bytes) -> Callable[[Rig], None]:
    return lambda rig: rig.order(order)


_OUTSIDE = "edge.client", "serial reader", "watchdog"
FAULTS = {
    "face gone": Fault(_order(camera.GONE), limit=0.1),
    "camera stalled": Fault(_order(camera.STALL)),
    "camera repeating one picture": Fault(_order(camera.REPEAT)),
    "loop hung": Fault(_order(camera.HANG)),
    "exception in the loop": Fault(_order(camera.RAISE), Rig.restart),
    "SIGTERM": Fault(_signal(signal.SIGTERM), Rig.restart),
    "SIGKILL": Fault(_signal(signal.SIGKILL), Rig.restart, _OUTSIDE),
    "SIGSTOP": Fault(_signal(signal.SIGSTOP), _signal(signal.SIGCONT), _OUTSIDE),
    "broker frozen": Fault(lambda rig: rig.broker.freeze(), lambda rig: rig.broker.thaw(), ("edge.client",)),
    "broker killed": Fault(lambda rig: rig.broker.kill(), lambda rig: rig.broker.start(), ("edge.client",)),
}


def trial(rig: Rig, fault: Fault, patience: float = 2.0) -> dict[str, float]:
    """Seconds from the fault to each consumer's stop. The fault is left in place."""
    rig.drive()
    start = time.monotonic()
    fault.inject(rig)
    stops = rig.watch(patience, start, until=fault.stops)
    return rig.watch(0.25, start) | stops if fault.stops != CONSUMERS else stops


def old_samples(rig: Rig, freeze: Callable[[], object]) -> int:
    """How many samples older than `OLD` reach a plain subscriber, when `freeze` freezes the broker and thaws it."""
    subscriber = rig.broker.subscribe("skintrack/+/sample")

    def ages() -> list[float]:
        clock = time.time() - time.monotonic()
        return [each.timestamp + clock - json.loads(each.payload)["time"] for each in subscriber.messages[:]]

    wait_for(lambda: subscriber.messages)
    freeze()
    heard = len(subscriber.messages)
    wait_for(lambda: sum(age < OLD for age in ages()[heard:]) > 5, "fresh samples")
    subscriber.client.disconnect()
    return sum(age > OLD for age in ages())


def _row(rig: Rig, name: str, trials: int) -> tuple[str, bool]:
    fault, times, old = FAULTS[name], [], []

    def once() -> None:
        times.append(trial(rig, fault))
        if name == "broker frozen":
            rig.watch(FREEZE - 0.25)
        fault.mend(rig)

    for _ in range(trials):
        if name == "broker frozen":
            old.append(old_samples(rig, once))
        else:
            once()
    worst = {consumer: max(each.get(consumer, math.inf) for each in times) for consumer in CONSUMERS}
    met = all(worst[consumer] <= fault.limit for consumer in fault.stops) and max(old, default=0) <= MOST_OLD
    unstopped = "drives on" if name.startswith("broker") else "**holds**"
    cells = [unstopped if math.isinf(seconds) else f"{seconds * 1000:.0f}" for seconds in worst.values()]
    if old:
        name += f" for {FREEZE:g} s; then at most {max(old)} samples older than {OLD} s"
    return f"| {name} | {fault.limit * 1000:.0f} | {' | '.join(cells)} |{'' if met else ' MISSED'}", met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"any of: {', '.join(FAULTS)}")
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    if options.trials < 1 or set(options.faults) - set(FAULTS):
        parser.error(f"give at least one trial, and faults from: {', '.join(FAULTS)}")
    print(f"Worst of {options.trials} trials, in milliseconds\n\n| Fault | Limit | {' | '.join(CONSUMERS)} |")
    print("|---" * (len(CONSUMERS) + 2) + "|")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the broker would be left running
    missed = False
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
        for name in options.faults or FAULTS:
            row, met = _row(rig, name, options.trials)
            print(row, flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
