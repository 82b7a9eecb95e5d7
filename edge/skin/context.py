"""Skin by colour and context: a small network reads a reduced picture, and gives each patch its own colour rule."""

import math
import threading
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame, Pixels
from edge.kernels.context import INPUT_CHANNELS, NetworkInput, make_rules
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules, shrink, shrink_into
from edge.kernels.sizes import OUTPUT_UNIT, PATCH, PATCH_OUTPUTS, PRESENCE
from edge.models import bind_arrays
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
NO_SKIN = np.array([[[0, 0, 0, -20 << 16]]], np.int32)  # one rule in Q16, for a whole picture
TAPS = 3  # pixels read across a cell, at least: enough to average noise away
MAX_KEPT = 16  # bound networks of up to 0.6 MB, one for each thread and size; making one costs a tenth of a run


class Reduction(NamedTuple):
    """The size of a reduced picture, and the step at which the frame is read for it."""

    columns: int
    rows: int
    step: int


class BoundNetwork:
    """The network tied to one grid, whose sides are multiples of BLOCK. A run then allocates and checks nothing."""

    def __init__(self, session: Any, probabilities: ProbabilityMap) -> None:
        self.probabilities, grid = probabilities, probabilities.grid
        self._input = NetworkInput(probabilities)
        self._outputs = np.zeros((grid.rows // PATCH, grid.columns // PATCH, PATCH_OUTPUTS), np.uint8)
        self._session, self._binding = session, bind_arrays(session, self._input.planes[None], self._outputs[None])

    def run(self) -> Pixels:
        """Each patch's bytes for what the grid now holds, good until the next run. It looks the probabilities up."""
        self._input.fill()
        self._session.run_with_iobinding(self._binding)
        return self._outputs


class Context:
    """The network behind the `auto` method and the tracker's blobs. Threads may share it.

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
        table: that folder's, if it has been loaded already.
    """

    def __init__(self, folder: str | Path = "", table: SkinTable | None = None) -> None:
        self.table = table or SkinTable.load(folder)
        self._session = self.table.open_partner(NETWORK, folder, INPUT_SHAPE, OUTPUT_SHAPE)
        # A bound method here would be a cycle, and the collector would free the network during some later frame.
        self._kept = lru_cache(MAX_KEPT)(partial(_bind_new, self._session, self.table))

    def bind(self, probabilities: ProbabilityMap) -> BoundNetwork:
        return BoundNetwork(self._session, probabilities)

    def mask(self, frame: Frame, scores: NDArray[np.float32] | None = None) -> NDArray[np.bool_]:
        """The skin of an RGB frame, at its full size. `scores` is given each pixel's logit."""
        first = _reduction(frame, CELLS)
        source = Grid.of(frame, first.step)
        grid, outputs, peak = self._look(source, first)
        presence = outputs[..., PRESENCE]
        if peak >= MIN_LOOK_CLOSER and np.count_nonzero(presence > 128) < SMALL_SHARE * presence.size:
            closer = _reduction(frame, min(CLOSER_CELLS, max(frame.width * frame.height, CELLS)))
            if closer != first:
                source = source if closer.step == first.step else Grid.of(frame, closer.step)
                grid, outputs, peak = self._look(source, closer)
        rules = make_rules(grid, outputs) if peak >= MIN_PRESENCE else NO_SKIN
        return apply_rules(frame, rules, scores)

    def _look(self, source: Grid, reduction: Reduction) -> tuple[Grid, Pixels, float]:
        """The reduced picture, the network's outputs, and the highest logit of a patch being a person's skin."""
        network = self._kept(threading.get_ident(), reduction.columns, reduction.rows)
        grid = shrink_into(source, network.probabilities.grid)
        outputs = network.run()
        if network.probabilities.levels.max() < self.table.floor:  # no skin, whatever the shapes may suggest
            return grid, outputs, -math.inf
        return grid, outputs, (int(outputs[..., PRESENCE].max()) - 128) / OUTPUT_UNIT


def _bind_new(session: Any, table: SkinTable, _thread: int, columns: int, rows: int) -> BoundNetwork:
    return BoundNetwork(session, ProbabilityMap(Grid(columns, rows), table.levels))


def reduced(frame: Frame) -> Grid:
    """The whole frame in about CELLS cells, whatever its size."""
    columns, rows, step = _reduction(frame, CELLS)
    return shrink(Grid.of(frame, step), columns, rows)


def _reduction(frame: Frame, cells: int) -> Reduction:
    cell = math.sqrt(frame.width * frame.height / cells)
    columns, rows = (
        BLOCK * min(max(round(side / cell / BLOCK), 1), MAX_BLOCKS) for side in (frame.width, frame.height)
    )
    return Reduction(columns, rows, max(min(frame.width // columns, frame.height // rows) // TAPS, 1))
