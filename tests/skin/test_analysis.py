import numpy as np
import pytest

import edge
from edge.cli import segment as command
from edge.errors import InputError
from edge.skin.methods import METHODS
from tests.support.stills import TONES, limb

RGB, TRUTH = limb()


def test_the_command_offers_every_method():
    assert tuple(METHODS) == command.METHODS


@pytest.mark.parametrize("method", METHODS)
def test_the_map_at_the_chosen_threshold_is_the_mask(method):
    found = edge.analyse(RGB, method)
    assert (found.probability.dtype, found.probability.shape) == (np.float32, TRUTH.shape)
    assert 0 <= found.probability.min() < found.threshold < found.probability.max() <= 1
    assert np.array_equal(found.mask, edge.segment(RGB, method))
    assert np.mean((found.probability >= found.threshold) != found.mask) < 0.005


@pytest.mark.parametrize("method", METHODS)
def test_a_threshold_of_ones_own_traces_a_roc_curve(method):
    probability = edge.analyse(RGB, method).probability
    masks = [edge.segment(RGB, method, threshold=threshold) for threshold in (0, 0.25, 0.5, 1)]
    assert np.array_equal(masks, [probability >= threshold for threshold in (0, 0.25, 0.5, 1)])
    assert masks[0].all()
    assert masks[1].sum() > masks[3].sum()
    assert edge.analyse(RGB, method, threshold=0.25).threshold == 0.25


@pytest.mark.parametrize("threshold", [-0.1, 128, float("nan"), "0.5"])
def test_a_threshold_that_is_no_probability_is_refused(threshold):
    with pytest.raises(InputError, match="from 0 to 1"):
        edge.segment(RGB, threshold=threshold)


def test_bergasa_alone_clusters_the_wall_too():
    alone, joined = edge.analyse(RGB, "bergasa"), edge.analyse(RGB, "uagm")
    assert min(cluster.gaussian.r for cluster in alone.clusters) == pytest.approx(70 / 320, abs=0.02)
    assert min(cluster.gaussian.r for cluster in joined.clusters) > 0.35
    for found in alone, joined:
        assert found.gaussian[:2] == pytest.approx(np.divide(TONES["medium"], sum(TONES["medium"]))[:2], abs=0.012)
        assert 2.5 <= found.radius <= 3.5
        assert found.zhang.optimum <= found.zhang.upper <= found.zhang.peak


def test_with_no_skin_there_is_no_gaussian():
    found = edge.analyse(limb((60, 140, 70))[0], "uagm")
    assert (found.gaussian, found.threshold, found.clusters, found.probability.max()) == (None, None, [], 0)


@pytest.mark.parametrize("method", METHODS)
def test_a_blank_picture_has_no_probability(method):
    assert not edge.analyse(np.full((9, 9, 3), 128, np.uint8), method).probability.any()
