"""Skin by adaptive thresholds (Zhang, Wang, Zheng and Gao, 2004)."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.kernels.blobs import Blobs
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import VALLEY_FEATURES
from edge.skin.table import SkinTable

NETWORK = "zhang-valleys.onnx"


class Thresholds(NamedTuple):
    """What was chosen for one picture, as levels: probabilities in 255ths."""

    peak: int
    optimum: int
    upper: int
    fell_back: bool  # to τ0


class Zhang:
    """Finds each picture's own threshold on the skin probability map.

        probabilities.look_up()
        hysteresis(probabilities, Zhang().choose(probabilities), blobs)  # fills the grid's mask

    Threads may share it.

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
    """

    def __init__(self, folder: str | Path = "") -> None:
        self.table = SkinTable.load(folder)
        self._network = self.table.open_partner(NETWORK, folder, (VALLEY_FEATURES,), (1,))

    def choose(self, probabilities: ProbabilityMap, ceiling: int = 255) -> Thresholds:
        """Sections 2.2, 2.3 and 3.2, on a map that has been looked up.

        Neither threshold is set above the level `ceiling`. A search lowers it, so that wood which looks more like
        skin than a dim face does cannot hide the face.
        """
        peak = probabilities.distribute()
        optimum = self._first_accepted(probabilities, peak)
        if fell_back := optimum < self.table.floor:
            optimum = self.table.fallback(peak)
        upper = max(math.ceil(probabilities.upper_limit() * peak), optimum)
        return Thresholds(peak, min(optimum, ceiling), min(upper, ceiling), fell_back)

    def _first_accepted(self, probabilities: ProbabilityMap, peak: int) -> int:
        """Section 2.3: the level of the rightmost valley that the network takes, or 0."""
        features = probabilities.candidates()
        if len(features):
            for index, (score,) in enumerate(self._network.run(None, {"features": features})[0].tolist()):
                if score > 0:
                    return math.ceil(float(features[index, 0]) * peak)
        return 0


def hysteresis(probabilities: ProbabilityMap, thresholds: Thresholds, blobs: Blobs) -> None:
    """Section 3.1: fill the grid's mask with the regions above the optimum that somewhere reach the upper limit."""
    np.greater_equal(probabilities.levels, thresholds.optimum, out=probabilities.grid.mask.view(np.bool_))
    if thresholds.upper > thresholds.optimum:
        blobs.label()
        blobs.keep_touching((probabilities.levels >= thresholds.upper).view(np.uint8))
