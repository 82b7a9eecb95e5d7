import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge import SkintrackError
from edge.kernels.glance import Boxes, ChangeDetector, survey
from edge.kernels.grid import Grid
from edge.kernels.sizes import ENTERED, NEW
from tests.support.arrays import noise, rngs

ROOM = np.random.default_rng(0).integers(0, 140, (3, 16, 24), np.uint8).repeat(5, axis=1).repeat(5, axis=2)
SKIN = np.array([240, 170, 90], np.uint8)[:, None, None]
HAND = np.s_[20:32, 40:50]
PALM = np.s_[21:31, 41:49]


def view(right=0, down=0, hand=None):
    rgb = ROOM[:, 10 + down : 70 + down, 20 + right : 100 + right].copy()
    if hand:
        rgb[:, *hand] = SKIN
    return rgb


def news_after(*pictures, fading=NEW):
    grid, news = (Grid(*pictures[0].shape[:0:-1]) for _ in range(2))
    detector = ChangeDetector(grid, news)
    for index, grid.rgb[:] in enumerate(pictures):
        panned = detector.notice(NEW if index < 2 else fading)
        news.mask[:] *= index > 0
    return news.mask, panned


def test_noise_and_a_tremble_are_no_news():
    noisy = view(right=1, down=-1) + np.random.default_rng(1).integers(0, 4, (3, 60, 80), np.uint8)
    news, _ = news_after(view(), noisy)
    assert not news[2:, :-2].any()


@pytest.mark.parametrize("pan", [(0, 0), (5, 0), (-12, 0), (4, 2)])
def test_a_hand_is_news_and_a_panning_room_is_not(pan):
    news, panned = news_after(view(), view(*pan, hand=HAND))
    assert panned == any(pan)
    assert (news[PALM] == NEW).all()
    news[HAND] = 0
    assert not news[:57, 13:-6].any()
    assert np.median(news[:, 0 if pan[0] < 0 else -1]) == (ENTERED if panned else 0)


def test_what_stays_in_the_frame_during_a_pan_is_no_news():
    assert not news_after(view(hand=HAND), view(right=6, hand=HAND))[0][HAND].any()


def test_a_hand_that_moves_before_a_still_room_is_not_taken_for_a_pan():
    news, panned = news_after(view(hand=np.s_[10:50, 30:42]), view(hand=np.s_[10:50, 40:52]))
    assert not panned
    assert (news[11:49, 44:51] == NEW).all()


def test_news_fades():
    pictures = [view(), *[view(hand=HAND)] * 4]
    assert [news_after(*pictures[:n], fading=100)[0][25, 45] for n in (2, 3, 4, 5)] == [NEW, NEW - 100, NEW - 200, 0]


@given(rngs, st.integers(1, 80), st.integers(1, 80))
def test_a_picture_of_any_size_is_no_news_the_second_time(rng, columns, rows):
    first, second = noise(rng, 2, 3, rows, columns)
    assert not news_after(first, second, second)[0].any()


@given(rngs, st.integers(1, 80), st.integers(1, 80))
def test_box_means_match_numpy(rng, columns, rows):
    values, corners = noise(rng, rows, columns), np.sort(rng.integers(-5, 90, (9, 2, 2)), axis=1).reshape(9, 4)
    parts = [values[top:bottom, left:right] for left, top, right, bottom in corners.clip(0)]
    expected = [part.mean() if part.size else 0 for part in parts]
    assert Boxes(Grid(columns, rows), corners).means(values) == pytest.approx(expected)


@given(rngs, st.integers(0, 40), st.integers(0, 40), st.sampled_from([0, 235]))
def test_a_survey_matches_numpy(rng, columns, rows, darkest):
    rgb = rng.integers(darkest, darkest + 21, (3, rows, columns), np.uint8)[:, :, ::-1]
    steps = np.abs(np.subtract(rgb[1, 2:, 2:], rgb[1, :-2, :-2], dtype=int))
    tests = rgb.max(axis=0) >= 16, rgb.min(axis=0) >= 250, np.ptp(rgb, axis=0) > 4, steps > 16
    assert survey(rgb) == (rows * columns, *(test.sum() for test in tests))


def test_a_grid_that_is_too_fine_or_does_not_match_is_refused():
    for grids in (Grid(81, 10), Grid(81, 10)), (Grid(40, 10), Grid(10, 40)):
        with pytest.raises(SkintrackError):
            ChangeDetector(*grids)
