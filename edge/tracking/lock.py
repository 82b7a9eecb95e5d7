"""Holds the user's face and no other: searching, locked and lost."""

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.sample import Face, Reason, State
from edge.skin.prior import Prior
from edge.skin.uagm import SkinModel
from edge.skin.zhang import Zhang
from edge.tracking.face_check import CONFIRMED, RETURNING, FaceCheck
from edge.tracking.face_track import FaceTrack
from edge.tracking.light import light_fault, light_fault_at
from edge.tracking.search import seat_score
from edge.tracking.seat import MAX_GAP_S
from edge.tracking.workspace import Workspace

WINDOWS_PER_FRAME = 16
PROPOSAL_CEILING = 100  # see `Zhang.mask`
FRAMES_TO_LOCK = 4
FRAMES_TO_RETURN = 3  # after more than a brief loss


class FaceLock:
    """Decides in each frame whether the user's face is there. Any doubt makes that same frame invalid."""

    CELLS_ACROSS = 80  # colour need only be coarse here, as the face's luma gives the fine position

    def __init__(self, check: FaceCheck, zhang: Zhang, prior: Prior, forget_after: float) -> None:
        self._check, self._zhang, self._prior, self._forget_after = check, zhang, prior, forget_after
        self.state: State = "searching"
        self._user: FaceTrack | None = None
        self._candidate: FaceTrack | None = None
        self._track = 0

    def update(self, frame: Frame, workspace: Workspace, time: float) -> Face | Reason:
        """Leaves the frame's skin in the workspace's mask."""
        if self._user and not -MAX_GAP_S <= time - self._user.seat.last_time <= self._forget_after:
            self.forget()
        user = self._user
        if user is None:
            user = self._search(frame, workspace, time)
        elif not (self.state == "locked" and user.follow(frame, workspace, time, self._check)):
            user = self._take_back(user, frame, workspace, time)
        if user:
            self.state = "locked"
            return user.face(self._track)
        self.state = "lost" if self._user else "searching"
        return self._reason(frame, workspace)

    @property
    def seen(self) -> tuple[FaceBox | None, SkinModel | None]:
        """The user's face and its skin, if the last frame confirmed it."""
        user = self._user
        return (user.box, user.skin.model) if user and self.state == "locked" else (None, None)

    def interrupt(self) -> None:
        """A frame is missing."""
        self.state, self._candidate = "lost" if self._user else "searching", None

    def forget(self) -> None:
        self._user = None
        self.interrupt()

    def _search(self, frame: Frame, workspace: Workspace, time: float) -> FaceTrack | None:
        def rank(box: FaceBox) -> float:
            return seat_score(box, frame.width, frame.height)

        self._zhang.mask(workspace.grid, PROPOSAL_CEILING)
        windows = workspace.windows.next(workspace.grid.mask, WINDOWS_PER_FRAME)
        candidate = self._continue_candidate(frame, workspace, time)
        for box in self._check.faces(frame, windows, CONFIRMED, known=candidate.box if candidate else None):
            if candidate is None or rank(box) > 1.02 * rank(candidate.box):
                candidate = self._begin_candidate(frame, workspace, box, time) or candidate
        self._candidate = candidate
        if candidate is None or candidate.frames < FRAMES_TO_LOCK:
            return None
        self._user, self._candidate = candidate, None
        self._track += 1
        return candidate

    def _take_back(self, user: FaceTrack, frame: Frame, workspace: Workspace, time: float) -> FaceTrack | None:
        seat = user.seat
        threshold, frames = (RETURNING, 1) if seat.just_left(time) else (CONFIRMED, FRAMES_TO_RETURN)
        candidate = self._continue_candidate(frame, workspace, time)
        if candidate is None or not seat.admits(candidate.box, time):
            admitted = (
                box for box in self._check.faces(frame, seat.windows(time), threshold) if seat.admits(box, time)
            )
            box = next(admitted, None)
            candidate = self._begin_candidate(frame, workspace, box, time) if box else None
        self._candidate = candidate
        if candidate and candidate.frames >= frames:
            user.resume(frame, time, candidate)
            self._candidate = None
            return user
        user.skin.mark(workspace)
        return None

    def _begin_candidate(self, frame: Frame, workspace: Workspace, box: FaceBox, time: float) -> FaceTrack | None:
        candidate = FaceTrack(frame, box, time, self._prior)
        return candidate if candidate.accept(workspace, time) else None

    def _continue_candidate(self, frame: Frame, workspace: Workspace, time: float) -> FaceTrack | None:
        """A candidate must pass the strict check in every frame."""
        candidate, check = self._candidate, self._check
        if (
            candidate
            and candidate.follow(frame, workspace, time, check)
            and check.confirmed(frame, candidate.box, CONFIRMED)
        ):
            return candidate
        return None

    def _reason(self, frame: Frame, workspace: Workspace) -> Reason:
        fault = light_fault(workspace.grid.rgb[:, ::2, ::2])
        if fault or not self._user:
            return fault or "no face"
        last = self._user.seat.last
        return light_fault_at(workspace.grid, last) or (
            "covered" if self._check.check(frame, last).covered > 0 else "no face"
        )
