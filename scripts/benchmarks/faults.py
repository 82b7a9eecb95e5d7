"""Injects each fault into the real daemon while it drives forward, and tabulates the worst time to a stop.

python -m scripts.benchmarks.faults [--trials N] [FAULT...]

It needs mosquitto and cc. It exits with 1 if a limit is missed. docs/outputs.md describes the consumers.
"""

import argparse
import json
import math
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.faults import CONSUMERS, FAULTS, Rig, trial
from tests.support.mosquitto import wait_for

FREEZE_S = 3.0  # for which the broker is frozen
OLD_S = 0.5  # the age at which a sample counts as old
MAX_OLD = 3  # old samples that may arrive afterwards: one batch


def old_samples(rig: Rig, freeze: Callable[[], object]) -> int:
    """How many samples older than `OLD_S` reach a plain subscriber, when `freeze` freezes the broker and thaws it."""
    subscriber = rig.broker.subscribe("skintrack/+/sample")

    def ages() -> list[float]:
        clock = time.time() - time.monotonic()
        return [each.timestamp + clock - json.loads(each.payload)["time"] for each in subscriber.messages[:]]

    wait_for(lambda: subscriber.messages)
    freeze()
    heard = len(subscriber.messages)
    wait_for(lambda: sum(age < OLD_S for age in ages()[heard:]) > 5, "fresh samples")
    subscriber.client.disconnect()
    return sum(age > OLD_S for age in ages())


def _row(rig: Rig, name: str, trials: int) -> tuple[str, bool]:
    fault, times, old = FAULTS[name], [], []

    def once() -> None:
        times.append(trial(rig, fault))
        if name == "broker frozen":
            rig.watch(FREEZE_S - 0.25)
        fault.recover(rig)

    for _ in range(trials):
        if name == "broker frozen":
            old.append(old_samples(rig, once))
        else:
            once()
    worst = {consumer: max(each.get(consumer, math.inf) for each in times) for consumer in CONSUMERS}
    met = all(worst[consumer] <= fault.limit for consumer in fault.stops) and max(old, default=0) <= MAX_OLD
    unstopped = "drives on" if name.startswith("broker") else "**holds**"
    cells = [unstopped if math.isinf(seconds) else f"{seconds * 1000:.0f}" for seconds in worst.values()]
    if old:
        name += f" for {FREEZE_S:g} s; then at most {max(old)} samples older than {OLD_S} s"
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
