"""Held, wrong, error and turn on labelled clips, as they are and also smaller, mirrored and at other frame rates.

    python -m scripts.benchmarks.accuracy CLIP...

Clips are pooled by folder, and those named scenario-tone-n also by scenario and by tone.
"""

import argparse
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import edge
from edge.frame import Pixels
from edge.settings.tracking import TrackingSettings
from edge.sources.video import Clip
from scripts.benchmarks.labelled import Point, Truth, is_wrong, pictures, read_truth, size_of
from scripts.benchmarks.mediapipe_peer import MediaPipe

GRACE = 15  # frames allowed for finding a face that has come into view
VARIANTS = "plain", "small", "mirrored", "half-rate", "double-rate"
BLOCK = 50  # frames that go to MediaPipe at once

Frames = Iterator[tuple[edge.Frame | Pixels, float]]


class Score(NamedTuple):
    frames: int
    due: int
    held: int
    wrong: int
    errors: list[float]
    turns: list[float]


def varied(clip: Path, variant: str) -> tuple[Frames, list[Truth]]:
    width, height = size = size_of(clip)
    if variant == "small":
        size = 320, 2 * round(160 * height / width)
        return pictures(clip, size), read_truth(clip, size)
    truth = read_truth(clip, size)
    if variant == "mirrored":
        frames = ((frame.turned(0, mirror=True), second) for frame, second in Clip(clip))
        return frames, [row._replace(x=width - 1 - row.x, yaw=-row.yaw) for row in truth]
    if variant == "double-rate":  # each frame twice
        twice = ((frame, second + late) for frame, second in Clip(clip) for late in (0, 1 / 55))
        return twice, [row for row in truth for _ in range(2)]
    step = 2 if variant == "half-rate" else 1
    return itertools.islice(Clip(clip), 0, None, step), truth[::step]


def tracked(frames: Frames, settings: TrackingSettings) -> Iterator[Point]:
    tracker = edge.Tracker(settings)
    for frame, second in frames:
        face = tracker.update(frame, second).face
        yield tuple(part for part in (face.x, face.y, face.yaw, face.pitch) if part is not None) if face else None


def meshed(clip: Path, peer: MediaPipe) -> Iterator[Point]:
    peer.new_clip()
    frames = (rgb for rgb, _ in pictures(clip, size_of(clip)))
    while block := list(itertools.islice(frames, BLOCK)):
        yield from (point for _, point in peer.run(block))


def spread(misses: list[complex]) -> list[float]:
    """Calibration removes a constant offset, so only what varies is an error. An unknown part counts as none."""
    parts = np.array([(miss.real, miss.imag) for miss in misses if not math.isnan(miss.real)]).reshape(-1, 2)
    parts = np.nan_to_num(parts)
    return np.hypot(*(parts - np.median(parts, axis=0)).T).tolist() if len(parts) else []


def score(points: Iterator[Point], truth: list[Truth]) -> Score:
    misses, turns = [], []
    in_view = due = held = wrong = 0
    for point, row in zip(points, truth, strict=True):
        off = is_wrong(point, row)
        in_view = in_view + 1 if row.expect == "face" else 0
        due, wrong = due + (in_view > GRACE), wrong + off
        if point and in_view and not off:
            held += in_view > GRACE
            misses.append(complex(point[0] - row.x, point[1] - row.y) / row.width)
            if len(point) > 2:
                turns.append(complex(point[2] - row.yaw, point[3] - row.pitch))
    return Score(len(truth), due, held, wrong, spread(misses), spread(turns))


def print_row(name: str, scores: list[Score]) -> None:
    frames, due, held, wrong = (sum(column) for column in zip(*(score[:4] for score in scores), strict=True))
    errors, turns = [100 * error for score in scores for error in score.errors], [t for s in scores for t in s.turns]
    held_share = f"{100 * held / due:.2f}" if due else "-"
    error, turn = (f"{np.percentile(values, 95):.2f}" if values else "-" for values in (errors, turns))
    print(f"{name:32}{frames:8}{held_share:>9}{wrong:14}{error:>13}{turn:>12}", flush=True)


def print_table(title: str, scores: dict[Path, Score], each: bool) -> None:
    pools = defaultdict(list)
    for clip, result in scores.items():
        *parts, number = clip.stem.split("-")
        names = [*(parts if number.isdigit() else ()), *([clip.stem] if each else ())]
        for name in (clip.parent.name, *(f"{clip.parent.name}/{name}" for name in names)):
            pools[name].append(result)
    print(f"\n{title:32}  frames   held %  wrong frames  error p95 %  turn p95 °")
    for name in sorted(pools):
        print_row(name, pools[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="all of them unless given")
    parser.add_argument("--follow", choices=("face", "blob"), default="face")
    parser.add_argument("--each", action="store_true", help="add a row for each clip")
    parser.add_argument(
        "--mediapipe", metavar="PYTHON", help="add Face Mesh, from the environment that scripts/bench made"
    )
    args = parser.parse_args()
    settings = TrackingSettings(follow=args.follow)
    for variant in args.variant or VARIANTS:
        scores = {}
        for clip in args.clips:
            frames, truth = varied(clip, variant)
            scores[clip] = score(tracked(frames, settings), truth)
        print_table(variant, scores, args.each)
    if args.mediapipe:
        with MediaPipe(args.mediapipe, "Face Mesh") as peer:
            scores = {clip: score(meshed(clip, peer), read_truth(clip, size_of(clip))) for clip in args.clips}
        print_table(peer.name, scores, args.each)


if __name__ == "__main__":
    main()
