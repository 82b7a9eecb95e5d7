"""Holds the user's face and no other, as a state machine.

searching ── a candidate is confirmed ──▶ locked, under a new track
locked ───── the face is not verified ──▶ lost
locked ───── a rival is confirmed ──────▶ locked, under a new track
lost ─────── the user is recognised ────▶ locked
lost ─────── a rival is confirmed ──────▶ locked, under a new track
lost ─────── `forget_after` passes ─────▶ searching
"""

import math
from collections.abc import Callable

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.glance import survey
from edge.sample import Reason, State
from edge.skin.prior import Prior
from edge.tracking.absence import is_at_edge, loss_reason
from edge.tracking.clock import TICK_S, has_passed
from edge.tracking.face_skin import FaceSkin
from edge.tracking.face_track import CLEAR, FaceTrack
from edge.tracking.glance import Glance
from edge.tracking.light import picture_fault
from edge.tracking.networks import FaceNetworks, Reading
from edge.tracking.search import FaceSearch, beside
from edge.tracking.seat import Seat, rank
from edge.tracking.sweeps import FACE_HELD
from edge.tracking.user import User

# Seconds between rounds of the search.
SEARCHING_ROUND_S = 2 * TICK_S
LOST_ROUND_S = 0.1  # also while the locked face is a doubtful choice, or something is in front of it
LOCKED_ROUND_S = FACE_HELD.glance
EAGER_ROUND_S = 1 / 30
EAGER_S = 0.4  # after the start or a loss, for which rounds are that frequent

TRIAL_S = 0.1  # for which a candidate must be read in every frame
RIVAL_TRIAL_S = 0.3  # and one that would take the lock from another, or that may be only half in the frame
LOCKABLE = 2.5  # the mean confidence that every face needs over its trial
USUAL_RANK = 0.2
SMALLNESS_COST = (
    3.0  # more for each factor of e by which its rank is below that: false faces are mostly small and aside
)
MAX_LOCKABLE = 7.0
WORTH_A_TRIAL = 0.1  # of similarity by which one reading may fall short of the user's
SEAT_MERIT = 10.0  # more than any rank
BETTER = 1.1  # times a candidate's rank, at which another face takes its place on trial


