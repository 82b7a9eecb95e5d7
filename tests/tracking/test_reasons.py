import numpy as np
import pytest

from edge.sources.scene import Person
from tests.support.stories import USER, Story

COVERS = {"white": (240, 240, 236), "skin": (190, 135, 105), "black": (6, 6, 6), "blue": (40, 70, 150)}


@pytest.mark.parametrize("colour", COVERS)
@pytest.mark.parametrize("reach", [55, 85, 130])
def test_any_cover_over_the_face_is_covered(colour, reach):
    story = Story()
    track = story.lock(USER).face.track
    picture = story.scene.rgb(USER)
    picture[max(USER.y - reach, 0) : USER.y + reach, USER.x - reach : USER.x + reach] = COVERS[colour]
    assert {story.show(picture).reason for _ in range(30)} == {"covered"}
    assert story.lock(USER).face.track == track


@pytest.mark.parametrize("colour", ["white", "skin", "blue"])
@pytest.mark.parametrize("locked_first", [False, True])
def test_a_cover_over_the_lens_is_covered(colour, locked_first):
    story = Story()
    if locked_first:
        story.lock(USER)
    glow = np.linspace(0.7, 1, 320)[None, :, None] * np.full((240, 1, 3), COVERS[colour])
    picture = (glow + np.random.default_rng(0).normal(0, 2, glow.shape)).astype(np.uint8)
    assert {story.show(picture).reason for _ in range(20)} == {"covered"}


@pytest.mark.parametrize("speed", [6, 20, 400])  # pixels a frame
def test_a_user_who_has_left_is_no_face(speed):
    story = Story()
    story.lock(USER)
    for y in range(USER.y, 520, speed):
        story.step(USER._replace(y=y))
    assert {sample.reason for sample in story.play(20)[5:]} == {"no face"}


@pytest.mark.parametrize(("turns", "reason"), [(1, "sideways"), (2, "upside down"), (3, "sideways")])
def test_a_turned_picture_is_named_with_the_turn_that_rights_it(turns, reason):
    story = Story()
    picture = np.rot90(story.scene.rgb(USER), turns)  # anticlockwise
    samples = [story.show(picture) for _ in range(120)]
    assert not any(sample.valid for sample in samples)
    assert {sample.reason for sample in samples[75:]} == {reason}
    assert story.tracker.upright_turn == 90 * turns


def test_a_face_too_far_away_is_too_small():
    story = Story((640, 480))
    frame = story.scene.frame(Person(320, 240, 36))
    samples = [story.show(frame) for _ in range(240)]
    assert not any(sample.valid for sample in samples)
    assert {sample.reason for sample in samples[180:]} == {"too small"}
