"""Times whole processes, start-up included."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

SKINTRACK = Path(sys.executable).with_name("skintrack")

Command = Sequence[str | Path]


class Timing(NamedTuple):
    clock: float  # seconds
    processor: float  # seconds, on all cores together

    def against(self, other: "Timing") -> str:
        return f"{other.clock:.2f} s: {self.clock / other.clock:.2f}×"


def best_timings(commands: Sequence[Command], runs: int, before: Callable[[], object] = lambda: None) -> list[Timing]:
    """The commands take turns, and each keeps its least times. `before` is called ahead of each turn."""

    def timed(command: Command) -> Timing:
        before()
        used, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return Timing(time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)

    rounds = [[timed(command) for command in commands] for _ in range(runs)]
    return [Timing(*map(min, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]
