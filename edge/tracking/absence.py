"""Says why the user's face is not seen, from how it went."""

import numpy as np

from edge.frame import Pixels
from edge.kernels.crops import FaceBox
from edge.kernels.glance import survey
from edge.kernels.grid import Grid
from edge.sample import Reason
from edge.tracking.face_track import CLEAR, FaceTrack
from edge.tracking.light import exposure_fault

EDGE = 0.55  # face widths from the frame's edge, within which a face that is lost has left
LEAVING_SPEED = 2.5  # face widths a second
TURNED_AWAY = 1.0  # radians
CHANGED = 14  # levels by which a cell differs when it shows something else
# Parts of the picture, as left, top, right and bottom in face widths from the face's centre.
FACE = (-0.3, -0.3, 0.3, 0.3)
CHEST = (-0.9, 0.9, 0.9, 1.5)
BESIDE = (-1.4, -0.7, -0.9, 0.3), (0.9, -0.7, 1.4, 0.3)


def is_at_edge(face: FaceBox, width: int, height: int) -> bool:
    centre = face.centre
    return min(centre.real, centre.imag, width - centre.real, height - centre.imag) < EDGE * abs(face.across)


def has_left(face: FaceTrack, grid: Grid) -> bool:
    """Whether a lost face was last seen on its way out of view."""
    hurried = face.hidden <= CLEAR and abs(face.velocity) > LEAVING_SPEED * abs(face.box.across)
    return hurried or is_at_edge(face.box, grid.width, grid.height)


def loss_reason(grid: Grid, before: Pixels, user: FaceTrack) -> Reason:
    """`before` is the grid's colours when the user was last in it. A face that goes without leaving is covered."""
    box = user.box
    if has_left(user, grid) or abs(user.turn) > TURNED_AWAY:
        return "no face"
    if user.hidden > CLEAR:
        return "covered"
    changed = np.abs(np.subtract(grid.rgb, before, dtype=np.int16)).max(axis=0, keepdims=True) > CHANGED
    face = _part(grid, grid.rgb, box, FACE)
    if min(_share(_part(grid, changed, box, side)) for side in BESIDE) > 0.5:
        fault = exposure_fault(survey(face))
        return fault if fault and _share(changed) > 0.9 else "covered"
    # The chest has gone too and the room is as it was, unless what is in the face's place is a plain sheet.
    plain = face.size and np.ptp(face[1]) < 2 * CHANGED and not _continues(grid, face, box)
    return "no face" if _share(_part(grid, changed, box, CHEST)) > 0.6 and not plain else "covered"


def _continues(grid: Grid, face: Pixels, box: FaceBox) -> bool:
    """Whether the colour in the face's place is also beside it, as a wall's is."""
    colour = face.mean(axis=(1, 2), keepdims=True)
    sides = (_part(grid, grid.rgb, box, side) for side in BESIDE)
    return any(_share(np.abs(side - colour).max(axis=0, initial=0) < 2 * CHANGED) > 0.1 for side in sides)


def _part(grid: Grid, planes: Pixels, box: FaceBox, part: tuple[float, float, float, float]) -> Pixels:
    (x, y), width = (box.centre.real, box.centre.imag), abs(box.across)
    left, top, right, bottom = (
        max(int((at + side * width) / grid.step), 0) for at, side in zip((x, y, x, y), part, strict=True)
    )
    return planes[:, top : bottom + 1, left : right + 1]


def _share(cells: Pixels) -> float:
    return np.count_nonzero(cells) / max(cells.size, 1)
