"""Held, wrong and error on labelled clips, as they are and also smaller, mirrored and at half the frame rate.

    python -m scripts.benchmarks.accuracy CLIP...

Clips are pooled by folder, and those named scenario-tone-n also by scenario and by tone.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import edge
from edge.frame import Pixels
from edge.settings.tracking import TrackingSettings
from edge.sources.video import Clip
from scripts.benchmarks.labelled import Truth, is_wrong, pictures, read_truth, size_of

GRACE = 15  # frames allowed for finding a face that has come into view
VARIANTS = "plain", "small", "mirrored", "half-rate"


class Score(NamedTuple):
    frames: int
    due: int
    held: int
    wrong: int
    errors: list[float]


def varied(clip: Path, variant: str) -> tuple[Iterator[tuple[edge.Frame | Pixels, float]], list[Truth]]:
    width, height = size = size_of(clip)
    if variant == "small":
        size = 320, 2 * round(160 * height / width)
        return pictures(clip, size), read_truth(clip, size)
    truth = read_truth(clip, size)
    if variant == "mirrored":
        frames = ((frame.turned(0, mirror=True), second) for frame, second in Clip(clip))
        return frames, [row._replace(x=width - 1 - row.x) for row in truth]
    step = 2 if variant == "half-rate" else 1
    return itertools.islice(Clip(clip), 0, None, step), truth[::step]


def score(clip: Path, variant: str, settings: TrackingSettings) -> Score:
    frames, truth = varied(clip, variant)
    tracker, misses = edge.Tracker(settings), []
    in_view = due = held = wrong = 0
    for (frame, second), row in zip(frames, truth, strict=True):
        face = tracker.update(frame, second).face
        off = is_wrong((face.x, face.y) if face else None, row)
        in_view = in_view + 1 if row.expect == "face" else 0
        due, wrong = due + (in_view > GRACE), wrong + off
        if face and in_view and not off:
            held += in_view > GRACE
            misses.append(((face.x - row.x) / row.width, (face.y - row.y) / row.width))
    # Calibration removes a constant offset, so only what varies is an error.
    errors = np.hypot(*(misses - np.median(misses, axis=0)).T).tolist() if misses else []
    return Score(len(truth), due, held, wrong, errors)


def print_row(name: str, scores: list[Score]) -> None:
    frames, due, held, wrong = (sum(column) for column in zip(*(score[:4] for score in scores), strict=True))
    errors = [error for score in scores for error in score.errors]
    held_share = f"{100 * held / due:.2f}" if due else "-"
    error = f"{100 * np.percentile(errors, 95):.2f}" if errors else "-"
    print(f"{name:32}{frames:8}{held_share:>9}{wrong:14}{error:>13}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--variant", action="append", choices=VARIANTS, help="all of them unless given")
    parser.add_argument("--follow", choices=("face", "blob"), default="face")
    parser.add_argument("--each", action="store_true", help="add a row for each clip")
    args = parser.parse_args()
    for variant in args.variant or VARIANTS:
        pools = defaultdict(list)
        for clip in args.clips:
            result, folder = score(clip, variant, TrackingSettings(follow=args.follow)), clip.parent.name
            *parts, number = clip.stem.split("-")
            names = [*(parts if number.isdigit() else ()), *([clip.stem] if args.each else ())]
            for name in (folder, *(f"{folder}/{name}" for name in names)):
                pools[name].append(result)
        print(f"\n{variant:32}  frames   held %  wrong frames  error p95 %")
        for name in sorted(pools):
            print_row(name, pools[name])


if __name__ == "__main__":
    main()
