"""Holds the user's face and no other: searching, locked and lost."""

from edge.frame import Frame
from edge.kernels.crops import Pose
from edge.sample import Face, Reason, State
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang
from edge.tracking.face_check import CONFIRMED, RETURNING, FaceCheck
from edge.tracking.held import Held
from edge.tracking.light import light_fault, light_fault_at
from edge.tracking.search import seatedness
from edge.tracking.seat import GAP
from edge.tracking.view import View

WINDOWS_A_FRAME = 16
PROPOSAL_CEILING = 100  # see `Zhang.mask`
FRAMES_TO_LOCK = 4
FRAMES_TO_RETURN = 3  # after more than a brief loss


class FaceLock:
    """Decides in each frame whether the user's face is there. Any doubt makes that same frame invalid."""

    CELLS_ACROSS = 80  # colour need only be coarse here, as the face's luma gives the fine position

    def __init__(self, check: FaceCheck, zhang: Zhang, prior: Prior, forget_after: float) -> None:
        self._check, self._zhang, self._prior, self._forget_after = check, zhang, prior, forget_after
        self.state: State = "searching"
        self._user: Held | None = None
        self._trial: Held | None = None
        self._track = 0

    def update(self, frame: Frame, view: View, time: float) -> Face | Reason:
        """Leaves the frame's skin in the view's mask."""
        if self._user and not -GAP <= time - self._user.seat.last_time <= self._forget_after:
            self.forget()
        user = self._user
        if user is None:
            user = self._search(frame, view, time)
        elif not (self.state == "locked" and user.follow(frame, view, time, self._check)):
            user = self._take_back(user, frame, view, time)
        if user:
            self.state = "locked"
            return user.face(self._track)
        self.state = "lost" if self._user else "searching"
        return self._reason(frame, view)

    def interrupt(self) -> None:
        """A frame is missing."""
        self.state, self._trial = "lost" if self._user else "searching", None

    def forget(self) -> None:
        self._user = None
        self.interrupt()

    def _search(self, frame: Frame, view: View, time: float) -> Held | None:
        def rank(pose: Pose) -> float:
            return seatedness(pose, frame.width, frame.height)

        self._zhang.mask(view.grid, PROPOSAL_CEILING)
        windows = view.windows.next(view.grid.mask, WINDOWS_A_FRAME)
        trial = self._continue_trial(frame, view, time)
        for pose in self._check.faces(frame, windows, CONFIRMED, known=trial.pose if trial else None):
            if trial is None or rank(pose) > 1.02 * rank(trial.pose):
                trial = self._begin_trial(frame, view, pose, time) or trial
        self._trial = trial
        if trial is None or trial.frames < FRAMES_TO_LOCK:
            return None
        self._user, self._trial = trial, None
        self._track += 1
        return trial

    def _take_back(self, user: Held, frame: Frame, view: View, time: float) -> Held | None:
        seat = user.seat
        bar, frames = (RETURNING, 1) if seat.just_left(time) else (CONFIRMED, FRAMES_TO_RETURN)
        trial = self._continue_trial(frame, view, time)
        if trial is None or not seat.admits(trial.pose, time):
            admitted = (pose for pose in self._check.faces(frame, seat.windows(time), bar) if seat.admits(pose, time))
            pose = next(admitted, None)
            trial = self._begin_trial(frame, view, pose, time) if pose else None
        self._trial = trial
        if trial and trial.frames >= frames:
            user.resume(frame, time, trial)
            self._trial = None
            return user
        user.skin.mark(view)
        return None

    def _begin_trial(self, frame: Frame, view: View, pose: Pose, time: float) -> Held | None:
        trial = Held(frame, pose, time, self._prior)
        return trial if trial.accept(view, time) else None

    def _continue_trial(self, frame: Frame, view: View, time: float) -> Held | None:
        """A face on trial must pass the strict check in every frame."""
        trial, check = self._trial, self._check
        if trial and trial.follow(frame, view, time, check) and check.confirmed(frame, trial.pose, CONFIRMED):
            return trial
        return None

    def _reason(self, frame: Frame, view: View) -> Reason:
        fault = light_fault(view.grid.rgb[:, ::2, ::2])
        if fault or not self._user:
            return fault or "no face"
        last = self._user.seat.last
        return light_fault_at(view.grid, last) or (
            "covered" if self._check.check(frame, last).covered > 0 else "no face"
        )
