"""Real photographs that scikit-image ships: a portrait of the astronaut Eileen Collins, and scenes with nobody."""

import numpy as np
import pytest
from skimage import data

import edge

FACE = 224 + 120j  # the middle of her face, which is about 90 pixels wide
CHEEKS_AND_NOSE = np.s_[120:132, 192:204], np.s_[122:134, 245:257], np.s_[108:128, 219:229]
FLAG_AND_HELMET = np.s_[20:120, 10:60], np.s_[400:480, 340:420]


def last_sample(frames, tracker=None, start=0):
    tracker = tracker or edge.Tracker()
    return [tracker.update(frame, index / 30) for index, frame in enumerate(frames, start)][-1]


@pytest.mark.parametrize("exposure", [1, 0.35])
def test_a_real_face_is_found_and_followed(exposure):
    photo, tracker = (data.astronaut() * exposure).astype(np.uint8), edge.Tracker()
    before = last_sample([photo[:300, :400]] * 30, tracker).face
    assert abs(complex(before.x, before.y) - FACE) < 20 and 65 < before.size < 115
    after = last_sample([photo[step : step + 300, 3 * step : 3 * step + 400] for step in range(21)], tracker, 30).face
    assert (before.x - after.x, before.y - after.y) == pytest.approx((60, 20), abs=3)
    assert after.track == before.track


@pytest.mark.parametrize("name", ["coffee", "rocket"])
def test_a_photograph_with_nobody_in_it_is_never_valid(name):
    photo, tracker = getattr(data, name)(), edge.Tracker()
    assert not any(tracker.update(photo, index / 30).valid for index in range(45))


def test_real_skin_is_segmented():
    mask = edge.segment(data.astronaut())
    assert min(mask[part].mean() for part in CHEEKS_AND_NOSE) > 0.9
    assert max(mask[part].mean() for part in FLAG_AND_HELMET) < 0.1  # a white glint on the helmet is marked


@pytest.mark.parametrize("exposure", [1, 0.35])
def test_a_real_face_is_the_only_blob_before_an_orange_suit(exposure):
    photo = (data.astronaut() * exposure).astype(np.uint8)[:384]
    sample = last_sample([photo] * 30, edge.Tracker(edge.TrackingSettings(follow="blob")))
    assert [blob.id for blob in sample.blobs] == [sample.face.track]
    assert abs(complex(sample.face.x, sample.face.y) - FACE) < 25


def test_a_wooden_table_is_no_blob_while_the_camera_pans():
    photo, tracker = data.coffee(), edge.Tracker(edge.TrackingSettings(follow="blob"))
    assert not any(tracker.update(photo[:, 3 * step : 3 * step + 480], step / 30).blobs for step in range(40))
