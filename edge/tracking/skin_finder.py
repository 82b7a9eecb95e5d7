"""Asks the context network where a person's skin can be: over the whole frame, and again close up."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from edge.frame import Frame
from edge.kernels.blobs import Blobs
from edge.kernels.context import make_rules
from edge.kernels.crops import FaceBox
from edge.kernels.probability import ProbabilityMap
from edge.kernels.rules import apply_rules
from edge.kernels.sizes import OUTPUT_UNIT, PATCH, PRESENCE
from edge.kernels.window import Box, Shape, Window
from edge.skin.context import BLOCK, BoundNetwork, Context
from edge.tracking.face_blob import clear_head, clear_neck

SWEEP_CELLS = 128  # along the frame's longer side; a hand a twelfth as wide as the frame still shows
MAX_CANDIDATES = 8  # of one sweep, the largest
MIN_CANDIDATE_LOGIT = -0.6  # lenient, since a close look follows
MIN_CANDIDATE_PATCHES = 2  # one alone is mostly noise
PEAK_DEPTH = 1.5  # logits below its peak down to which a candidate reaches
CLOSE_CELLS = 64  # across a close look, unless the blob is too large for that
CLOSE_SPAN = 1.9  # times the blob's size, so that the network sees what it is attached to
MIN_SPAN = 1.35  # the same for a large blob, whose close look is costly
OUTLINE_LOGIT = 1.2  # of a cell, for it to be within an outline; a looser one takes in background, and slides off
MIN_CELLS = 24  # of a blob in a close look; fewer tell nothing
SUREST = 0.4  # of a blob's patches, whose mean logit is its confidence; those on its edge are always unsure


class Workspace(NamedTuple):
    """The working memory for windows of one size."""

    window: Window
    probabilities: ProbabilityMap
    network: BoundNetwork
    blobs: Blobs
    picture: Frame  # the window's colours


class Candidate(NamedTuple):
    """What a sweep found. The window's mask is its rough outline, until the next candidate."""

    window: Window
    step: int  # of the sweep, which is finer than the window's
    shape: Shape
    confidence: float  # a logit


class Sighting(NamedTuple):
    """What a close look found. The window's mask is its outline, until the next look."""

    workspace: Workspace
    shape: Shape
    confidence: float  # a logit


class SkinFinder:
    """Its windows are used again, so each answer is good until the next question."""

    def __init__(self, context: Context) -> None:
        self._workspace, self._patches = cache(partial(_new_workspace, context)), cache(_new_patches)
        # A first run takes milliseconds, which no frame should have to wait for.
        self._workspace(SWEEP_CELLS, SWEEP_CELLS * 3 // 4).network.run()

    def sweep(self, frame: Frame, user: FaceBox | None, known: Iterable[Window]) -> Iterator[Candidate]:
        """Places that may be skin, are not the user's head and touch no known blob, the likeliest first."""
        step, columns, rows = _sweep_size(frame)
        workspace, (coarse, blobs) = self._workspace(columns, rows), self._patches(columns // PATCH, rows // PATCH)
        coarse.move(frame, 0, 0, step * PATCH)
        workspace.window.move(frame, 0, 0, step)
        workspace.window.read(frame)
        logits = (workspace.network.run()[..., PRESENCE] - np.float32(128)) / OUTPUT_UNIT
        coarse.mask[:] = logits >= MIN_CANDIDATE_LOGIT
        coarse.clear_off_frame()
        if user:
            clear_head(coarse, user)
            clear_neck(coarse, user)
        blobs.label()
        parts = blobs.largest(MAX_CANDIDATES, MIN_CANDIDATE_PATCHES)
        coarse.mask.fill(0)
        for window in known if parts else ():
            coarse.stamp(window)
        found = []
        for part in parts:
            cells = blobs.paint(part).view(np.bool_)
            peak = float(logits[cells].max())
            cells = cells & (logits >= peak - PEAK_DEPTH)  # a hand may stand out from a doubtful cupboard
            if not coarse.mask[cells].any():
                found.append((peak, cells))
        for peak, cells in sorted(found, key=lambda each: -each[0]):
            coarse.mask[:] = cells
            if shape := coarse.describe():
                yield Candidate(coarse, step, shape, peak)

    def look(self, frame: Frame, box: Box) -> "CloseLook":
        left, top, width, height = box
        coarsest, *largest = _sweep_size(frame)
        step = min(max(round(max(width, height) * CLOSE_SPAN / CLOSE_CELLS), math.ceil(coarsest / 3)), coarsest)
        columns, rows = (
            min(max(BLOCK * math.ceil(MIN_SPAN * side / step / BLOCK), CLOSE_CELLS), most)
            for side, most in zip((width, height), largest, strict=True)
        )
        workspace = self._workspace(columns, rows)
        left = max(min(left + (width - columns * step) // 2, frame.width - columns * step), 0)
        top = max(min(top + (height - rows * step) // 2, frame.height - rows * step), 0)
        workspace.window.move(frame, left, top, step)
        workspace.window.read(frame)
        return CloseLook(workspace)


class CloseLook:
    """The network's answer for one window. The window's mask starts as all its skin; clear what is spoken for."""

    def __init__(self, workspace: Workspace) -> None:
        self.window, self._workspace = workspace.window, workspace
        outputs = workspace.network.run()
        self._presence = outputs[..., PRESENCE]
        rules = make_rules(self.window, outputs)
        rules[..., 3] -= round(OUTLINE_LOGIT * 65536)
        self.window.mask[:] = apply_rules(workspace.picture, rules)
        self.window.clear_off_frame()

    def blob_in(self, box: Box, without: Sequence[Window] = ()) -> Sighting | None:
        """Keep the connected part of the mask that has the most cells in this box, once other blobs are taken out."""
        window, blobs = self.window, self._workspace.blobs
        for other in without:
            window.stamp(other, 0)
        if without:
            blobs.despeckle()
        inside = window.cells_in(box)
        blobs.label()
        shares = {part: np.count_nonzero(blobs.paint(part)[inside]) for part in blobs.largest(4, MIN_CELLS)}
        if not any(shares.values()):
            return None
        window.mask[:] = blobs.paint(max(shares, key=shares.__getitem__))
        shape = window.describe()
        logits = self._presence[window.mask[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH].view(np.bool_)].tolist()
        if not (shape and logits):
            return None
        surest = sorted(logits)[int(len(logits) * (1 - SUREST)) :]
        return Sighting(self._workspace, shape, (sum(surest) / len(surest) - 128) / OUTPUT_UNIT)


def _new_workspace(context: Context, columns: int, rows: int) -> Workspace:
    window = Window(columns, rows)
    probabilities, picture = ProbabilityMap(window, context.table.levels), Frame.from_rgb(window.rgb.transpose(1, 2, 0))
    return Workspace(window, probabilities, context.bind(probabilities), Blobs(window), picture)


def _new_patches(columns: int, rows: int) -> tuple[Window, Blobs]:
    return (window := Window(columns, rows)), Blobs(window)


def _sweep_size(frame: Frame) -> tuple[int, int, int]:
    """The step, columns and rows of a window that covers the frame."""
    step = -(-max(frame.width, frame.height) // SWEEP_CELLS)
    return step, BLOCK * -(-frame.width // (BLOCK * step)), BLOCK * -(-frame.height // (BLOCK * step))
