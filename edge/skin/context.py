"""Skin by colour and context: a small network reads a reduced picture, and gives each patch its own colour rule."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.frame import Frame
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules, shrink
from edge.skin.table import SkinTable

NETWORK = "skin-context.onnx"
CELLS = 192 * 144  # in the reduced picture: more finds smaller faces, and costs time in proportion
BLOCK = 16  # the network halves its input four times
MAX_BLOCKS = 32
TAPS = 3  # pixels read across a cell, at least: enough to average noise away


class Context:
    """The `auto` method. Threads may share it.

    Parameters:
        folder: of retrained models, or empty for the built-in ones.
    """

    def __init__(self, folder: str | Path = "") -> None:
        self._table = SkinTable.load(folder)
        self._network = self._table.open_partner(
            NETWORK, folder, (4, "rows", "columns"), (4, "patch_rows", "patch_columns")
        )

    def mask(self, frame: Frame) -> NDArray[np.bool_]:
        """The skin of an RGB frame, at its full size."""
        small = reduced(frame)
        levels = ProbabilityMap(small, self._table.levels).look_up()
        if levels.max() < self._table.floor:
            return np.zeros((frame.height, frame.width), np.bool_)
        planes = np.concatenate([small.rgb, levels[None]])
        return apply_rules(frame, self._network.run(None, {"planes": planes[None]})[0][0])


def reduced(frame: Frame) -> Grid:
    """The whole frame in about CELLS cells, whatever its size."""
    cell = math.sqrt(frame.width * frame.height / CELLS)
    columns, rows = (
        BLOCK * min(max(round(side / cell / BLOCK), 1), MAX_BLOCKS) for side in (frame.width, frame.height)
    )
    step = max(min(frame.width // columns, frame.height // rows) // TAPS, 1)
    return shrink(Grid.of(frame, step), columns, rows)
