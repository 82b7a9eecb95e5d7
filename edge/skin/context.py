"""Skin by colour and context: a small network reads a reduced picture, and gives each patch its own colour rule."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame, Pixels
from edge.kernels.context import make_rules, network_input
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules, shrink
from edge.kernels.sizes import OUTPUT_UNIT, PATCH_OUTPUTS, PRESENCE
from edge.skin.table import SkinTable

NETWORK = "skin-context.onnx"
CELLS = 192 * 160  # in the reduced picture: more finds smaller faces, and costs time in proportion
CLOSER_CELLS = 288 * 224  # for a second look at a picture whose people are small
SMALL_SHARE = 0.2  # of its patches that are skin, below which they are
MIN_LOOK_CLOSER = 1.0  # logit that some patch must reach for there to be any
BLOCK = 32  # cells; the network halves its input five times
MAX_BLOCKS = 16  # along one side, so that a long strip costs little more than a photo
MIN_PRESENCE = 3.0  # logit that some patch must reach, or nobody is there; any higher and held-out people are lost
NO_SKIN = 0, 0, 0, -20 << 16  # a rule in Q16
TAPS = 3  # pixels read across a cell, at least: enough to average noise away


class Context:
    """The network behind the `auto` method and the tracker's blobs. Threads may share it.

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
    """

    def __init__(self, folder: str | Path = "") -> None:
        self.table = SkinTable.load(folder)
        self._network = self.table.open_partner(
            NETWORK, folder, ("rows", "columns", 16), ("patch_rows", "patch_columns", PATCH_OUTPUTS)
        )

    def outputs(self, probabilities: ProbabilityMap) -> Pixels:
        """The bytes of each patch of a grid whose sides are multiples of BLOCK. It looks the probabilities up."""
        outputs: Pixels = self._network.run(None, {"input": network_input(probabilities)[None]})[0][0]
        return outputs

    def mask(self, frame: Frame, scores: NDArray[np.float32] | None = None) -> NDArray[np.bool_]:
        """The skin of an RGB frame, at its full size. `scores` is given each pixel's logit."""
        rules, presence = self._rules(reduced(frame))
        if presence.max() >= MIN_LOOK_CLOSER and np.count_nonzero(presence > 0) < SMALL_SHARE * presence.size:
            rules, presence = self._rules(reduced(frame, min(CLOSER_CELLS, max(frame.width * frame.height, CELLS))))
        if presence.max() < MIN_PRESENCE:
            rules[:] = NO_SKIN
        return apply_rules(frame, rules, scores)

    def _rules(self, grid: Grid) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each patch's rule, and the logit of its being a person's skin."""
        probabilities = ProbabilityMap(grid, self.table.levels)
        outputs = self.outputs(probabilities)
        presence = np.divide(outputs[..., PRESENCE] - 128.0, OUTPUT_UNIT, dtype=np.float32)
        if probabilities.levels.max() < self.table.floor:  # no skin, whatever the shapes may suggest
            presence.fill(-np.inf)
        return make_rules(grid, outputs), presence


def reduced(frame: Frame, cells: int = CELLS) -> Grid:
    """The whole frame in about so many cells, whatever its size."""
    cell = math.sqrt(frame.width * frame.height / cells)
    columns, rows = (
        BLOCK * min(max(round(side / cell / BLOCK), 1), MAX_BLOCKS) for side in (frame.width, frame.height)
    )
    step = max(min(frame.width // columns, frame.height // rows) // TAPS, 1)
    return shrink(Grid.of(frame, step), columns, rows)
