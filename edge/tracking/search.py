"""Looks for faces in frames of one size, a round of windows at a time, where Zhang's mask proposes skin first."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.sample import Reason
from edge.skin.zhang import Zhang
from edge.tracking.face_track import CONFIRMED, unfit
from edge.tracking.networks import MAX_WINDOWS, FaceNetworks, Reading, apart
from edge.tracking.windows import Windows

SMALLEST = 0.13  # of the frame's width: a window that still catches a face a tenth as wide
SCALE_STEP = 1.85  # between sizes of window
PROPOSAL_CEILING = 100  # see `Zhang.mask`
MAX_LEADS = 3  # windows that one round follows up
SAME_FACE = 0.4  # face widths between two leads
SIZE_REACH = 1.35  # times its own size, up to which a window finds a face

# Each kind of round has a period and a number of windows. At a low frame rate, a round has more to make up.
ROUND_S = 0.1
ROUND_WINDOWS = 16
EAGER_S = 0.5  # after the start or a loss, for which rounds are this many times as frequent
EAGERNESS = 3
RIVAL_ROUND_S = 0.35  # while a face is locked
PROBE_ROUND_S = 0.4  # for faces that are sideways, upside down or too small
SURE = 4.5  # the confidence that such a face needs
UNFIT_S = 1.0  # for which such a face is reported after it was last seen
SLACK_S = 0.005  # so that a period of three frames is not four by rounding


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
    def __init__(self, grid: Grid, zhang: Zhang, networks: FaceNetworks) -> None:
        self._grid, self._zhang, self._networks = grid, zhang, networks
        sizes = [SMALLEST * max(min(grid.width, grid.height * 4 / 3), grid.width / 2)]
        while sizes[-1] * SCALE_STEP < grid.width:
            sizes.append(sizes[-1] * SCALE_STEP)
        self._windows, self._sizes = Windows(grid, sizes), sizes
        self._probes: Windows | None = None
        self._searched = self._probed = self._fit_seen = self._began = -math.inf
        self._unfit: Unfit | None = None

    def begin(self, time: float) -> None:
        """Search eagerly for a while."""
        self._began, self._searched, self._probed = time, -math.inf, time + EAGER_S

    def due(self, time: float) -> bool:
        return time - self._searched >= self._period(time) - SLACK_S

    def rivals_due(self, time: float, wary: bool) -> bool:
        return time - self._searched >= (ROUND_S if wary else RIVAL_ROUND_S) - SLACK_S

    def faces(self, frame: Frame, time: float, likely: Sequence[FaceBox], known: Sequence[FaceBox]) -> list[Reading]:
        """One round, with the `likely` places in it. Returns the confirmed faces other than those `known`."""
        grid, overdue = self._grid, min((time - self._searched) / self._period(time), 2)
        self._searched = time
        self._zhang.mask(grid, PROPOSAL_CEILING)
        if time - self._probed >= PROBE_ROUND_S and not known:
            self._probe(frame, time)
        count = min(round(ROUND_WINDOWS * overdue), MAX_WINDOWS - len(likely))
        return self._confirm(
            frame, time, [*likely, *self._windows.next(self._windows.weights(grid.mask), count)], known
        )

    def rivals(
        self, frame: Frame, time: float, min_rank: float, likely: Sequence[FaceBox], user: FaceBox
    ) -> list[Reading]:
        """One round for faces other than the user's, in `likely` places or in windows that could reach `min_rank`."""
        self._searched, ranks = time, self._windows.ranks
        windows = self._windows.next(ranks * ranks * (ranks * SIZE_REACH >= min_rank), ROUND_WINDOWS)
        return self._confirm(frame, time, [*likely, *windows], [user])

    def unfit_face(self, time: float) -> tuple[Reason, int] | None:
        """Why a face that was just seen cannot be locked, and the clockwise degrees that would turn it upright."""
        face = self._unfit
        if not (face and face.repeated) or time - face.seen > UNFIT_S or time - self._fit_seen < UNFIT_S:
            return None
        return face.reason, round(
            -cmath.phase(face.box.across) / (math.pi / 2)
        ) % 4 * 90 if face.reason != "too small" else 0

    def _period(self, time: float) -> float:
        return ROUND_S / EAGERNESS if time - self._began < EAGER_S else ROUND_S

    def _probe(self, frame: Frame, time: float) -> None:
        if self._probes is None:
            turned = [size * roll for size in self._sizes[1:] for roll in (1j, -1, -1j)]
            self._probes = Windows(self._grid, [*turned, self._sizes[0] / SCALE_STEP])
        self._probed, probes = time, self._probes
        again = [self._unfit.box] if self._unfit and time - self._unfit.seen < UNFIT_S else []
        self._confirm(
            frame, time, again + probes.next(probes.weights(self._grid.mask) / probes.ranks**0.5, ROUND_WINDOWS), []
        )

    def _confirm(
        self, frame: Frame, time: float, windows: Sequence[FaceBox], known: Sequence[FaceBox]
    ) -> list[Reading]:
        faces: list[Reading] = []
        tried: list[FaceBox] = []
        found = list(known)
        for _, box in self._networks.find(frame, windows):
            if len(tried) == MAX_LEADS or _among(box, found + tried):
                continue
            tried.append(box)
            reading = self._networks.close_in(frame, box)
            if reading is None or reading.confidence < CONFIRMED or _among(reading.box, found):
                continue
            reading = self._networks.right_way_up(frame, reading)
            found.append(reading.box)
            if not (reason := unfit(reading.box, frame)):
                faces.append(reading)
                self._fit_seen = time
            elif reason != "no face" and reading.confidence >= SURE:
                self._note_unfit(time, reason, reading.box)
        return faces

    def _note_unfit(self, time: float, reason: Reason, box: FaceBox) -> None:
        again = self._unfit and time - self._unfit.seen < UNFIT_S and apart(box, self._unfit.box) < SAME_FACE
        self._unfit = Unfit(reason, box, time, bool(again))


def _among(box: FaceBox, others: Sequence[FaceBox]) -> bool:
    return any(apart(box, other) < SAME_FACE for other in others)
