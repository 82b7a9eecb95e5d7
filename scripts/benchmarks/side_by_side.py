"""Times skintrack and its peers on the same frames, on one core, taking turns a second of video at a time."""

import argparse
import itertools
import math
import os
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from edge.frame import Pixels
from scripts.benchmarks.contenders import (
    CAMSHIFT,
    CHROMA_CHAIN,
    COPY,
    OURS_BLOB,
    OURS_RGB,
    OURS_YUV,
    USUAL_CHAIN,
    Step,
    forms,
)
from scripts.benchmarks.labelled import Point, Truth, is_wrong, pictures, read_truth
from scripts.benchmarks.mediapipe_peer import SOLUTIONS, MediaPipe

SIZES = "320x240", "640x480", "1920x1080"
BLOCK = 30
TAKES = 3  # skintrack and OpenCV see each frame this often, and the least time counts: the rest is the machine's noise
CONTENDERS = OURS_YUV, OURS_RGB, OURS_BLOB, CHROMA_CHAIN, USUAL_CHAIN, CAMSHIFT, COPY

Result = tuple[float, Point]


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    slowest: float = 0.0  # in the first take alone


def timed(step: Step, frame: Pixels, second: float) -> Result:
    start = time.perf_counter()
    point = step(frame, second)
    return time.perf_counter() - start, point


def race(
    clip: Path | None, size: tuple[int, int], truth: list[Truth], peers: list[MediaPipe], tallies: dict[str, Tally]
) -> None:
    first = truth[0][:3] if truth and truth[0].expect != "none" else (size[0] / 2, size[1] / 2, size[0] / 4)
    steps = {contender: [contender.start(first) for _ in range(TAKES)] for contender in CONTENDERS}
    for peer in peers:
        peer.new_clip()
    source = pictures(clip, size)
    while block := [(forms(rgb), second) for rgb, second in itertools.islice(source, BLOCK)]:
        takes = defaultdict(list)
        for take, contender in itertools.product(range(TAKES), CONTENDERS):
            step = steps[contender][take]
            takes[contender.name].append([timed(step, frame[contender.takes], second) for frame, second in block])
        for peer in peers:
            takes[peer.name].append(peer.run([frame["rgb"] for frame, _ in block]))
        for name, runs in takes.items():
            for results in zip(*runs, strict=True):
                tallies[name].seconds.append(min(seconds for seconds, _ in results))
                tallies[name].points.append(results[0][1])
                tallies[name].slowest = max(tallies[name].slowest, results[0][0])


def report(size: tuple[int, int], tallies: dict[str, Tally], truth: list[Truth]) -> dict[str, tuple[float, float]]:
    """Print a table. Returns each contender's mean microseconds and percentage of wrong frames."""
    locked = np.array([point is not None for point in tallies[OURS_YUV.name].points])
    micros = {name: 1e6 * np.array(tally.seconds) for name, tally in tallies.items()}
    print(f"\n{size[0]}×{size[1]}: {len(locked)} frames, {locked.sum()} of them locked. Microseconds a frame.")
    print(f"{'':26}" + "".join(f"{title:>9}" for title in ("locked", "others", "all", "÷ ours", "slowest", "wrong %")))
    summary = {}
    for name, times in micros.items():
        points, mean = tallies[name].points, float(times.mean())
        wrong = 100 * sum(map(is_wrong, points, truth)) / len(points) if len(truth) == len(points) else math.nan
        held, others = (times[part].mean() if part.any() else math.nan for part in (locked, ~locked))
        print(f"{name:26}{held:9.0f}{others:9.0f}{mean:9.0f}{mean / micros[OURS_YUV.name].mean():9.2f}", end="")
        print(f"{1e6 * tallies[name].slowest:9.0f}{wrong:9.2f}", flush=True)
        summary[name] = mean, wrong
    return summary


def draw_chart(summary: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="microseconds a 640×480 frame, mean of all frames", ylabel="wrong frames, %")
    for name, point in summary.items():
        if name not in (COPY.name, OURS_RGB.name, OURS_BLOB.name, "MediaPipe Hands"):
            axes.plot(*point, "o", color="tab:blue" if name == OURS_YUV.name else "tab:gray", markersize=9)
            axes.annotate(
                name.removesuffix(", YUV420").removeprefix("MediaPipe "),
                point,
                (0, 9),
                textcoords="offset points",
                ha="center",
            )
    axes.margins(0.25)
    axes.set_xticks(ticks := [20, 50, 100, 200, 500, 1000, 2000, 5000], map(str, ticks))
    axes.minorticks_off()
    axes.set_ylim(bottom=-3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path, help="the demo scene if there are none")
    parser.add_argument("--size", action="append", choices=SIZES, help="all three unless given")
    parser.add_argument(
        "--chart", type=Path, help="draw cost against wrong frames at 640×480; needs the clips' CSV files"
    )
    parser.add_argument("--peer", action="append", choices=SOLUTIONS, help="all of MediaPipe's unless given")
    parser.add_argument("--mediapipe", required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    with ExitStack() as stack:
        peers = [stack.enter_context(MediaPipe(args.mediapipe, name)) for name in args.peer or SOLUTIONS]
        for name in args.size or SIZES:
            width, height = map(int, name.split("x"))
            tallies: dict[str, Tally] = defaultdict(Tally)
            truths = {clip: read_truth(clip, (width, height)) if clip else [] for clip in args.clips or [None]}
            for clip, truth in truths.items():
                race(clip, (width, height), truth, peers, tallies)
            summary = report((width, height), tallies, [row for truth in truths.values() for row in truth])
            if args.chart and width == 640:
                draw_chart(summary, args.chart)


if __name__ == "__main__":
    main()