class FaceLock:
    """Decides in each frame of one size whether the user's face is there. Any doubt makes that same frame invalid."""

    def __init__(self, glance: Glance, networks: FaceNetworks, prior: Prior, new_track: Callable[[], int]) -> None:
        self._glance, self._networks, self._new_track = glance, networks, new_track
        self._search, self.skin = FaceSearch(glance, networks), FaceSkin(glance, prior)
        self.state: State = "searching"
        self.user: User | None = None
        #: Why the state is not locked, and the clockwise degrees that would turn a face upright.
        self.reason: Reason = "no face"
        self.upright_turn = 0
        self._candidate: FaceTrack | None = None
        self._seat: Seat | None = None
        self._time = self._last_time = self._eager_until = -math.inf

    def update(self, frame: Frame, time: float, seat: Seat | None) -> None:
        """`time` must increase."""
        if self._time == -math.inf:
            self._eager_until = time + EAGER_S
        self._last_time, self._time, self._seat = self._time, time, seat
        match self.state:
            case "locked":
                self.state = self._locked(frame, time)
            case "lost":
                self.state = self._lost(frame, time)
            case "searching":
                self.state = self._searching(frame, time)

    def interrupt(self) -> None:
        """A frame is missing."""
        if self.state == "locked":
            self._lose()
        self.state, self._candidate = "lost" if self.user else "searching", None

    def forget(self) -> None:
        self.state, self.user, self._candidate, self._time = "searching", None, None, -math.inf
        self._glance.forget()

    def _searching(self, frame: Frame, time: float) -> State:
        candidate, search = self._follow_candidate(frame, time), self._search
        if candidate is None:
            readings = self._round(frame, time, SEARCHING_ROUND_S)
        elif search.due(time, TRIAL_S / 2):
            self._glance.take(frame, time)
            better = BETTER * rank(*candidate.box, *frame.size)
            readings = search.rivals(frame, time, candidate.box, better, self._seat_box())
        else:
            readings = []
        for reading in readings:
            if candidate is None or self._merit(reading.box, frame) > BETTER * self._merit(candidate.box, frame):
                candidate = self._candidate = FaceTrack(frame, time, reading, self._networks)
        if candidate:
            trial = RIVAL_TRIAL_S if is_at_edge(candidate.box, *frame.size) else TRIAL_S
            if self._lockable(candidate, frame, trial):
                return self._lock(frame, time, candidate)
        return "searching"

    def _locked(self, frame: Frame, time: float) -> State:
        user = self.user
        assert user
        if not user.face.follow(frame, time):
            self._lose()
            self._explain(frame, time)
            return "lost"
        if self._candidate:
            rival = self._follow_candidate(frame, time)
            if rival and not user.yields_to(rival.box, self._seat):
                self._candidate = None
            elif rival and self._lockable(rival, frame, RIVAL_TRIAL_S):
                return self._lock(frame, time, rival)
        elif self._search.due(time, LOST_ROUND_S if user.doubtful or user.face.is_wary(time) else LOCKED_ROUND_S):
            self._glance.take(frame, time, user.face.box)
            self.skin.adapt(time, user.face.box)
            user.remember_picture(time)
            user.judge(self._seat)
            wary = user.face.is_wary(time)
            likely = (beside(user.face.box) if wary else []) + ([] if user.seated else self._seat_box())
            for reading in self._search.rivals(frame, time, user.face.box, user.rival_rank, likely):
                user.see_bystander(reading.box, reading.looks, time)
                if user.yields_to(reading.box, self._seat):
                    self._candidate = FaceTrack(frame, time, reading, self._networks)
        return "locked"

    def _lost(self, frame: Frame, time: float) -> State:
        user = self.user
        assert user
        if user.face.look_again(frame, time):
            return self._take_back()
        self._follow_candidate(frame, time)
        if readings := self._round(frame, time, LOST_ROUND_S):
            self._choose_candidate(frame, time, user, readings)
        candidate = self._candidate
        if candidate and _tried(candidate, TRIAL_S):
            if self._evidence(user, candidate) >= 0:
                user.face.resume(candidate)
                return self._take_back()
            if not user.yields_to(candidate.box, self._seat):
                self._candidate = None
            elif self._lockable(candidate, frame, RIVAL_TRIAL_S):
                return self._lock(frame, time, candidate)
        return "lost"

    def _choose_candidate(self, frame: Frame, time: float, user: User, readings: list[Reading]) -> None:
        """The face that is most like the lost user goes on trial, if it is worth one and beats the one that is."""
        best = self._evidence(user, self._candidate) if self._candidate else -math.inf
        for reading in readings:
            evidence = user.recognition(reading.box, reading.looks, time)
            if evidence > best and (evidence > -WORTH_A_TRIAL or user.yields_to(reading.box, self._seat)):
                self._candidate, best = FaceTrack(frame, time, reading, self._networks), evidence
            elif reading.hidden < CLEAR:
                user.face.appearance.see_unknown(reading.looks)

    def _evidence(self, user: User, candidate: FaceTrack) -> float:
        return user.recognition(candidate.box, candidate.appearance.recent, candidate.began)

    def _take_back(self) -> State:
        self._candidate, self.upright_turn = None, 0
        return "locked"

    def _lockable(self, candidate: FaceTrack, frame: Frame, trial: float) -> bool:
        """A candidate that has had its trial and failed it is dropped, so that the search goes on."""
        if not _tried(candidate, trial):
            return False
        smallness = math.log(USUAL_RANK / self._merit(candidate.box, frame))
        if candidate.mean_confidence < min(LOCKABLE + SMALLNESS_COST * smallness, MAX_LOCKABLE):
            self._candidate = None
        return self._candidate is not None

    def _lock(self, frame: Frame, time: float, face: FaceTrack) -> State:
        self._glance.take(frame, time, face.box)
        self.user = User(face, self._new_track(), self.skin.fit(time, face.box), self._glance.grid)
        self.user.judge(self._seat)
        return self._take_back()

    def _lose(self) -> None:
        self._eager_until, self._candidate = self._time + EAGER_S, None

    def _follow_candidate(self, frame: Frame, time: float) -> FaceTrack | None:
        candidate = self._candidate
        if candidate and not (candidate.follow(frame, time, read=True) and not _failed(candidate)):
            self._candidate = None
        return self._candidate

    def _round(self, frame: Frame, time: float, period: float) -> list[Reading]:
        """The faces that a round of the search finds, if one is due."""
        search, eager = self._search, time < self._eager_until
        period = EAGER_ROUND_S if eager else period
        readings = []
        if due := search.due(time, period):
            self._explain(frame, time)
            likely = self._seat_box() + (self.user.likely_places(time) if self.user else [])
            known = [self._candidate.box] if self._candidate else []
            readings = search.anywhere(frame, time, likely, known, abs(self.user.face.box.across) if self.user else 0)
        if not (eager or self._candidate) and (not due or time - self._last_time >= period):
            search.probe(frame, time)  # in a frame of its own, if there is one between rounds
        return readings

    def _explain(self, frame: Frame, time: float) -> None:
        self._glance.take(frame, time)
        grid = self._glance.grid
        unfit, self.upright_turn = self._search.unfit_face(time) or (None, 0)
        fault, user = unfit or picture_fault(survey(grid.rgb)), self.user
        self.reason = fault or (loss_reason(grid, user.picture, user.face) if user else "no face")

    def _seat_box(self) -> list[FaceBox]:
        return [self._seat.box] if self._seat else []

    def _merit(self, box: FaceBox, frame: Frame) -> float:
        """A face at the calibrated seat comes before any other."""
        return float(rank(*box, *frame.size)) + (SEAT_MERIT if self._seat and self._seat.holds(box) else 0)


def _failed(candidate: FaceTrack) -> bool:
    return _tried(candidate, TRIAL_S) and candidate.mean_confidence < LOCKABLE


def _tried(candidate: FaceTrack, trial: float) -> bool:
    return has_passed(candidate.seen, candidate.began + trial)
