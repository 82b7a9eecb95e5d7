"""The locked face: how it is known again after a loss, and how good a choice it has shown itself to be."""

import math
from collections import deque
from typing import NamedTuple

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.grid import Grid
from edge.kernels.looks import Looks, similarity
from edge.tracking.absence import has_left
from edge.tracking.colours import Snapshot, colours_of, light_of
from edge.tracking.face_track import NEAR, FaceTrack
from edge.tracking.networks import apart
from edge.tracking.seat import Seat, rank

MAX_OFFSET = 0.12  # face widths from the face's centre to its skin's centroid, which a mask moves up

RECOGNISED = 0.86  # the similarity at which a face is the user's, with no other evidence
COLOURS_WEIGHT = 0.1  # off that if it has the user's size, skin, hair and clothes; on top if it plainly has not
IN_PLACE_BONUS = 0.06  # off that, if it is just where the user's vanished, with nobody seen near
UNLIKE = 0.6  # the similarity below which no colours can make a face worth a trial
SNAPSHOTS = 6  # of the last few seconds. In any one of them a hand may be up, or a shadow passing.
SNAPSHOT_S = 0.42  # between them, at the least
MAX_SPEED = 8.0  # face widths a second. A face further away than the user could have gone is someone else's.
BYSTANDER_S = 0.7  # for which a bystander is expected near where last seen
MAX_BYSTANDERS = 3

# Times the locked face's rank, at which another is clearly the better choice.
BETTER_THAN_PICTURE = 1.6
BETTER_THAN_PERSON = 2.5  # once the locked face has turned, which a poster cannot
POOR_RANK = 0.15
ALIVE_TURN = 0.08  # radians


class Bystander(NamedTuple):
    box: FaceBox
    looks: Looks
    seen: float


class User:
    """`grid` holds the frame in which the face was locked, and is shared with the search."""

    def __init__(self, face: FaceTrack, track: int, offset: complex, grid: Grid) -> None:
        self.face, self.track, self._grid = face, track, grid
        #: From the face's centre to the point, in face widths. It is measured once, so that a shadow is no command.
        self.offset = offset * min(1, MAX_OFFSET / (abs(offset) or 1))
        #: Whether the face has been at the calibrated seat.
        self.seated = False
        self._snapshots = deque([Snapshot(grid, face.box)], SNAPSHOTS)
        self._next_snapshot = face.seen + SNAPSHOT_S
        self._bystanders: list[Bystander] = []
        self._first_turn, self._best_rank, self._margin = face.turn, 0.0, BETTER_THAN_PICTURE

    def remember_picture(self, time: float) -> None:
        face = self.face
        if time >= self._next_snapshot and not face.is_wary(time) and abs(face.velocity) < abs(face.box.across):
            self._snapshots.append(Snapshot(self._grid, face.box))
            self._next_snapshot = time + SNAPSHOT_S

    @property
    def picture(self) -> Pixels:
        """The grid's colours when the face was last seen clearly in it."""
        return self._snapshots[-1].rgb

    def recognition(self, box: FaceBox, looks: Looks, time: float) -> float:
        """By how much a face found at `time`, in the grid's frame, is more like the user's than it need be."""
        face, grid = self.face, self._grid
        distance, alike = apart(box, face.box), face.appearance.similarity(looks)
        colours = self._colours(box) if alike > UNLIKE else 0.0
        jolted = colours > 0 and alike > RECOGNISED  # a knock to the camera can move the user any distance
        if self._is_bystander(box, looks, time) or (distance > NEAR + MAX_SPEED * (time - face.seen) and not jolted):
            self.see_bystander(box, looks, time)
            return -1.0
        in_place = distance < NEAR / 2 and not (face.is_wary(time) or has_left(face, grid))
        return alike - RECOGNISED + COLOURS_WEIGHT * colours + (IN_PLACE_BONUS if in_place else 0)

    def _colours(self, box: FaceBox) -> float:
        now, light = colours_of(self._grid.rgb, self._grid.step, box), light_of(self._grid.rgb)
        return max(snapshot.evidence(box, now, light) for snapshot in self._snapshots)

    def see_bystander(self, box: FaceBox, looks: Looks, time: float) -> None:
        """Note a face that was seen where the user cannot be. While it stays in view, no likeness makes it the user."""
        others = [known for known in self._present(time) if apart(known.box, box) > NEAR]
        self._bystanders = [Bystander(box, looks, time), *others][:MAX_BYSTANDERS]
        self.face.appearance.see_stranger(looks)

    def likely_places(self, time: float) -> list[FaceBox]:
        """Where the user was, and where bystanders are, so that they are kept in view."""
        return [self.face.box, *(known.box for known in self._present(time))]

    def _present(self, time: float) -> list[Bystander]:
        return [known for known in self._bystanders if time - known.seen < BYSTANDER_S]

    def _is_bystander(self, box: FaceBox, looks: Looks, time: float) -> bool:
        return any(
            apart(known.box, box) < NEAR and similarity(known.looks, looks) > RECOGNISED
            for known in self._present(time)
        )

    def judge(self, seat: Seat | None) -> None:
        """Note where the face is now."""
        face = self.face
        self.seated = self.seated or bool(seat and seat.holds(face.box))
        self._best_rank = max(self._best_rank, self._rank(face.box))
        if abs(face.turn - self._first_turn) > ALIVE_TURN:
            self._margin = BETTER_THAN_PERSON

    @property
    def rival_rank(self) -> float:
        return math.inf if self.seated else self._best_rank * self._margin

    @property
    def doubtful(self) -> bool:
        """Whether the face is so small or so far aside that it is likely to be the wrong choice."""
        return not self.seated and self._best_rank < POOR_RANK

    def yields_to(self, box: FaceBox, seat: Seat | None) -> bool:
        return not self.seated and (bool(seat and seat.holds(box)) or self._rank(box) >= self.rival_rank)

    def _rank(self, box: FaceBox) -> float:
        return float(rank(*box, self._grid.width, self._grid.height))
