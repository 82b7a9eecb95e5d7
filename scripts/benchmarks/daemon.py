"""What the whole daemon costs, less its source: armed and steering at 640×480, with MQTT and GPIO (mock pins).

python -m scripts.benchmarks.daemon [--seconds N] [--frames N] [start] [steady] [floor] [growth]

It needs mosquitto. It exits with 1 if a target is missed. A million frames take some minutes.
"""

import argparse
import json
import math
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.daemon.control import ask
from edge.daemon.demo import TURN_REACH, ready_calibration
from edge.sources.scene import Scene
from edge.sources.scene.demo import RATE, USER
from edge.steering.profile_file import save_calibration
from tests.support.mosquitto import Broker, wait_for

SAMPLE_BYTES = 400
SETTINGS = """
steering = {{ arm = "auto" }}
mqtt = {{ url = "{url}" }}
[gpio]
factory = "mock"
left = 5
right = 6
forward = 16
back = 20
valid = 22
armed = 23
heartbeat = 24
led = 25
button = 26
"""


class Figure(NamedTuple):
    name: str
    value: float
    target: float | None = None  # at most


class Rig:
    def __init__(self, folder: Path, broker: Broker) -> None:
        self.folder, self.broker = folder, broker
        (folder / "settings.toml").write_text(SETTINGS.format(url=broker.url))
        save_calibration(ready_calibration(), folder / "calibration.json")
        scene = Scene()
        turns = [0.0] * RATE + [0.8 * math.sin(math.pi * index / RATE) for index in range(RATE)]  # in reaches
        frames = [scene.frame(USER._replace(x=USER.x + 40 * turn, turn=TURN_REACH * turn)) for turn in turns]
        arrays = [np.concatenate(frame.planes, axis=None).reshape(-1, frame.width) for frame in frames]
        np.save(folder / "frames.npy", arrays)
        # An installed package has its bytecode ready. A first run makes it, outside the checkout.
        self._bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        subscriber = broker.subscribe("skintrack/+/sample")
        with self.daemon("paced"):
            wait_for(subscriber.samples, timeout=120)
        subscriber.client.disconnect()

    @contextmanager
    def daemon(self, pace: str) -> Iterator[int]:
        """Gives its process id."""
        command = [sys.executable, "-m", "scripts.benchmarks.ready_daemon", str(self.folder / "frames.npy"), pace]
        environment = os.environ | {"STATE_DIRECTORY": str(self.folder)} | self._bytecode
        command += ["--config", str(self.folder / "settings.toml")]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            command, env=environment, cwd=Path(__file__).parents[2], stdout=quiet, stderr=quiet
        ) as run:
            try:
                yield run.pid
            finally:
                run.terminate()


def start(rig: Rig, options: argparse.Namespace) -> Iterator[Figure]:
    """From before the process exists until a subscriber has the first valid sample."""
    subscriber, times = rig.broker.subscribe("skintrack/+/sample"), []
    for _ in range(7):
        subscriber.messages.clear()
        began = time.monotonic()
        with rig.daemon("paced") as pid:
            arrivals = wait_for(lambda: [m.timestamp for m in subscriber.messages if b'"valid":true' in m.payload])
            times.append((arrivals[0] - began, _cpu_seconds(pid)))
        time.sleep(0.2)  # for its last samples to arrive
    subscriber.client.disconnect()
    valid, work = np.median(times, axis=0)
    yield Figure("Start to first valid sample, median of 7 (s)", valid, 0.4)
    yield Figure("Processor time in that (s)", work)


def steady(rig: Rig, options: argparse.Namespace) -> Iterator[Figure]:
    subscriber = rig.broker.subscribe("skintrack/+/sample")
    with rig.daemon("paced") as pid:
        wait_for(lambda: len(subscriber.messages) > 3 * RATE)
        subscriber.messages.clear()
        began, used, written = time.monotonic(), _cpu_seconds(pid), _bytes_written(pid)
        time.sleep(options.seconds)
        share = (_cpu_seconds(pid) - used) / (time.monotonic() - began)
        messages, written = subscriber.messages[:], _bytes_written(pid) - written
        proportional, alone = _mebibytes(pid, "Pss"), _mebibytes_alone(pid)
    subscriber.client.disconnect()
    samples, offset = [json.loads(message.payload) for message in messages], time.time() - time.monotonic()
    delays = [1000 * (m.timestamp + offset - sample["time"]) for m, sample in zip(messages, samples, strict=True)]
    yield Figure(
        "Samples not armed and valid (%)", 100 * np.mean([not (s["armed"] and s["valid"]) for s in samples]), 0
    )
    yield Figure("Samples off neutral (%)", 100 * np.mean([any(s["steer"].values()) for s in samples]))
    yield Figure("Processor at 30 fps (% of one core)", 100 * share, 1)
    yield Figure("Memory of all its processes, PSS (MiB)", proportional)
    yield Figure("The same, if no other program shared its libraries (MiB)", alone, 80)
    yield Figure("Written to disk (bytes)", written, 0)
    yield Figure("Frame to MQTT subscriber, median (ms)", float(np.median(delays)))
    yield Figure("Frame to MQTT subscriber, p99 (ms)", float(np.percentile(delays, 99)), 1)


