"""Holds the user's face and no other: searching, locked and lost."""

import cmath
import math
from collections.abc import Iterator

from edge.frame import Frame
from edge.kernels.crops import Pose
from edge.sample import Face, Reason, State
from edge.skin.prior import Prior
from edge.skin.zhang import Zhang
from edge.tracking.face_check import CONFIRMED, COVERED, PROMISING, FaceCheck, Verdict, apart
from edge.tracking.face_skin import FaceSkin
from edge.tracking.follow import Follower
from edge.tracking.light import light_fault
from edge.tracking.search import seatedness
from edge.tracking.seat import BRIEF, Seat
from edge.tracking.view import View

WINDOWS_A_FRAME = 16
LEADS_A_FRAME = 2  # windows that are followed up
PROPOSAL_CEILING = 100  # see `Zhang.mask`
FRAMES_TO_LOCK = 4
FRAMES_TO_RETURN = 3  # after more than a brief loss
GAP = 0.25  # seconds between frames across which a face is not followed but looked for
MOST_TILT = math.radians(55)  # the networks see crops turned upright, so they cannot tell


class Held:
    """A face that is being followed: the user's, or one on trial."""

    def __init__(self, frame: Frame, pose: Pose, time: float, prior: Prior) -> None:
        self.follower, self.skin, self.seat = Follower(frame, pose), FaceSkin(prior), Seat(pose, time)
        self.frames, self.offset = 0, 0j


