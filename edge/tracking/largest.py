"""Follows the largest blob of skin colour with no face check: Bergasa's method alone."""

import math

import numpy as np

from edge.frame import Frame
from edge.kernels.identity import BlobList
from edge.sample import Blob, Face, Reason, State
from edge.skin import uagm
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang
from edge.tracking.light import light_fault
from edge.tracking.workspace import Workspace

MIN_SHARE = 0.004  # of the frame, for a blob worth following
LEARN_EVERY = 6  # frames
MIN_SUPPORT = 0.5  # of the proposed skin's largest blob, that the model must still cover


class LargestBlob:
    """Zhang's mask proposes where skin is, UAGM fits it, and the model then learns from the largest blob only."""

    CELLS_ACROSS = 160

    def __init__(self, zhang: Zhang, prior: Prior) -> None:
        self._zhang, self._prior = zhang, prior
        self._list, self._frames = BlobList(1), 0
        self.state: State = "searching"
        self.model: uagm.SkinModel | None = None

    def update(self, frame: Frame, workspace: Workspace, time: float) -> Face | Reason:
        """Leaves the frame's skin in the workspace, labelled. The face is the blob, as wide as a square of its area."""
        grid, fault = workspace.grid, None
        self._frames += 1
        if self.model and self._frames % LEARN_EVERY == 0:
            self._learn(workspace, self.model)
        largest = self._follow(workspace)
        if not largest:
            self._zhang.mask(grid)
            fault = light_fault(grid.rgb[:, ::4, ::4])
            self.model = None if fault else uagm.fit(grid, workspace.blobs, grid.mask, self._prior)
            largest = self._follow(workspace)
        for blob in largest:
            self.state = "locked"
            return Face(blob.x, blob.y, round(math.sqrt(blob.area), 1), blob.id)
        grid.mask.fill(0)
        workspace.blobs.label()
        self._list.update(workspace.blobs, 1)  # the next blob is a new track
        self.model = None
        self.interrupt()
        return fault or "no skin"

    def interrupt(self) -> None:
        self.state = "searching" if self.state == "searching" else "lost"

    def forget(self) -> None:
        self.state, self.model = "searching", None

    def _learn(self, workspace: Workspace, model: uagm.SkinModel) -> None:
        """Adapt to the proposed skin, or drop a model that no longer fits it, as after a step in the light."""
        grid = workspace.grid
        self._zhang.mask(grid)
        workspace.blobs.label()
        proposed = sum(blob.area for blob in workspace.blobs.largest(1))
        person = uagm.connected_skin(grid, workspace.blobs, model, grid.mask.copy())
        if person is None or np.count_nonzero(person) < MIN_SUPPORT * proposed:
            self.model = None
        else:
            model.learn(grid, person)

    def _follow(self, workspace: Workspace) -> tuple[Blob, ...]:
        if self.model is None:
            return ()
        self.model.mark(workspace.grid)
        workspace.blobs.despeckle()
        workspace.blobs.label()
        return self._list.update(workspace.blobs, int(MIN_SHARE * workspace.grid.mask.size) + 1)