def floor(rig: Rig, options: argparse.Namespace) -> Iterator[Figure]:
    """What no daemon can go below on this machine: waking, and one write each to a socket and to a second process."""

    def share(step: Callable[[], object], others: Callable[[], float] = float) -> float:
        began, used = time.monotonic(), time.thread_time() + others()
        while time.monotonic() < began + options.seconds / 2:
            time.sleep(1 / RATE)
            step()
        return 100 * (time.thread_time() + others() - used) / (time.monotonic() - began)

    yield Figure("Only waking 30 times a second (% of one core)", share(lambda: None))
    reader = [sys.executable, "-Sc", "import os\nwhile os.read(0, 4096): pass"]
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            server.accept()[0] as far_end,
            subprocess.Popen(reader, stdin=far_end.fileno()),
            subprocess.Popen(reader, stdin=subprocess.PIPE) as pins,
        ):
            assert pins.stdin
            pipe = pins.stdin.fileno()
            time.sleep(1)  # for both to start
            both = share(lambda: (link.send(bytes(SAMPLE_BYTES)), os.write(pipe, b".")), lambda: _cpu_seconds(pins.pid))
            link.close()
    yield Figure("With the two writes, and the second process (% of one core)", both)


def growth(rig: Rig, options: argparse.Namespace) -> Iterator[Figure]:
    """Flat out. The first twentieth of the frames fills every buffer.

    It counts the daemon's own memory only: the kernel may drop a library's pages at any time, which would hide a leak.
    """

    def allocated_at(frames: int) -> float:
        while not (sample := ask(folder=rig.folder).sample) or sample.seq < frames:
            time.sleep(0.5)
        return _mebibytes(pid, "Anonymous|Swap")

    with rig.daemon("flat-out") as pid:
        wait_for((rig.folder / "control.sock").exists)
        warm = options.frames // 20
        before, after = allocated_at(warm), allocated_at(warm + options.frames)
    yield Figure(f"Growth over {options.frames:,} frames (MiB)", after - before, 0.5)


def _processes(pid: int) -> list[Path]:
    """The /proc folders of the daemon and of its children, such as the one that holds the pins."""
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return [Path(f"/proc/{each}") for each in (pid, *children)]


def _cpu_seconds(pid: int) -> float:
    """Of all its threads and processes, from the scheduler's own count rather than from clock ticks."""
    counts = [path for process in _processes(pid) for path in process.glob("task/*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in counts) / 1e9


def _mappings(pid: int) -> list[str]:
    """The smaps entries of every process, but for that of the source's frames."""
    entries = re.split(r"\n(?=[0-9a-f]+-)", "".join((each / "smaps").read_text() for each in _processes(pid)))
    return [entry for entry in entries if "frames.npy" not in entry]


def _field(entry: str, names: str) -> float:
    return sum(map(int, re.findall(rf"^(?:{names}): +(\d+) kB", entry, re.MULTILINE))) / 1024


def _mebibytes(pid: int, fields: str) -> float:
    return sum(_field(entry, fields) for entry in _mappings(pid))


def _mebibytes_alone(pid: int) -> float:
    """PSS falls with every other program that maps Python or numpy, such as this one. This counts each file whole."""
    files: dict[tuple[str, ...], float] = {}
    for entry in _mappings(pid):
        place = tuple(entry.split()[2:5])  # the offset, device and inode
        files[place] = max(files.get(place, 0), _field(entry, "Rss") - _field(entry, "Anonymous"))
    return sum(files.values()) + _mebibytes(pid, "Anonymous")


def _bytes_written(pid: int) -> int:
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return int(counts["write_bytes"])


def main() -> None:
    parts = {"start": start, "steady": steady, "floor": floor, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all if none is named")
    parser.add_argument("--seconds", type=float, default=60, help="of steady running")
    parser.add_argument("--frames", type=int, default=1_000_000, help="over which growth is measured")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    missed = False
    print("| Measure | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        rig = Rig(Path(folder), broker)
        for part in options.parts or parts:
            for name, value, target in parts[part](rig, options):
                miss = target is not None and bool(value > target)
                missed |= miss
                aim = "" if target is None else f"≤ {target} MISSED" if miss else f"≤ {target}"
                print(f"| {name} | {value:.3g} | {aim} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
