"""Skin by adaptive thresholds (Zhang, Wang, Zheng and Gao, 2004)."""

import math
from pathlib import Path
from typing import NamedTuple

from edge.frame import Pixels
from edge.kernels.grid import Grid
from edge.kernels.probability import FEATURES, ProbabilityMap
from edge.skin.table import SkinTable

NETWORK = "zhang-valleys.onnx"


class Thresholds(NamedTuple):
    """What was chosen for one picture, as levels: probabilities in 255ths."""

    peak: int
    optimum: int
    upper: int
    fell_back: bool  # to τ0


class Zhang:
    """Finds each picture's own threshold on the skin probability map. One thread may use it at a time.

        Zhang().mask(grid)  # fills grid.mask

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
    """

    def __init__(self, folder: str | Path = "") -> None:
        self.table = SkinTable.load(folder)
        self._network = self.table.open_partner(NETWORK, folder, (FEATURES,), (1,))
        self._map: ProbabilityMap | None = None

    def map(self, grid: Grid) -> ProbabilityMap:
        """The map of what the grid holds now. Its memory is used again for as long as the same grid is passed."""
        if self._map is None or self._map.grid is not grid:
            self._map = ProbabilityMap(grid, self.table.levels)
        self._map.look_up()
        return self._map

    def probability(self, grid: Grid) -> Pixels:
        """Eq. 1 as levels (rows, columns), good until the next call."""
        return self.map(grid).levels

    def mask(self, grid: Grid, ceiling: int = 255) -> Thresholds:
        """Fill `grid.mask` by the whole method.

        Neither threshold is set above the level `ceiling`. A search lowers it, so that wood which looks more like
        skin than a dim face does cannot hide the face.
        """
        probabilities = self.map(grid)
        peak = probabilities.distribute()
        optimum = self._first_accepted(probabilities, peak)
        fell_back = optimum < self.table.floor
        if fell_back:
            optimum = self.table.fallback(peak)
        upper = min(max(math.ceil(probabilities.upper_limit() * peak), optimum), ceiling)
        optimum = min(optimum, ceiling)
        probabilities.relate(optimum, upper)
        return Thresholds(peak, optimum, upper, fell_back)

    def _first_accepted(self, probabilities: ProbabilityMap, peak: int) -> int:
        """Section 2.3: the level of the rightmost valley that the network takes, or 0."""
        features = probabilities.candidates()
        if len(features):
            for index, (score,) in enumerate(self._network.run(None, {"features": features})[0].tolist()):
                if score > 0:
                    return math.ceil(float(features[index, 0]) * peak)
        return 0