class FaceLock:
    """Decides in each frame whether the user's face is there. Any doubt makes that same frame invalid."""

    CELLS_ACROSS = 80  # colour need only be coarse here, as the face's luma gives the fine position

    def __init__(self, check: FaceCheck, zhang: Zhang, prior: Prior, forget_after: float) -> None:
        self._check, self._zhang, self._prior, self._forget_after = check, zhang, prior, forget_after
        self.state: State = "searching"
        self._user: Held | None = None
        self._trial: Held | None = None
        self._track = 0
        self._covered = False

    def update(self, frame: Frame, view: View, time: float) -> Face | Reason:
        """Leaves the frame's skin in the view's mask."""
        user, self._covered = self._user, False
        if user and not -GAP <= time - user.seat.last_time <= self._forget_after:
            self.forget()
            user = None
        if user is None:
            user = self._search(frame, view, time)
        elif not (self.state == "locked" and self._follow(user, frame, view, time)):
            user = self._take_back(user, frame, view, time)
        if user is None:
            self.interrupt(keep_trial=True)
            return self._reason(view)
        self.state = "locked"
        centre, across = user.follower.pose
        width = abs(across)
        point = centre + user.offset * width
        x, y, size, angle = point.real, point.imag, width, math.degrees(cmath.phase(across))
        return Face(
            round(100 * x) / 100, round(100 * y) / 100, round(10 * size) / 10, self._track, round(10 * angle) / 10
        )

    def interrupt(self, keep_trial: bool = False) -> None:
        """There was no frame, or no face in it."""
        self.state = "lost" if self._user else "searching"
        if not keep_trial:
            self._trial = None

    def forget(self) -> None:
        self._user = self._trial = None
        self.state = "searching"

    def _follow(self, held: Held, frame: Frame, view: View, time: float) -> bool:
        follower = held.follower
        if time - held.seat.last_time > GAP:
            return False
        if not follower.follow(frame, self._check):
            # A fast move, a turn or a change of light: the face must then pass the strict check, close by.
            pose = self._confirmed(frame, Verdict(0.0, 0.0, follower.expected()))
            if pose is None or not held.seat.continues(pose):
                return False
            follower.jump(frame, pose, moving=True)
        return self._accept(held, view, time)

    def _accept(self, held: Held, view: View, time: float) -> bool:
        """The last tests of a face that the networks have passed: it is in the frame, and has skin on it."""
        pose, grid = held.follower.pose, view.grid
        if not (0 <= pose.centre.real < grid.width and 0 <= pose.centre.imag < grid.height):
            return False
        if abs(cmath.phase(pose.across)) > MOST_TILT:
            return False
        offset = held.skin.centroid(view, pose)
        if offset is None or (held.skin.grey and light_fault(grid.rgb)):
            return False
        held.frames += 1
        held.offset += (offset - held.offset) * (
            1 / held.frames if held.frames <= FRAMES_TO_LOCK else held.follower.change / 50
        )
        held.seat.see(pose, time)
        return True

    def _search(self, frame: Frame, view: View, time: float) -> Held | None:
        self._zhang.mask(view.grid, PROPOSAL_CEILING)
        windows = view.windows.next(view.grid.mask, WINDOWS_A_FRAME)
        trial = self._continue_trial(frame, view, time)
        for pose in self._faces(frame, windows, trial):
            rank = seatedness(pose, frame.width, frame.height)
            if trial is None or rank > 1.02 * seatedness(trial.follower.pose, frame.width, frame.height):
                trial = self._begin_trial(frame, view, pose, time) or trial
        self._trial = trial
        if trial is None or trial.frames < FRAMES_TO_LOCK:
            return None
        self._user, self._trial = trial, None
        self._track += 1
        return trial

    def _take_back(self, user: Held, frame: Frame, view: View, time: float) -> Held | None:
        seat = user.seat
        trial = self._continue_trial(frame, view, time)
        if trial is None:
            for pose in self._faces(frame, seat.windows(time), None):
                if seat.admits(pose, time):
                    trial = trial or self._begin_trial(frame, view, pose, time)
        self._trial = trial
        if trial and trial.frames >= (1 if time - seat.last_time <= BRIEF else FRAMES_TO_RETURN):
            user.skin, self._trial = trial.skin, None
            user.follower.jump(frame, trial.follower.pose, moving=False)
            seat.see(user.follower.pose, time)
            return user
        if user.skin.model:
            user.skin.model.mark(view.grid)
            view.blobs.despeckle()
        return None

    def _begin_trial(self, frame: Frame, view: View, pose: Pose, time: float) -> Held | None:
        trial = Held(frame, pose, time, self._prior)
        return trial if self._accept(trial, view, time) else None

    def _continue_trial(self, frame: Frame, view: View, time: float) -> Held | None:
        """A face on trial must pass the strict check in every frame."""
        trial = self._trial
        if trial and self._follow(trial, frame, view, time) and self._strictly(frame, trial.follower.pose):
            return trial
        return None

    def _faces(self, frame: Frame, windows: list[Pose], known: Held | None) -> Iterator[Pose]:
        """The confirmed faces that the most promising windows lead to, other than the one `known`."""
        tried = [known.follower.pose] if known else []
        limit = len(tried) + LEADS_A_FRAME
        verdicts = self._check.scan(frame, windows)
        self._covered |= self._user is not None and any(verdict.covered > COVERED for verdict in verdicts[:1])
        for verdict in sorted(verdicts, key=lambda verdict: -verdict.face):
            if verdict.face < PROMISING or len(tried) == limit:
                return
            if all(apart(verdict.pose, pose) > 0.4 for pose in tried):
                tried.append(verdict.pose)
                if pose := self._confirmed(frame, verdict):
                    yield pose

    def _confirmed(self, frame: Frame, lead: Verdict) -> Pose | None:
        framed = self._check.frame_face(frame, lead)
        return self._strictly(frame, framed.pose) if framed else None

    def _strictly(self, frame: Frame, pose: Pose) -> Pose | None:
        verdict = self._check.confirm(frame, pose)
        self._covered |= verdict.covered > COVERED
        passed = verdict.face >= CONFIRMED and verdict.covered <= COVERED and apart(verdict.pose, pose) < 0.2
        return verdict.pose if passed else None

    def _reason(self, view: View) -> Reason:
        rgb = view.grid.rgb
        fault = light_fault(rgb[:, ::4, ::4])
        if self._user and not fault:
            centre, across = self._user.seat.last
            x, y, reach = (int(value / view.grid.step) for value in (centre.real, centre.imag, 0.3 * abs(across)))
            fault = light_fault(rgb[:, max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1])
            if fault == "no colour":
                fault = None  # a white wall behind an empty seat
        return fault or ("covered" if self._covered and self._user else "no face")
