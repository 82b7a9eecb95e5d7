import math

import numpy as np
import pytest

from edge.frame import Frame
from edge.kernels.chroma import Classifier, Gaussian
from edge.kernels.stencil import Stencil
from edge.kernels.window import Window

SKIN, WOOD, WALL = (180, 120, 100), (126, 84, 70), (60, 110, 160)  # the wood has the skin's very chromaticity


def disc(x, y, wall):
    rows, columns = np.indices((120, 160))
    return Frame.from_rgb(np.where((np.hypot(columns - x, rows - y) < 20)[..., None], SKIN, wall).astype(np.uint8))


def cut(wall, x=80):
    frame, outline = disc(x, 60, wall), Window(80, 60)
    outline.move(frame, 0, 0, 2)
    outline.paint_oval(complex(x, 60), 20, 1)
    return Stencil(frame, outline, outline.describe().box, 2, Classifier(Gaussian(0.45, 0.3, 1e-4, 0, 1e-4), 3, 18))


@pytest.mark.parametrize("wall", [WALL, WOOD])
@pytest.mark.parametrize(("right", "down"), [(0, 0), (8, -8), (-6, 2)])
def test_a_blob_is_found_again_and_takes_in_no_more_than_its_rim(wall, right, down):
    stencil = cut(wall)
    assert stencil.follow(disc(80 + right, 60 + down, wall), stencil.left, stencil.top) < 0.01
    assert (stencil.shape.x, stencil.shape.y) == pytest.approx((80 + right, 60 + down), abs=0.3)
    assert 0.95 < stencil.shape.area / (math.pi * 400) < 1.25


def test_a_blob_that_has_gone_has_changed_or_has_no_skin():
    stencil = cut(WOOD)
    assert stencil.follow(disc(-99, 0, WOOD), stencil.left, stencil.top) > 0.2
    assert stencil.follow(disc(-99, 0, WALL), stencil.left, stencil.top) == math.inf
    assert stencil.shape is None


def test_only_what_is_in_the_frame_is_measured():
    stencil = cut(WALL, x=20)
    stencil.follow(disc(0, 60, WALL), stencil.left - 20, stencil.top)
    assert stencil.shape.box[0] == 0
    assert stencil.shape.area == pytest.approx(math.pi * 200, rel=0.1)


@pytest.mark.parametrize(("room_moves", "slips"), [(6, False), (0, True), (-6, True)])
def test_a_blob_slips_only_if_its_surroundings_do_not_move_with_it(room_moves, slips):
    room = np.random.default_rng(0).integers(0, 200, (20, 27, 3)).repeat(6, 0).repeat(6, 1)[:, :160]
    stencil = cut(room)
    stencil.follow(disc(86, 60, np.roll(room, room_moves, axis=1)), stencil.left, stencil.top)
    assert stencil.slip() > 0.6 if slips else stencil.slip() < 0.1


@pytest.mark.parametrize("gain", [0.85, 1.15])
def test_a_change_of_light_is_no_slip(gain):
    room = np.random.default_rng(0).integers(100, 120, (20, 27, 3)).repeat(6, 0).repeat(6, 1)[:, :160]
    stencil, lit = cut(room), np.uint8(np.dstack(disc(80, 60, room).planes) * gain)
    stencil.follow(Frame.from_rgb(lit), stencil.left, stencil.top)
    assert stencil.slip() < 0.3
