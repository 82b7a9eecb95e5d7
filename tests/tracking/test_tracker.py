import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edge
from edge.settings.tracking import TrackingSettings
from edge.sources.scene import Scene
from tests.support.arrays import noise, rngs
from tests.support.stories import USER, Story, on


def test_an_rgb_array_and_a_yuv_frame_give_the_same_face():
    scene, trackers = Scene(320, 240), (edge.Tracker(), edge.Tracker())
    for index in range(10):
        a, b = (
            tracker.update(draw(USER), index / 30)
            for tracker, draw in zip(trackers, (scene.rgb, scene.frame), strict=True)
        )
    assert on(a, USER)
    assert (a.face.x, a.face.y) == pytest.approx((b.face.x, b.face.y), abs=2)
    assert (a.version, a.seq, a.time, a.width, a.height) == (1, 9, 0.3, 320, 240)
    assert a.boot != b.boot


def test_the_same_frames_give_the_same_samples():
    frames = [Scene(320, 240, seed=index).frame(USER._replace(x=150 + index)) for index in range(12)]
    first, second = (
        [t.update(f, i / 30) for i, f in enumerate(frames)] for t in (edge.Tracker(boot="a"), edge.Tracker(boot="a"))
    )
    assert first[-1].valid
    assert first == second


@given(rngs, st.integers(1, 400), st.integers(1, 400), st.sampled_from(["face", "blob"]))
def test_noise_of_any_size_gives_a_sample_and_no_face(rng, width, height, follow):
    tracker = edge.Tracker(TrackingSettings(follow=follow))
    for index in range(5):
        sample = tracker.update(noise(rng, height, width, 3), np.float32(index / 30))
        assert follow == "blob" or not sample.valid
        assert msgspec.json.decode(msgspec.json.encode(sample), type=edge.Sample) == sample


def test_a_new_frame_size_starts_a_new_track():
    story = Story()
    track = story.lock(USER).face.track
    story.scene = Scene(352, 288)
    assert story.step(USER).state == "searching"
    assert story.lock(USER).face.track != track


def test_bad_arguments_are_refused():
    for settings in ({"follow": "Face"}, {"forget_after": float("nan")}, {"blobs": 17}):
        with pytest.raises(edge.SkintrackError):
            edge.Tracker(edge.TrackingSettings(**settings))
    with pytest.raises(edge.SkintrackError, match="4K"):
        edge.Tracker().update(np.zeros((2400, 4000, 3), np.uint8), 0)
    with pytest.raises(edge.SkintrackError, match="timestamp"):
        edge.Tracker().update(np.zeros((48, 64, 3), np.uint8), float("nan"))


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("start", [0, 1.8e9])
def test_timestamps_that_are_not_seconds_are_refused(unit, start):
    tracker, picture = edge.Tracker(), np.zeros((48, 64, 3), np.uint8)
    with pytest.raises(edge.SkintrackError, match="seconds"):
        for index in range(5):
            tracker.update(picture, (start + index / 60) * unit)


def test_stalls_are_no_error_and_frames_under_one_timestamp_still_lock():
    story = Story()
    for _ in range(5):
        story.time += 100
        story.tracker.skip(story.time, "no frame")
        story.step()
    assert [story.tracker.update(story.scene.frame(USER), story.time) for _ in range(60)][-1].valid


@pytest.mark.parametrize("follow", ["face", "blob"])
def test_threads_that_share_a_tracker_take_turns(follow):
    tracker = edge.Tracker(TrackingSettings(follow=follow))
    frames = [Scene(*size).frame(USER) for size in ((320, 240), (240, 180))] * 100
    with ThreadPoolExecutor(4) as pool:
        samples = list(pool.map(lambda frame: tracker.update(frame, 0), frames))
    assert sorted(sample.seq for sample in samples) == list(range(200))
    assert [sample.width for sample in samples] == [frame.width for frame in frames]


def test_the_users_face_is_listed_as_such_unless_no_blobs_are_wanted():
    sample = Story().lock(USER)
    (blob,) = [blob for blob in sample.blobs if blob.face]
    assert (blob.x, blob.y) == pytest.approx((sample.face.x, sample.face.y), abs=0.15 * USER.width)
    assert not Story(blobs=0).lock(USER).blobs


def test_tracking_loads_no_numba_or_opencv_and_writes_nothing(tmp_path):
    """onnxruntime would write a device id, unless CI is set."""
    program = (
        "import edge, numpy, sys, time; edge.Tracker().update(numpy.zeros((48, 64, 3), 'uint8'), 0); time.sleep(0.3);"
        "print(sorted({'numba', 'llvmlite', 'cv2'} & set(sys.modules)))"
    )
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=tmp_path) == b"[]\n"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("follow", ["face", "blob"])
def test_a_dropped_tracker_leaves_no_network_for_the_collector_to_free_during_a_later_frame(follow):
    def sessions():
        return sum(type(each).__name__ == "InferenceSession" for each in gc.get_objects())

    picture = Scene(320, 240).rgb(USER)
    gc.disable()
    try:
        before, tracker = sessions(), edge.Tracker(TrackingSettings(follow=follow))
        for index in range(20):
            tracker.update(picture, index / 30)
        assert sessions() > before
        del tracker
        assert sessions() == before
    finally:
        gc.enable()
