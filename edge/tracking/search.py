"""Looks for faces in frames of one size, a round of windows at a time, where Zhang's mask proposes skin first."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.sample import Reason
from edge.skin.zhang import Zhang
from edge.tracking.face_track import CONFIRMED, unfit
from edge.tracking.networks import MAX_WINDOWS, FaceNetworks, Reading, apart
from edge.tracking.seat import rank
from edge.tracking.windows import Windows

SMALLEST = 0.13  # of the frame's width: a window that still catches a face a tenth as wide
SCALE_STEP = 1.85  # between sizes of window
PROPOSAL_CEILING = 100  # see `Zhang.mask`
MAX_LEADS = 3  # windows that one round follows up
SAME_FACE = 0.4  # face widths between two leads
RIVAL_LOGIT = 0.0  # of the finder: a face that is to win must be a plain one
SIZE_ERROR = 1.15  # times by which the finder may misjudge a face's size
SIZE_REACH = 1.35  # times its own size, up to which a window finds a face

ROUND_WINDOWS = 22  # or up to twice as many at a low frame rate, when a round has more to make up
SLACK_S = 0.005  # so that a period of three frames is not four by rounding
MIN_CHANGE = 12  # levels by which a cell must differ to show movement
MIN_CHANGED_CELLS = 4
STILL_S = 2.0  # without movement, by when every window has had its turn
STILL_ROUND_S = 1.0  # between rounds after that
PROBE_ROUND_S = 0.55  # between rounds for faces that are sideways, upside down or too small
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
    def __init__(self, grid: Grid, zhang: Zhang, networks: FaceNetworks) -> None:
        self._grid, self._zhang, self._networks = grid, zhang, networks
        sizes = [SMALLEST * max(min(grid.width, grid.height * 4 / 3), grid.width / 2)]
        while sizes[-1] * SCALE_STEP < grid.width:
            sizes.append(sizes[-1] * SCALE_STEP)
        self._windows, self._sizes = Windows(grid, sizes), sizes
        self._probes: Windows | None = None
        self._green = grid.rgb[1].copy()
        self._looked = self._searched = self._moved = self._probed = self._fit_seen = -math.inf
        self._unfit: Unfit | None = None

    def due(self, time: float, period: float) -> bool:
        return time - self._looked >= period - SLACK_S

    def anywhere(
        self, frame: Frame, time: float, period: float, likely: Sequence[FaceBox], known: Sequence[FaceBox], idle: bool
    ) -> list[Reading]:
        """One round with the `likely` places in it, for faces not yet `known`. The grid must hold the frame.

        If `idle`, most rounds are left out while nothing moves.
        """
        grid, overdue, self._looked = self._grid, min((time - self._looked) / period, 2), time
        if (
            np.count_nonzero(np.abs(np.subtract(grid.rgb[1], self._green, dtype=np.int16)) > MIN_CHANGE)
            >= MIN_CHANGED_CELLS
        ):
            self._green[:], self._moved = grid.rgb[1], time
        elif idle and time - self._moved > STILL_S and time - self._searched < STILL_ROUND_S:
            return []
        self._searched = time
        self._zhang.mask(grid, PROPOSAL_CEILING)
        count = min(round(ROUND_WINDOWS * overdue), MAX_WINDOWS - len(likely))
        windows = [*likely, *self._windows.next(self._windows.weights(grid.mask), count)]
        return self._confirm(frame, time, self._leads(frame, windows), known)

    def rivals(
        self, frame: Frame, time: float, face: FaceBox, min_rank: float, likely: Sequence[FaceBox]
    ) -> list[Reading]:
        """One round for others than this face, in `likely` places or where they could reach `min_rank`."""
        self._looked, ranks = time, self._windows.ranks
        windows = self._windows.next(ranks * ranks * (ranks * SIZE_REACH >= min_rank), ROUND_WINDOWS)
        leads = [
            box
            for logit, box in self._networks.find(frame, windows)
            if logit > RIVAL_LOGIT
            and rank(box, frame.width, frame.height) * SIZE_ERROR >= min_rank
            and not _is_rough(box, face)
        ]
        return self._confirm(frame, time, leads + self._leads(frame, likely), [face])

    def probe(self, frame: Frame, time: float) -> None:
        """If it is time to, look for a face that cannot be locked."""
        if time - self._probed < PROBE_ROUND_S:
            return
        if self._probes is None:
            turned = [size * roll for size in self._sizes[1:] for roll in (1j, -1, -1j)]
            self._probes = Windows(self._grid, [*turned, self._sizes[0] / SCALE_STEP])
        self._probed, probes = time, self._probes
        again = [self._unfit.box] if self._unfit and time - self._unfit.seen < UNFIT_S else []
        weights = probes.weights(self._grid.mask) / np.sqrt(probes.ranks)  # so that the small windows get their turns
        self._confirm(frame, time, self._leads(frame, again + probes.next(weights, ROUND_WINDOWS)), [])

    def unfit_face(self, time: float) -> tuple[Reason, int] | None:
        """Why a face that was just seen cannot be locked, and the clockwise degrees that would turn it upright."""
        face = self._unfit
        if not (face and face.repeated) or time - face.seen > UNFIT_S or time - self._fit_seen < UNFIT_S:
            return None
        quarters = 0 if face.reason == "too small" else round(-cmath.phase(face.box.across) / (math.pi / 2))
        return face.reason, quarters % 4 * 90

    def _leads(self, frame: Frame, windows: Sequence[FaceBox]) -> list[FaceBox]:
        return [box for _, box in self._networks.find(frame, windows)]

    def _confirm(self, frame: Frame, time: float, leads: Sequence[FaceBox], known: Sequence[FaceBox]) -> list[Reading]:
        faces: list[Reading] = []
        tried: list[FaceBox] = []
        found = list(known)
        for box in leads:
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


def _is_rough(box: FaceBox, face: FaceBox) -> bool:
    """Whether a lead is only this face, as a window too large for it sees it."""
    return abs(box.centre - face.centre) < 0.6 * abs(face.across) and abs(box.across) < 1.8 * abs(face.across)
