"""The blob tracker's decisions, with a stand-in for the network: what is red and bright is a person's skin.

tests/test_photographs.py tries the real one.
"""

from itertools import count

import numpy as np
import pytest

from edge.frame import Frame
from edge.kernels.crops import FaceBox
from edge.kernels.sizes import BRIGHTNESS, PATCH_OUTPUTS, PRESENCE, SCORE
from edge.kernels.window import Window
from edge.settings.tracking import TrackingSettings
from edge.skin.context import BoundNetwork, Context
from edge.skin.prior import load_prior
from edge.skin.zhang import Zhang
from edge.tracking.blobs import BlobTracker
from edge.tracking.glance import Glance
from edge.tracking.skin_finder import SkinFinder
from tests.support.stories import Story

SKIN, WOOD, WALL = (200, 140, 110), (120, 84, 66), (60, 110, 160)  # the wood has the skin's very chromaticity
ROWS, COLUMNS = np.indices((192, 256))
RATES = pytest.mark.parametrize("rate", [15, 30, 60])


@pytest.fixture(autouse=True)
def questions(monkeypatch):
    asked = []

    def outputs(network):
        grid = network.probabilities.grid
        network.probabilities.look_up()
        asked.append((grid.columns, grid.rows))
        share = (grid.rgb[0] > 170).reshape(grid.rows // 4, 4, -1, 4).mean(axis=(1, 3))
        answer = np.full((*share.shape, PATCH_OUTPUTS), 128, np.uint8)
        answer[..., SCORE] = answer[..., PRESENCE] = 48 + 160 * share
        answer[..., BRIGHTNESS][(share > 0) & (share < 1)] = 200
        return answer

    monkeypatch.setattr(BoundNetwork, "run", outputs)
    return asked


class Play:
    def __init__(self, rate=30, wall=WALL, **settings):
        frame = Frame.from_rgb(np.zeros((192, 256, 3), np.uint8))
        glance, self.canvas = Glance(frame, Zhang()), Window.over(frame, 2)
        finder = SkinFinder(Context())
        self.tracker = BlobTracker(TrackingSettings(**settings), glance, finder, load_prior(), count(1).__next__)
        self.rate, self.wall, self.frames = rate, wall, 0

    def show(self, *discs, face=None, gain=1):
        """Each disc is x, y and radius; later ones are in front."""
        rgb = np.full((192, 256, 3), self.wall, np.float32)
        for index, (x, y, radius) in enumerate(discs):
            distance = np.hypot(COLUMNS - x, ROWS - y) / radius
            rgb[distance < 1] = np.multiply(SKIN, (1 + 0.15 * index - 0.1 * distance[distance < 1])[:, None])
        self.frames += 1
        frame = Frame.from_rgb((rgb * gain).clip(0, 255).astype(np.uint8))
        return self.tracker.update(frame, self.frames / self.rate, face)

    def mask(self):
        self.tracker.paint(self.canvas)
        return self.canvas.mask

    def hold(self, seconds, *discs, **options):
        return [self.show(*discs, **options) for _ in range(round(seconds * self.rate))]


@RATES
@pytest.mark.parametrize("wall", [WALL, WOOD])
def test_a_hand_is_listed_soon_alone_and_under_one_id(rate, wall):
    play = Play(rate, wall, follow="blob")
    assert not any(play.hold(0.4))
    first = play.hold(0.4, (60, 90, 22))
    assert not first[0]
    for index in range(rate):
        x, y = 60 + 130 * index / rate, 90 + 30 * index / rate
        (blob,) = play.show((x, y, 22))
        assert (blob.x, blob.y) == pytest.approx((x, y), abs=3)
        assert blob.area == pytest.approx(np.pi * 22**2, rel=0.3)
        assert blob.id == first[-1][0].id == play.tracker.followed.track
        assert not blob.face


@pytest.mark.parametrize("wall", [WALL, WOOD])
def test_a_hand_that_vanishes_is_gone_in_that_very_frame(wall):
    play = Play(wall=wall, follow="blob")
    (blob,) = play.hold(0.5, (100, 90, 22))[-1]
    assert (play.show(), play.tracker.followed, play.tracker.state) == ((), "no skin", "lost")
    assert not play.mask().any()
    assert play.hold(0.2, (100, 90, 22))[-1][0].id == blob.id
    play.hold(0.6)
    assert play.hold(0.5, (100, 90, 22))[-1][0].id != blob.id


@pytest.mark.parametrize(("room_moves", "listed"), [(0, True), (3, False)])
def test_a_doubtful_blob_is_listed_only_if_it_moves_against_the_room(monkeypatch, room_moves, listed):
    sure = BoundNetwork.run

    def doubtful(network):
        answer = sure(network)
        answer[..., PRESENCE] = answer[..., PRESENCE].clip(0, 128 + 2 * 8)
        return answer

    monkeypatch.setattr(BoundNetwork, "run", doubtful)
    play, room = Play(), np.random.default_rng(0).integers(20, 160, (24, 32, 3)).repeat(8, 0).repeat(8, 1)
    for index in range(30):
        play.wall = np.roll(room, room_moves * index, axis=1)
        blobs = play.show((60 + 3 * index, 90, 22))
    assert bool(blobs) == listed
    assert bool(play.hold(4, (60 + 3 * index, 90, 22))[-1]) == listed  # and it then may rest


def test_what_shows_for_one_frame_is_never_listed():
    play = Play(follow="blob")
    assert not any([play.show((100, 90, 22)), *play.hold(0.5)])


@pytest.mark.parametrize("listed", [0, 1, 4])
def test_blob_mode_holds_its_blob_when_a_larger_one_comes(listed):
    play = Play(follow="blob", blobs=listed)
    play.hold(0.5, (50, 50, 16))
    track = play.tracker.followed.track
    blobs = play.hold(1, (50, 50, 16), (170, 110, 40))[-1]
    assert (play.tracker.followed.track, play.tracker.followed.x) == (track, pytest.approx(50, abs=2))
    assert [blob.id == track for blob in blobs] == {0: [], 1: [True], 4: [False, True]}[listed]
    play.hold(0.3, (170, 110, 40))
    assert play.tracker.followed == "no skin"
    play.hold(0.3, (170, 110, 40))
    assert play.tracker.followed.track != track


@RATES
def test_a_hand_that_passes_over_a_larger_blob_is_still_the_one_followed(rate):
    play = Play(rate, follow="blob")
    play.hold(0.5, (-99, 0, 1), (35, 100, 18))
    track = play.tracker.followed.track
    play.hold(0.7, (128, 96, 40), (35, 100, 18))
    for x in np.linspace(35, 220, 2 * rate):
        play.show((128, 96, 40), (x, 100, 18))
        assert (play.tracker.followed.track, play.tracker.followed.x) == (track, pytest.approx(x, abs=8))


def test_a_blob_that_is_mostly_out_of_the_frame_is_not_listed():
    assert not any(Play().hold(0.6, (128, 200, 30)))
    assert Play().hold(0.6, (128, 170, 30))[-1]


def test_the_users_face_says_so_and_keeps_its_id_into_and_out_of_the_lock():
    play, head, hand = Play(), (128, 80, 32), (40, 150, 18)
    before = play.hold(0.6, head, hand)[-1]
    locked = play.hold(1.2, head, (128, 125, 16), hand, face=FaceBox(128 + 80j, 60 + 0j))
    after = play.show(head, hand)
    assert {tuple((blob.id, blob.face) for blob in blobs) for blobs in locked} == {
        ((before[0].id, True), (before[1].id, False))
    }
    assert [(blob.id, blob.face) for blob in after] == [(blob.id, False) for blob in before]


def test_the_faces_blob_and_mask_move_with_it_and_stay_in_the_frame():
    play = Play(blobs=1)
    for x in range(128, 10, -3):
        (blob,) = play.show(face=FaceBox(x + 80j, 60 + 0j))
        assert blob.box[0] >= 0
        assert blob.x == pytest.approx(x, abs=1 if x > 32 else 10)
        assert 2 * np.nonzero(play.mask())[1].mean() == pytest.approx(blob.x, abs=3)


def test_the_network_is_asked_as_often_at_any_rate_and_seldom_when_nothing_moves(questions):
    counts = []
    for rate in 15, 30, 60:
        questions.clear()
        Play(rate, WOOD).hold(3, (100, 90, 22))
        counts.append(len(questions))
    assert counts[0] == counts[1] == counts[2] <= 8
    play = Play(blobs=0)
    questions.clear()
    play.hold(1, (100, 90, 22))
    assert not questions


def test_a_step_in_the_light_keeps_the_blob():
    play = Play(follow="blob")
    (blob,) = play.hold(0.5, (100, 90, 22))[-1]
    assert [blobs[0].id for blobs in play.hold(0.2, (100, 90, 22), gain=(1.1, 0.9, 0.7))] == [blob.id] * 6


def test_with_no_skin_or_no_light_it_says_so():
    play = Play(follow="blob")
    play.show()
    assert (play.tracker.state, play.tracker.followed) == ("searching", "no skin")
    play.hold(0.5, (100, 90, 22))
    assert (play.show((100, 90, 22), gain=0), play.tracker.state, play.tracker.followed) == ((), "lost", "too dark")


@pytest.mark.parametrize("jump", [-5, 2])
def test_a_jump_in_time_gives_a_new_id(jump):
    story, picture = Story(follow="blob"), np.full((192, 256, 3), WALL, np.uint8)
    picture[np.hypot(COLUMNS - 100, ROWS - 90) < 22] = SKIN
    (blob,) = [story.show(picture) for _ in range(15)][-1].blobs
    story.time += jump
    assert [story.show(picture) for _ in range(15)][-1].blobs[0].id != blob.id


def test_a_panning_room_is_swept_no_more_than_once_a_second(questions):
    play, room = Play(), np.random.default_rng(0).integers(40, 160, (12, 64, 1)).repeat(16, 0).repeat(16, 1)
    questions.clear()
    for index in range(120):
        play.wall = room[:, 2 * index :][:, :256] * (1, 0.7, 0.55)
        play.show()
    assert 3 <= len(questions) <= 4


@RATES
def test_a_hand_that_comes_while_a_face_is_held_is_listed_within_a_second(rate):
    play, head, face = Play(rate), (160, 80, 32), FaceBox(160 + 80j, 60 + 0j)
    play.hold(1.5, head, face=face)
    assert len(play.hold(1, head, (40, 150, 18), face=face)[-1]) == 2
