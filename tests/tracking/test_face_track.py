"""The four parts of a step: align, verify, fuse and keyframe."""

import numpy as np
import pytest

from edge.kernels.crops import FaceBox
from edge.kernels.looks import looks_of
from edge.kernels.template import TemplateTracker
from edge.sources.scene import Scene
from edge.tracking.face_track import FaceTrack
from edge.tracking.networks import FaceNetworks
from tests.support.stories import USER

SCENE, NETWORKS = Scene(320, 240, noise=0.5), FaceNetworks("")
FRAME = SCENE.frame(USER)
READING = NETWORKS.settle(FRAME, FaceBox(complex(USER.x, USER.y), complex(USER.width)))
STEP = 1 / 30


def answer(reading):
    return reading.box, reading.turn, reading.doubt


def looks_with_similarity(similarity):
    own = np.frombuffer(READING.looks, np.int16).astype(np.float32)
    own /= np.linalg.norm(own)
    other = np.roll(own, 7) - np.roll(own, 7).dot(own) * own
    return looks_of(similarity * own + (1 - similarity**2) ** 0.5 * other / np.linalg.norm(other))


def moved(reading, widths):
    return reading._replace(box=FaceBox(reading.box.centre + widths * USER.width, reading.box.across))


def test_align_follows_a_slide_and_does_not_call_it_a_turn():
    template = TemplateTracker(FRAME, *answer(READING))
    for step in range(1, 4):
        template.align(SCENE.frame(USER._replace(x=USER.x + 4 * step)), STEP)
    assert template["matched"]
    assert template["centre"] - READING.box.centre == pytest.approx(12, abs=0.6)
    assert template["turn"] == pytest.approx(READING.turn, abs=0.005)


def test_align_asks_for_a_reading_at_once_on_a_turn_and_now_and_then_at_rest():
    assert TemplateTracker(FRAME, *answer(READING)).align(SCENE.frame(USER._replace(turn=8)), STEP)
    template = TemplateTracker(FRAME, *answer(READING))
    template.align(FRAME, STEP)
    template.fuse(*answer(READING))
    asked = [template.align(FRAME, STEP) for _ in range(10)]
    assert not any(asked[:5])
    assert asked[-1]


def test_align_does_not_follow_what_is_not_the_face():
    template = TemplateTracker(FRAME, *answer(READING))
    assert template.align(SCENE.frame(), STEP)
    assert not template["matched"]
    assert tuple(template.estimates()[:2]) == READING.box


def test_verify_wants_the_same_looks_close_by_and_in_view():
    def verified(reading):
        return FaceTrack(FRAME, 0, READING, NETWORKS).verify(reading, STEP, READING.box)

    assert verified(READING)
    assert verified(moved(READING, 0.3))
    assert not verified(moved(READING, 0.7))
    assert not verified(READING._replace(confidence=-2))
    assert not verified(READING._replace(hidden=0.6))
    assert not verified(READING._replace(looks=looks_with_similarity(0.1)))


def test_verify_asks_more_of_looks_the_further_the_face_has_jumped_or_if_it_is_being_hidden():
    alike = READING._replace(looks=looks_with_similarity(0.48))
    for reading, expected in (alike, True), (moved(alike, 0.3), False), (alike._replace(hidden=0.3), False):
        assert FaceTrack(FRAME, 0, READING, NETWORKS).verify(reading, STEP, READING.box) == expected


def test_fuse_averages_noise_at_rest_and_takes_a_real_turn_at_once():
    template, rng, errors = TemplateTracker(FRAME, *answer(READING)), np.random.default_rng(0), []
    for _ in range(60):
        template.align(FRAME, STEP)
        template.fuse(READING.box, READING.turn + complex(*rng.normal(0, 0.01, 2)), READING.doubt)
        errors.append(abs(template["turn"] - READING.turn))
    assert max(errors[20:]) < 0.01
    template.align(SCENE.frame(USER._replace(turn=12)), STEP)
    template.fuse(READING.box, READING.turn + 0.2, READING.doubt)
    assert template["turn"] - READING.turn == pytest.approx(0.2, abs=0.02)


def test_fuse_takes_the_readers_box_when_nothing_matched():
    template = TemplateTracker(FRAME, *answer(READING))
    template.align(SCENE.frame(), STEP)
    template.fuse(*answer(moved(READING, 0.3)))
    assert template["centre"] == pytest.approx(moved(READING, 0.3).box.centre, abs=0.1)


@pytest.mark.parametrize("changed", [False, True])
def test_a_keyframe_is_cut_only_when_the_old_one_no_longer_serves(changed):
    other, template = SCENE.frame(USER._replace(x=60)), TemplateTracker(FRAME, *answer(READING))
    template.align(other if changed else FRAME, STEP)
    template.fuse(*answer(READING))
    template.keyframe(other)
    template.align(other, STEP)
    assert template["matched"] == changed
