import math

import numpy as np
import pytest

from edge.skin.clustering import between_scatter, cluster, fisher_ratio, main_colours, skin_class, within_scatter

MEANS = np.array([(0, 0), (2, math.sqrt(12)), (4, 0), (-2, -math.sqrt(12))]) / 20 + 0.4


def histogram_of(points):
    return np.histogram2d(*points.T, bins=50, range=[(0, 1), (0, 1)])[0].astype(np.int32)


def experiment_1(seed, sizes=(120,) * 4):
    rng = np.random.default_rng(seed)
    return [rng.normal(mean, 0.66 / 20, (size, 2)) for mean, size in zip(MEANS, sizes, strict=True)]


def test_the_papers_first_experiment_gives_four_classes():
    found = [len(main_colours(histogram_of(np.concatenate(experiment_1(seed)))).clusters) for seed in range(20)]
    assert found.count(4) >= 18


def test_small_classes_are_found_beside_one_that_has_all_the_greatest_bins():
    clusters = cluster(histogram_of(np.concatenate(experiment_1(0, (1500, 300, 300, 300)))), 4).clusters
    for mean in MEANS:
        assert skin_class(clusters, tuple(mean)).gaussian[:2] == pytest.approx(mean, abs=0.01)


def test_scatter_matrices_match_the_equations():
    groups = experiment_1(1, (400, 300, 200, 100))
    points = np.concatenate(groups)
    clusters = cluster(histogram_of(points), 4).clusters
    within = np.mean([np.cov(group.T) for group in groups], axis=0)
    offsets = [group.mean(axis=0) - points.mean(axis=0) for group in groups]
    between = sum(len(g) * np.outer(o, o) for g, o in zip(groups, offsets, strict=True)) / (4 * len(points))
    assert within_scatter(clusters) == pytest.approx(within.flat[[0, 1, 3]], abs=1.5e-4)
    assert between_scatter(clusters) == pytest.approx(between.flat[[0, 1, 3]], rel=0.03)
    assert fisher_ratio(clusters) == pytest.approx(np.trace(np.linalg.solve(within, between)), rel=0.12)


def test_no_colour_and_one_colour():
    histogram = np.zeros((50, 50), np.int32)
    assert main_colours(histogram).clusters == []
    histogram[21, 15] = 9
    (only,) = main_colours(histogram).clusters
    assert (only.cells, only.gaussian[:2]) == (9, pytest.approx((0.43, 0.31)))
