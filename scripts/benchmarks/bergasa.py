"""Reruns the experiments of Bergasa's section 3 over many seeds, beside scikit-learn's mixture with BIC.

    python -m scripts.benchmarks.bergasa [CLIP]

CLIP, or else the demo scene, is for the variation of the segmented area over 500 frames.
"""

import argparse
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_iris
from sklearn.mixture import GaussianMixture

import edge
from edge.kernels.sizes import RG_BINS
from edge.skin.clustering import K_MAX, cluster, fisher_ratio, main_colours, trace_ratio
from edge.sources.scene import Scene
from edge.sources.scene.demo import USER
from edge.sources.video import Clip

Points = NDArray[np.float64]
FRAMES = 500


def experiment_1(sigma: float, rng: np.random.Generator) -> Points:
    """Eq. 39."""
    means = (0, 0), (2, math.sqrt(12)), (4, 0), (-2, -math.sqrt(12))
    return np.concatenate([rng.normal(mean, sigma, (120, 2)) for mean in means])


def experiment_2(rng: np.random.Generator) -> Points:
    """Eq. 40."""
    return np.concatenate([rng.normal(mean, sigma, (250, 2)) for mean in (1, -1) for sigma in (1, 2)])


def iris(columns: list[int], rng: np.random.Generator) -> Points:
    """The measurements are to the nearest millimetre, so each seed draws what may have been rounded away."""
    return np.asarray(load_iris().data[:, columns] + rng.uniform(-0.05, 0.05, (150, 2)))


def binned(points: Points) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Each point's bin, and the histogram, with one scale for both axes."""
    shifted = points - points.min(axis=0)
    bins = (shifted * (RG_BINS - 1e-9) / shifted.max()).astype(np.int64) @ (RG_BINS, 1)
    return bins, np.bincount(bins, minlength=RG_BINS * RG_BINS).reshape(RG_BINS, RG_BINS).astype(np.int32)


def choices(points: Points, seed: int) -> tuple[int, int, int]:
    """K by eq. 20 as printed, by the ratio of traces, and by BIC."""
    printed, traces = (
        len(main_colours(binned(points)[1], quality).clusters) for quality in (fisher_ratio, trace_ratio)
    )
    bic = min(range(1, K_MAX + 1), key=lambda k: GaussianMixture(k, random_state=seed).fit(points).bic(points))
    return printed, traces, bic


def errors(found: NDArray[np.int64]) -> int:
    species = load_iris().target
    return min(int(np.sum(np.take(names, found) != species)) for names in itertools.permutations(range(3)))


def frames(clip: Path | None) -> Iterator[tuple[edge.Frame, float]]:
    if clip:
        return iter(Clip(clip))
    scene = Scene()
    return ((scene.frame(USER._replace(x=USER.x + 20 * math.sin(i / 20))), i / 30) for i in itertools.count())


def area_variation(clip: Path | None) -> str:
    tracker = edge.Tracker()
    samples = (tracker.update(*frame) for frame in itertools.islice(frames(clip), FRAMES))
    areas = [
        min(sample.blobs, key=lambda blob: math.dist((blob.x, blob.y), (face.x, face.y))).area
        for sample in samples
        if (face := sample.face) and sample.blobs
    ]
    return f"{100 * np.std(areas) / np.mean(areas):.1f}% of the mean over {len(areas)} frames"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=50)
    args = parser.parse_args()
    pairs = {"sepal width, petal length": [1, 2], "petal length and width": [2, 3]}
    experiments: list[tuple[str, int, Callable[[np.random.Generator], Points]]] = [
        *((f"1, σ = {sigma}", 4, partial(experiment_1, sigma)) for sigma in (0.66, 1.0, 1.2)),
        ("2", 4, experiment_2),
        *((f"3, {name}", 3, partial(iris, columns)) for name, columns in pairs.items()),
    ]
    print(f"Seeds of {args.seeds} that give the true K, and the commonest K")
    print("| Experiment | True K | Eq. 20 | Ratio of traces | Mixture with BIC |")
    for name, true, draw in experiments:
        methods = zip(*(choices(draw(np.random.default_rng(seed)), seed) for seed in range(args.seeds)), strict=True)
        cells = (f"{ks.count(true)} (K = {Counter(ks).most_common(1)[0][0]})" for ks in methods)
        print(f"| {name} | {true} | {' | '.join(cells)} |", flush=True)
    for name, columns in pairs.items():
        points = load_iris().data[:, columns]
        bins, histogram = binned(points)
        ours, mixture = (
            cluster(histogram, 3).labels.ravel()[bins],
            GaussianMixture(3, random_state=0).fit_predict(points),
        )
        print(f"Iris at K = 3, {name}: {errors(ours.astype(np.int64))} errors; the mixture has {errors(mixture)}")
    print("Standard deviation of the face blob's area:", area_variation(args.clip))


if __name__ == "__main__":
    main()
