"""Reruns the experiments of Bergasa's section 3 over many seeds, beside his five rivals.

    python -m scripts.benchmarks.bergasa [CLIP]

CLIP, or else the demo scene, is for the variation of the segmented area over 500 frames.
"""

import argparse
import itertools
import math
import time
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
from scripts.benchmarks.model_order import RIVALS, fit_mixture

Points = NDArray[np.float64]
FRAMES = 500
OURS = {"Eq. 20": fisher_ratio, "Ratio of traces": trace_ratio}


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


def choices(points: Points, seed: int) -> Iterator[tuple[int, float]]:
    """Each method's K and processor time. The rivals share their mixtures, and each is charged for them in full."""
    for quality in OURS.values():
        start = time.process_time()
        yield len(main_colours(binned(points)[1], quality).clusters), time.process_time() - start
    start = time.process_time()
    mixtures = [fit_mixture(points, classes, seed) for classes in range(1, K_MAX + 1)]
    fitting = time.process_time() - start
    for rate in RIVALS.values():
        start = time.process_time()
        yield len(min(mixtures, key=rate).weights), fitting + time.process_time() - start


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
    areas = [blob.area for sample in samples for blob in sample.blobs if blob.face]
    return f"{100 * np.std(areas) / np.mean(areas):.1f}% of the mean over {len(areas)} frames"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    pairs = {"sepal width, petal length": [1, 2], "petal length and width": [2, 3]}
    experiments: list[tuple[str, int, Callable[[np.random.Generator], Points]]] = [
        *((f"1, σ = {sigma}", 4, partial(experiment_1, sigma)) for sigma in (0.66, 1.0, 1.2)),
        ("2", 4, experiment_2),
        *((f"3, {name}", 3, partial(iris, columns)) for name, columns in pairs.items()),
    ]
    print(f"Seeds of {args.seeds} that give the true K, and the commonest K")
    print("| Experiment | True K |", " | ".join([*OURS, *RIVALS]), "|")
    for name, true, draw in experiments:
        results = np.array([list(choices(draw(np.random.default_rng(seed)), seed)) for seed in range(args.seeds)])
        ks, seconds = results[..., 0].T.astype(int).tolist(), np.median(results[..., 1], axis=0)
        cells = (f"{own.count(true)} ({Counter(own).most_common(1)[0][0]})" for own in ks)
        print(f"| {name} | {true} | {' | '.join(cells)} |")
        print("| – median ms | |", " | ".join(f"{1000 * each:.2f}" for each in seconds), "|", flush=True)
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
