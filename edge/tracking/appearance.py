"""What the user looks like, learnt while tracking. It lives in memory only, and goes when the user is forgotten."""

from edge.kernels.looks import Looks, blend, similarity

MAX_VIEWS = 32
FIRST_VIEWS = 4  # that are never replaced, so that the memory cannot creep from one person to another
NOVEL = 0.92  # similarity to every view, below which another is kept
MIRRORED = 0.88  # similarity above which another face is taken for a reflection or a photo of this one
PLAINLY_OTHER = 0.65
RECENT_S = 0.15  # over which the latest looks are averaged


class Views:
    """Looks of one face or of several. The reader's looks change with pose and light, so one view will not do."""

    def __init__(self) -> None:
        self._views: list[Looks] = []
        self.joined = b""

    def keep(self, looks: Looks) -> None:
        if similarity(self.joined, looks) < NOVEL:
            views = self._views
            if len(views) == MAX_VIEWS:
                del views[max(range(FIRST_VIEWS, MAX_VIEWS), key=self._redundancy)]
            views.append(looks)
            self.joined = b"".join(views)

    def _redundancy(self, index: int) -> float:
        return similarity(b"".join(self._views[:index] + self._views[index + 1 :]), self._views[index])


class Appearance:
    """One face's views and latest looks, and the views of faces that are known to be other people's."""

    def __init__(self, looks: Looks) -> None:
        self._own, self._strangers, self.recent = Views(), Views(), looks
        self._own.keep(looks)

    def similarity(self, looks: Looks) -> float:
        """From -1 to 1, but 0 for looks that are more like a stranger's."""
        own, strangers = similarity(self._own.joined + self.recent, looks), self._strangers.joined
        return 0.0 if strangers and own <= similarity(strangers, looks) else own

    def see(self, looks: Looks, elapsed: float, learn: bool) -> None:
        """Note looks that are this face's. Keep a view only if `learn`, when nothing is in doubt."""
        self.recent = blend(self.recent, looks, elapsed / (elapsed + RECENT_S))
        if learn:
            self._own.keep(self.recent)

    def see_stranger(self, looks: Looks) -> None:
        """Note the looks of a face that was where this one could not be, unless they are its own in a mirror."""
        if similarity(self._own.joined, looks) < MIRRORED:
            self._strangers.keep(looks)

    def see_unknown(self, looks: Looks) -> None:
        """Note looks that were refused. Only plainly other ones count, or one bad view would shut this face out."""
        if similarity(self._own.joined, looks) < PLAINLY_OTHER:
            self._strangers.keep(looks)
