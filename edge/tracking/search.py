"""Looks for faces in frames of one size, in rounds of windows, where something is new and Zhang sees skin first."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.sample import Reason
from edge.tracking.clock import has_passed
from edge.tracking.face_track import CONFIRMED, unfit
from edge.tracking.glance import Glance
from edge.tracking.networks import MAX_WINDOWS, FaceNetworks, Reading, among
from edge.tracking.seat import rank
from edge.tracking.windows import Budget, Windows

SMALLEST = 0.13  # of the frame's width: a window that still catches a face a tenth as wide
SCALE_STEP = 1.85  # between sizes of window
MAX_LEADS = 3  # windows that one round follows up
PLAIN_LOGIT = 0.0  # of the finder, for a face that is to take the lock from another
SIZE_ERROR = 1.15  # times by which the finder may misjudge a face's size
SIZE_REACH = 1.35  # times its own size, up to which a window finds a face

ROUND_WINDOWS = 22  # at most
SLOW_FRAME_S = 0.25  # between rounds, beyond which one has twice as many to make up
# Windows a second that get their turn though nothing is new in them.
IDLE_RATE = 15
IDLE_RIVAL_RATE = 2.5
# A lost user seldom comes back much smaller, and most windows are small.
SMALLER = 1.6  # times, beyond which the news in a window counts for less
SMALLER_NEWS = 0.15
PROBE_ROUND_S = 0.55  # between rounds for faces that are sideways, upside down or too small
PANNING_PROBE_S = 1.2  # likewise while the room moves; such advice is for whoever is fitting the camera
SURE = 6.0  # the confidence that such a face needs
UNFIT_S = 1.3  # for which it is reported after it was last seen


class Unfit(NamedTuple):
    """A face that cannot be locked."""

    reason: Reason
    box: FaceBox
    seen: float
    repeated: bool  # seen twice running, so that one false face gives no advice


def beside(face: FaceBox) -> list[FaceBox]:
    """Where a head would be that hides a part of this face."""
    centre, across = face
    return [FaceBox(centre + across * side, 1.1 * across) for side in (-0.9, 0.9, -0.6 - 0.7j, 0.6 - 0.7j, 0.9j)]


class FaceSearch:
    """Before a round, the glance must be taken of its frame."""

    def __init__(self, glance: Glance, networks: FaceNetworks) -> None:
        self._glance, self._networks, grid = glance, networks, glance.grid
        sizes = [SMALLEST * max(min(grid.width, grid.height * 4 / 3), grid.width / 2)]
        while sizes[-1] * SCALE_STEP < grid.width:
            sizes.append(sizes[-1] * SCALE_STEP)
        self._windows, self._sizes = Windows(grid, sizes), sizes
        self._probes: Windows | None = None
        self._budget, self._rival_budget = Budget(IDLE_RATE), Budget(IDLE_RIVAL_RATE)
        self._looked = self._probed = self._fit_seen = -math.inf
        self._seen: list[FaceBox] = []  # in the last round; a face that stays still is no news
        self._unfit: Unfit | None = None

    def due(self, time: float, period: float) -> bool:
        return has_passed(time, self._looked + period)

    def anywhere(
        self, frame: Frame, time: float, likely: Sequence[FaceBox], known: Sequence[FaceBox], size: float
    ) -> list[Reading]:
        """One round with the `likely` places in it, for faces not yet `known`. `size` is the lost user's, or 0."""
        overdue = 2 if SLOW_FRAME_S < time - self._looked < math.inf else 1
        glance, windows, self._looked = self._glance, self._windows, time
        chosen = [*likely, *(box for box in self._seen if not among(box, likely))]
        if self._is_worth_a_round(self._budget, time):
            news = windows.news(glance.news)
            news[windows.sizes < size / SMALLER] *= SMALLER_NEWS
            if count := self._budget.spend(time, news, min(ROUND_WINDOWS * overdue, MAX_WINDOWS - len(chosen))):
                chosen += windows.next(windows.ranks * windows.skin(glance.skin()), news, count)
        faces = self._confirm(frame, time, self._networks.find(frame, chosen), known)
        self._seen = [*known, *(face.box for face in faces)]
        return faces

    def rivals(
        self, frame: Frame, time: float, face: FaceBox, min_rank: float, likely: Sequence[FaceBox]
    ) -> list[Reading]:
        """One round for others than this face, in `likely` places or where they could reach `min_rank`."""
        self._looked, self._seen = time, []
        leads = [
            box
            for box in self._networks.find(frame, self._rival_windows(time, min_rank), PLAIN_LOGIT)
            if rank(*box, *frame.size) * SIZE_ERROR >= min_rank and not _is_rough(box, face)
        ]
        return self._confirm(frame, time, leads + self._networks.find(frame, likely), [face]) if leads or likely else []

    def _rival_windows(self, time: float, min_rank: float) -> list[FaceBox]:
        glance, windows, budget = self._glance, self._windows, self._rival_budget
        if min_rank == math.inf or not self._is_worth_a_round(budget, time):
            return []
        eligible = windows.ranks >= min_rank / SIZE_REACH
        news = windows.news(glance.news) * eligible
        count = budget.spend(time, news, ROUND_WINDOWS)
        return windows.next(windows.ranks**2 * eligible, news, count) if count else []

    def probe(self, frame: Frame, time: float) -> None:
        """If it is time to, look for a face that cannot be locked. An earlier glance will do."""
        glance = self._glance
        if time - self._probed < (PANNING_PROBE_S if glance.panning else PROBE_ROUND_S):
            return
        if self._probes is None:
            turned = [size * roll for size in self._sizes[1:] for roll in (1j, -1, -1j)]
            self._probes = Windows(glance.grid, [*turned, self._sizes[0] / SCALE_STEP])
        self._probed, probes = time, self._probes
        again = [self._unfit.box] if self._unfit and time - self._unfit.seen < UNFIT_S else []
        weights = probes.ranks**0.5 * probes.skin(glance.skin())  # so that the small windows get their turns
        chosen = probes.next(weights, probes.news(glance.news), ROUND_WINDOWS)
        self._confirm(frame, time, self._networks.find(frame, again + chosen), [])

    def unfit_face(self, time: float) -> tuple[Reason, int] | None:
        """Why a face that was just seen cannot be locked, and the clockwise degrees that would turn it upright."""
        face = self._unfit
        if not (face and face.repeated) or time - face.seen > UNFIT_S or time - self._fit_seen < UNFIT_S:
            return None
        quarters = 0 if face.reason == "too small" else round(-cmath.phase(face.box.across) / (math.pi / 2))
        return face.reason, quarters % 4 * 90

    def _is_worth_a_round(self, budget: Budget, time: float) -> bool:
        return not self._glance.quiet or budget.is_idle_due(time)

    def _confirm(self, frame: Frame, time: float, leads: Sequence[FaceBox], known: Sequence[FaceBox]) -> list[Reading]:
        faces: list[Reading] = []
        tried: list[FaceBox] = []
        found = list(known)
        for box in leads:
            if len(tried) == MAX_LEADS or among(box, found + tried) or any(_is_rough(box, f.box) for f in faces):
                continue
            tried.append(box)
            reading = self._networks.close_in(frame, box, found)
            if reading is None or reading.confidence < CONFIRMED or among(reading.box, found):
                continue
            if not among(reading.box, self._seen):
                reading = self._networks.right_way_up(frame, reading)
            found.append(reading.box)
            if not (reason := unfit(*reading.box, frame)):
                faces.append(reading)
                self._fit_seen = time
            elif reason != "no face" and reading.confidence >= SURE:
                self._note_unfit(time, reason, reading.box)
        return faces

    def _note_unfit(self, time: float, reason: Reason, box: FaceBox) -> None:
        again = self._unfit and time - self._unfit.seen < UNFIT_S and among(box, [self._unfit.box])
        self._unfit = Unfit(reason, box, time, bool(again))


def _is_rough(box: FaceBox, face: FaceBox) -> bool:
    """Whether a lead is only this face, as a window too large for it sees it."""
    return abs(box.centre - face.centre) < 0.6 * abs(face.across) and abs(box.across) < 1.8 * abs(face.across)
