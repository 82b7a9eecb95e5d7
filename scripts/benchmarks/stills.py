"""Every method of `segment` and OpenCV's YCrCb rule on labelled pictures, and table 3 of Zhang's paper.

    python -m scripts.benchmarks.stills SET...

A SET is a folder with images/ and masks/. Figures are over all the pixels of a set together.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import edge
from edge.frame import Pixels
from edge.imaging.pictures import pictures_in, read_picture
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.skin.methods import METHODS, Mask
from edge.skin.table import SkinTable

Counts = NDArray[np.int64]  # (2, values): how many pixels have each value, among the rest and then among skin


def ycrcb_rule(rgb: Pixels) -> Mask:
    return np.asarray(
        cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), np.array([0, 133, 77]), np.array([255, 173, 127])) > 0
    )


def count(folder: Path, models: str) -> dict[str, Counts]:
    """Of each method's mask, and of the probability map's levels."""
    counts: dict[str, Counts] = defaultdict(lambda: np.zeros((2, 256), np.int64))
    table = SkinTable.load(models)
    for path in pictures_in(folder / "images"):
        rgb = read_picture(path)
        truth = read_picture(folder / "masks" / f"{path.stem}.png", allow_grey=True)[..., 1] > 127
        found = {method: edge.segment(rgb, method, models=models) for method in METHODS}
        levels = ProbabilityMap(Grid.of(edge.Frame.from_rgb(rgb)), table.levels).look_up()
        for name, values in {**found, "YCrCb": ycrcb_rule(rgb), "levels": levels}.items():
            counts[name] += np.bincount(np.add(256 * truth, values).ravel(), minlength=512).reshape(2, 256)
    return counts


def f1(counts: Counts) -> float:
    (_, false), (missed, found) = counts[:, :2].tolist()
    return float(2 * found / (2 * found + false + missed))


def rates(counts: Counts) -> NDArray[np.float64]:
    """False and true positives in per cent, for each threshold."""
    return np.asarray(100 * np.cumsum(counts[:, ::-1], axis=1)[:, ::-1] / counts.sum(axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--models", default="", metavar="DIR", help="retrained models")
    args = parser.parse_args()
    sets = {folder.name: count(folder, args.models) for folder in args.sets}

    print("| F1 |", " | ".join(sets), "|")
    for method in (*METHODS, "YCrCb"):
        print(f"| {method} |", " | ".join(f"{f1(counts[method]):.3f}" for counts in sets.values()), "|")

    print("\n| Set | True positives | False positives, zhang | Fixed, at the same true positives |")
    sets["all"] = {name: np.sum([counts[name] for counts in sets.values()], axis=0) for name in ("zhang", "levels")}
    for name, counts in sets.items():
        false, true = rates(counts["zhang"])[:, 1]
        fixed_false, fixed_true = rates(counts["levels"])[:, ::-1]
        print(f"| {name} | {true:.1f}% | {false:.1f}% | {np.interp(true, fixed_true, fixed_false):.1f}% |")


if __name__ == "__main__":
    main()
