"""What the user looks like, learnt while tracking. It lives in memory only, and goes when the user is forgotten."""

import math

import numpy as np

from edge.tracking.networks import LOOKS_SIZE, Looks

MAX_VIEWS = 32
FIRST_VIEWS = 4  # that are never replaced, so that the memory cannot creep from one person to another
NOVEL = 0.92  # similarity to every view, below which another is kept
MIRRORED = 0.88  # similarity above which another face is taken for a reflection or a photo of this one
PLAINLY_OTHER = 0.65
RECENT_S = 0.15  # over which the latest looks are averaged


class Views:
    """Looks of one face or of several. The reader's looks change with pose and light, so one view will not do."""

    def __init__(self) -> None:
        self._views, self._count = np.zeros((MAX_VIEWS, LOOKS_SIZE)), 0

    def similarity(self, looks: Looks) -> float:
        """To the closest view."""
        return float(max(self._kept.dot(looks).tolist())) if self._count else 0.0

    def keep(self, looks: Looks) -> None:
        if self.similarity(looks) < NOVEL:
            self._views[self._count if self._count < MAX_VIEWS else self._most_redundant()] = looks
            self._count += 1
            self._kept = self._views[: self._count]

    def _most_redundant(self) -> int:
        alike = self._views[FIRST_VIEWS:] @ self._views.T
        np.fill_diagonal(alike[:, FIRST_VIEWS:], 0)
        return FIRST_VIEWS + int(alike.max(axis=1).round(9).argmax())


class Appearance:
    """One face's views and latest looks, and the views of faces that are known to be other people's."""

    def __init__(self, looks: Looks) -> None:
        self._own, self._strangers, self.recent = Views(), Views(), looks
        self._own.keep(looks)

    def similarity(self, looks: Looks) -> float:
        """From -1 to 1; but 0 for looks that are more like a stranger's."""
        own = max(self._own.similarity(looks), float(self.recent.dot(looks)))
        return own if own > self._strangers.similarity(looks) else 0.0

    def see(self, looks: Looks, elapsed: float, learn: bool) -> None:
        """Note looks that are this face's. Keep a view only if `learn`, when nothing is in doubt."""
        mean = self.recent + (looks - self.recent) * (elapsed / (elapsed + RECENT_S))
        self.recent = mean / math.sqrt(mean.dot(mean))
        if learn:
            self._own.keep(self.recent)

    def see_stranger(self, looks: Looks) -> None:
        """Note the looks of a face that was where this one could not be, unless they are its own in a mirror."""
        if self._own.similarity(looks) < MIRRORED:
            self._strangers.keep(looks)

    def see_unknown(self, looks: Looks) -> None:
        """Note looks that were refused. Only plainly other ones count, or one bad view would shut this face out."""
        if self._own.similarity(looks) < PLAINLY_OTHER:
            self._strangers.keep(looks)
