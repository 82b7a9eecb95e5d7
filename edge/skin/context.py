"""Skin by colour and context: a small network reads a reduced picture, and gives each patch its own colour rule."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame, Pixels
from edge.kernels.context import INPUT_CHANNELS, NetworkInput, make_rules
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules, shrink
from edge.kernels.sizes import OUTPUT_UNIT, PATCH, PATCH_OUTPUTS, PRESENCE
from edge.skin.table import SkinTable

NETWORK = "skin-context.onnx"
INPUT_SHAPE = "rows", "columns", INPUT_CHANNELS
OUTPUT_SHAPE = "patch_rows", "patch_columns", PATCH_OUTPUTS
CELLS = 192 * 160  # in the reduced picture: more finds smaller faces, and costs time in proportion
CLOSER_CELLS = 288 * 224  # for a second look at a picture whose people are small
SMALL_SHARE = 0.2  # of its patches that are skin, below which they are
MIN_LOOK_CLOSER = 1.0  # logit that some patch must reach for there to be any
BLOCK = 32  # cells; the network halves its input five times
MAX_BLOCKS = 16  # along one side, so that a long strip costs little more than a photo
MIN_PRESENCE = 3.0  # logit that some patch must reach, or nobody is there; any higher and held-out people are lost
NO_SKIN = 0, 0, 0, -20 << 16  # a rule in Q16
TAPS = 3  # pixels read across a cell, at least: enough to average noise away


class BoundNetwork:
    """The network tied to one grid, whose sides are multiples of BLOCK. A run then allocates and checks nothing."""

    def __init__(self, session: Any, probabilities: ProbabilityMap) -> None:
        grid = probabilities.grid
        self._input = NetworkInput(probabilities)
        self._outputs = np.zeros((grid.rows // PATCH, grid.columns // PATCH, PATCH_OUTPUTS), np.uint8)
        self._session, self._binding = session, session.io_binding()
        planes = self._input.planes
        self._binding.bind_input("input", "cpu", 0, np.uint8, (1, *planes.shape), planes.ctypes.data)
        self._binding.bind_output("outputs", "cpu", 0, np.uint8, (1, *self._outputs.shape), self._outputs.ctypes.data)

    def run(self) -> Pixels:
        """Each patch's bytes for what the grid now holds, good until the next run. It looks the probabilities up."""
        self._input.fill()
        self._session.run_with_iobinding(self._binding)
        return self._outputs


class Context:
    """The network behind the `auto` method and the tracker's blobs. Threads may share it.

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
    """

    def __init__(self, folder: str | Path = "") -> None:
        self.table = SkinTable.load(folder)
        self._session = self.table.open_partner(NETWORK, folder, INPUT_SHAPE, OUTPUT_SHAPE)

    def bind(self, probabilities: ProbabilityMap) -> BoundNetwork:
        return BoundNetwork(self._session, probabilities)

    def outputs(self, probabilities: ProbabilityMap) -> Pixels:
        return self.bind(probabilities).run()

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
        outputs = self.bind(probabilities).run()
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
