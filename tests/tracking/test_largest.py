import numpy as np
import pytest

from tests.support.stories import Story

SKINS = (92, 60, 45), (170, 120, 95), (232, 190, 168)


def picture(rng, *patches):
    rgb = np.full((120, 160, 3), (60, 110, 160), float)
    for (left, top, side), colour in patches:
        rgb[top : top + side, left : left + side] = colour
    return np.clip(rgb + rng.normal(0, 1.5, rgb.shape), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("skin", SKINS)
def test_the_largest_blob_is_followed_and_ids_last_when_the_order_changes(skin):
    story, rng = Story(follow="blob"), np.random.default_rng(0)
    first = story.show(picture(rng, ((10, 10, 30), skin), ((90, 60, 20), skin)))
    assert (first.face.x, first.face.y) == pytest.approx((24.5, 24.5), abs=0.3)
    assert first.blobs[0].box == (10, 10, 30, 30)
    for grown in range(1, 20):
        last = story.show(picture(rng, ((10 + grown, 10, 30), skin), ((90, 60, 20 + grown), skin)))
    assert (last.face.x, last.face.y) == pytest.approx((109, 79), abs=0.3)
    assert [blob.id for blob in last.blobs] == [blob.id for blob in reversed(first.blobs)]
    assert last.face.track != first.face.track


def test_with_no_skin_or_no_light_it_says_so():
    story, rng = Story(follow="blob"), np.random.default_rng(0)
    assert (story.show(picture(rng)).state, story.show(picture(rng)).reason) == ("searching", "no skin")
    assert story.show(picture(rng, ((10, 10, 30), SKINS[1]))).valid
    dark = story.show(np.zeros((120, 160, 3), np.uint8))
    assert (dark.state, dark.reason, dark.blobs) == ("lost", "too dark", ())


def test_the_model_does_not_wander_onto_a_wall_that_shades_into_skin():
    story, rng = Story(follow="blob"), np.random.default_rng(0)
    wall = np.linspace((170, 120, 95), (130, 130, 130), 20)
    rgb = np.full((120, 160, 3), 130.0)
    rgb[40:80, 20:60], rgb[40:80, 60:80] = SKINS[1], wall
    for _ in range(600):
        sample = story.show(np.uint8(rgb + rng.normal(0, 1.5, rgb.shape)))
    assert 1600 * 0.95 < sample.blobs[0].area <= 2400
