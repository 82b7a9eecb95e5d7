import dataclasses
import shutil

import numpy as np
import pytest

from edge.errors import SettingsError
from edge.kernels.blobs import Blobs
from edge.kernels.probability import ProbabilityMap
from edge.models import BUILT_IN, write_model
from edge.skin.context import Context
from edge.skin.table import FILE, SkinTable
from edge.skin.zhang import Thresholds, Zhang, hysteresis
from tests.support.arrays import grid_of
from tests.support.stills import TONES, f1, limb


class Verdicts:
    """Stands in for the network."""

    def __init__(self, *scores):
        self.scores = np.float32(scores)[:, None]

    def run(self, _, inputs):
        assert inputs["features"].shape == (len(self.scores), 13)
        return [self.scores]


def map_of(levels):
    probabilities = ProbabilityMap(grid_of(np.zeros((*np.shape(levels), 3))), bytes(64**3))
    probabilities.levels[:] = levels
    return probabilities


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILT_IN, tmp_path / "models")


@pytest.mark.parametrize(("scores", "between"), [((1, 1, 1), (130, 200)), ((-1, 1, 1), (50, 130))])
def test_the_first_valley_accepted_from_the_right_is_the_threshold(scores, between):
    zhang = Zhang()
    zhang._network = Verdicts(*scores)
    chosen = zhang.choose(map_of([[0, 50, 130, 200]]))
    assert (chosen.peak, chosen.fell_back) == (200, False)
    assert chosen.optimum == pytest.approx(np.mean(between), abs=4)
    assert chosen.optimum < chosen.upper < 200


@pytest.mark.parametrize("scores", [(-1, -1, -1), (-1, -1, 1)], ids=["none", "below the floor"])
def test_without_a_believable_valley_the_fixed_threshold_is_used(scores):
    zhang = Zhang()
    zhang._network = Verdicts(*scores)
    chosen = zhang.choose(map_of([[0, 40, 130, 255]]))
    assert (chosen.optimum, chosen.fell_back) == (zhang.table.fixed, True)


def test_a_ceiling_holds_both_thresholds_down():
    assert Zhang().choose(map_of([[0, 250]]), ceiling=20)[1:3] == (20, 20)


def test_only_regions_that_reach_the_upper_limit_are_kept():
    probabilities = map_of([[5, 0, 0, 5, 8], [4, 9, 0, 5, 0]])
    hysteresis(probabilities, Thresholds(9, 5, 9, False), Blobs(probabilities.grid))
    assert probabilities.grid.mask.tolist() == [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0]]


@pytest.mark.parametrize("size", [(160, 120), (90, 70)])
def test_the_whole_method_finds_a_dark_limb_and_nothing_in_grey(size):
    zhang, (rgb, truth) = Zhang(), limb(TONES["dark"], size)
    grid = grid_of(rgb)
    probabilities, blobs = ProbabilityMap(grid, zhang.table.levels), Blobs(grid)
    assert np.median(probabilities.look_up()[truth]) > zhang.table.fixed
    hysteresis(probabilities, zhang.choose(probabilities), blobs)
    assert f1(grid.mask > 0, truth) > 0.9
    grid.rgb[:] = 120
    probabilities.look_up()
    hysteresis(probabilities, zhang.choose(probabilities), blobs)
    assert not grid.mask.any()


def test_no_grey_reaches_the_floor():
    table = SkinTable.load()
    assert max(table.levels[:: 64 * 64 + 64 + 1]) < table.floor


@pytest.mark.parametrize(("user", "name"), [(Zhang, "zhang-valleys.onnx"), (Context, "skin-context.onnx")])
def test_a_network_beside_another_runs_table_is_refused_by_name(folder, user, name):
    table = SkinTable.load()
    write_model(FILE, folder, dataclasses.replace(table, levels=table.levels[::-1]).to_bytes())
    with pytest.raises(SettingsError, match=f"{name} is mismatched"):
        user(folder)


def test_a_version_1_table_opens(tmp_path):
    write_model(FILE, tmp_path, b"skintrack table 1\n\x50\x20" + b"\x07" * 64**3)
    assert SkinTable.load(tmp_path) == SkinTable(0x50, 0x20, b"\x07" * 64**3)


@pytest.mark.parametrize("content", [b"", b"skintrack table 2\n" + bytes(2 + 64**3)], ids=["empty", "later"])
def test_another_kind_of_table_is_refused_by_name(tmp_path, content):
    write_model(FILE, tmp_path, content)
    with pytest.raises(SettingsError, match=r"skin-table\.bin is not a version 1"):
        SkinTable.load(tmp_path)
