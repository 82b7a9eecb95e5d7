"""A coarse look at the whole frame, a few times a second. By it, every search spends its time on what is new."""

import math

import numpy as np

from edge.frame import Frame, Pixels
from edge.kernels.blobs import Blobs
from edge.kernels.crops import FaceBox
from edge.kernels.glance import ChangeDetector
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import ENTERED, MAX_GLANCE_SIDE, NEW
from edge.kernels.window import Window
from edge.skin.zhang import Thresholds, Zhang, hysteresis
from edge.tracking.face_blob import clear_head, clear_neck

NEWS_S = 1.0  # over which what was new fades, so that it gets several looks
MIN_CELLS = 12  # of news; the smallest hand covers about twenty-five
HALO = 1.4  # times the size of the head, within which its hair and the room that it uncovers are no news
THRESHOLDS_S = 1.0  # for which Zhang's thresholds are kept
PROPOSAL_CEILING = 100  # see `Zhang.choose`


class Glance:
    """For frames of this one's size. Colour need only be coarse, as the face's luma gives the fine position."""

    def __init__(self, frame: Frame, zhang: Zhang) -> None:
        step = -(-max(frame.width, frame.height) // MAX_GLANCE_SIDE)
        step += step % 2 if step > 1 else 0  # an even step falls on chroma samples
        #: The colours when it was last taken. Its mask is anyone's to work in.
        self.grid = Window.over(frame, step)
        self._news = Window.over(frame, step)
        self.blobs, self._probabilities = Blobs(self.grid), ProbabilityMap(self.grid, zhang.table.levels)
        self.zhang, self._detector = zhang, ChangeDetector(self.grid, self._news)
        self._thresholds = Thresholds(0, 0, 0, False)
        self.time = self._looked_up = self._chosen = -math.inf
        #: Whether the room had moved since the glance before.
        self.panning = False
        #: Whether there is too little news to be anything, but for what a pan has brought in.
        self.quiet = False

    def take(self, frame: Frame, time: float, user: FaceBox | None = None) -> None:
        """Look at this frame, unless that has been done. The `user`'s head is not news, however it moves."""
        if time == self.time:
            return
        self.grid.read(frame)
        self.panning = self._detector.notice(_fading(time - self.time))
        if self.time == -math.inf:
            self.news.fill(NEW)
        if user:
            clear_head(self._news, FaceBox(user.centre, HALO * user.across))
            clear_neck(self._news, user)
        self.time, self.quiet = time, int(np.count_nonzero(self.news > ENTERED)) < MIN_CELLS

    def forget(self) -> None:
        """At the next glance everything is new."""
        self.time = self._chosen = -math.inf

    @property
    def news(self) -> Pixels:
        """For each cell, NEW if it has just come to show something else, and less as that grows old."""
        return self._news.mask

    def new_since(self, time: float) -> Pixels:
        """1 for each cell in which something has come since the glance at `time`, other than by a pan."""
        return (self.news > max(NEW - _fading(self.time - time), ENTERED)).view(np.uint8)

    @property
    def levels(self) -> Pixels:
        """Zhang's probability map."""
        return self._looked_up_map().levels

    def skin(self) -> Pixels:
        """Zhang's mask, in the grid's."""
        probabilities = self._looked_up_map()
        if self.time - self._chosen >= THRESHOLDS_S:
            self._thresholds, self._chosen = self.zhang.choose(probabilities, PROPOSAL_CEILING), self.time
        hysteresis(probabilities, self._thresholds, self.blobs)
        return self.grid.mask

    def _looked_up_map(self) -> ProbabilityMap:
        if self._looked_up != self.time:
            self._probabilities.look_up()
            self._looked_up = self.time
        return self._probabilities


def _fading(elapsed: float) -> int:
    return round(NEW * min(elapsed / NEWS_S, 1))
