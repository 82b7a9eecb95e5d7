import threading
import time

import numpy as np
import pytest
from msgspec.structs import replace

from edge.daemon import profile_store
from edge.errors import InputError
from edge.frame import Frame
from edge.sample import NEUTRAL
from edge.sources.base import Capture
from edge.steering.profile_file import load_profiles
from tests.support.broker import wait_for
from tests.support.daemon import CALIBRATION, Bench, picture


def driving(folder):
    bench = Bench(folder).arm()
    assert bench.show(95, seconds=0.5).steer.x > 0.5
    return bench


def calibrate(bench):
    bench.handle.send("calibrate")
    bench.show(84)
    bench.follow_prompts()


def test_a_stalled_camera_gives_an_invalid_neutral_sample_and_no_heartbeat(tmp_path):
    bench = driving(tmp_path)
    bench.step(None)
    sample, fresh, led = bench.wires.sent[-1]
    assert (sample.valid, sample.reason, sample.steer, fresh, led) == (False, "no frame", NEUTRAL, False, "fault")


@pytest.mark.parametrize("buffers", [1, 4])
def test_a_camera_that_repeats_its_buffers_is_frozen_from_the_first_repeat(tmp_path, buffers):
    bench = driving(tmp_path)
    frames = [Frame.from_rgb(picture(95, seed=999 + index)) for index in range(buffers)]
    assert all(bench.step(frame).valid for frame in frames)
    for frame in frames * 40:
        sample = bench.step(frame)
        assert (sample.reason, sample.steer, bench.wires.sent[-1][1]) == ("frozen", NEUTRAL, False)
    assert not sample.armed
    assert bench.show(seconds=0.5).valid


def test_a_capped_lens_is_not_a_frozen_camera(tmp_path):
    bench, black = Bench(tmp_path), Frame.from_rgb(np.zeros((120, 160, 3), np.uint8))
    assert {bench.step(black).reason for _ in range(3)} == {"too dark"}


def test_a_file_may_repeat_a_picture(tmp_path):
    bench, frame = Bench(tmp_path), Frame.from_rgb(picture(80))
    bench.source.sensor, bench.source.view = False, "clip"
    bench.show(seconds=0.5)
    assert all(bench.step(frame).valid for _ in range(3))


def test_a_frame_that_arrives_late_is_no_frame(tmp_path):
    bench = Bench(tmp_path)
    bench.now = time.monotonic() - 1
    assert bench.show().reason == "no frame"


def test_the_wall_clock_stepping_moves_the_published_time_and_nothing_else(tmp_path, monkeypatch):
    bench, clock = driving(tmp_path), time.time
    before = bench.show(95)
    monkeypatch.setattr(time, "time", lambda: clock() + 86400)
    after = bench.show(95)
    assert after.time - before.time == pytest.approx(86400, abs=5)
    assert after.armed and after.steer.x > 0.5


def test_the_published_time_is_that_of_capture(tmp_path):
    bench = Bench(tmp_path)
    bench.loop.step(Capture(None, time.monotonic() - 100), bench.wires)
    assert time.time() - bench.wires.sent[0][0].time == pytest.approx(100, abs=5)


def test_the_status_lists_each_stop_once_with_its_reason(tmp_path):
    bench = driving(tmp_path)
    bench.step(None)
    bench.show(seconds=0.5)
    for _ in range(40):
        bench.step(None)
    bench.arm().wires.veto = "the gpio output failed"
    bench.show()
    status = bench.handle.status()
    stops = [(stop.reason, stop.mode) for stop in status.stops]
    assert stops == [
        ("the gpio output failed", "disarmed"),
        ("no frame", "disarmed"),
        ("no frame", "paused"),
        ("no frame", "driving"),
    ]
    assert (status.outputs, status.view, status.steering.zone.x) == ({"wires": None}, "drawn", 80)
    assert status.sample is bench.wires.sent[-1][0]


def test_a_command_shows_in_the_next_sample_and_none_arms(tmp_path):
    bench = driving(tmp_path)
    obeyed = bench.handle.send("disarm")
    assert not obeyed.is_set()
    assert not bench.show(95).armed and obeyed.is_set()
    with pytest.raises(InputError, match="must be one of disarm"):
        bench.handle.send("arm")


def test_a_picture_is_a_copy_made_only_for_someone_who_waits(tmp_path):
    bench, pictures, pixels = Bench(tmp_path), [], picture(80)
    bench.show(seconds=0.5)
    assert bench.handle.picture(0) is None
    bench.show()
    viewer = threading.Thread(target=lambda: pictures.append(bench.handle.picture(20)))
    assert not bench.handle.watched
    viewer.start()
    wait_for(lambda: bench.handle.watched)
    sample = bench.step(Frame.from_rgb(pixels))
    viewer.join()
    pixels[:] = 0
    assert pictures[0].sample is sample and pictures[0].mask.any()
    assert (pictures[0].frame.planes[0] == picture(80)[..., 0]).all()


def test_a_calibration_is_saved_and_announced_only_then(tmp_path, monkeypatch):
    disk, save = threading.Event(), profile_store.save_profiles
    monkeypatch.setattr(profile_store, "save_profiles", lambda *arguments: disk.wait(20) and save(*arguments))
    bench = Bench(tmp_path, calibration=None)
    calibrate(bench)
    assert bench.show(84).valid and bench.handle.status().steering.outcome is None
    disk.set()
    assert wait_for(lambda: bench.handle.status().steering.outcome).accepted
    profile = load_profiles(tmp_path / "calibration.json").get().current.calibration
    assert (profile.x, profile.left * profile.size) == pytest.approx((84, 16), abs=1)


def test_a_calibration_that_cannot_be_saved_says_so(tmp_path):
    bench = Bench(tmp_path, calibration=None)
    (tmp_path / "calibration.json").unlink()
    (tmp_path / "calibration.json").mkdir()
    calibrate(bench)
    outcome = wait_for(lambda: bench.handle.status().steering.outcome)
    assert not outcome.accepted and "cannot be written: Is a directory" in outcome.message


def test_a_profile_for_another_view_is_named_and_left_alone(tmp_path):
    other = replace(CALIBRATION, view="upside down")
    bench = Bench(tmp_path, other)
    with pytest.raises(AssertionError):
        bench.arm()
    assert bench.handle.status().steering.mode == "uncalibrated"
    assert 'is for "upside down"' in bench.handle.status().steering.advice
    assert bench.wires.sent[-1][2] == "fault"
    bench.loop.close()
    assert load_profiles(tmp_path / "calibration.json").get().current.calibration == other


def test_a_camera_that_comes_late_finds_its_calibration_and_nobody_is_told_to_calibrate(tmp_path):
    bench = Bench(tmp_path)
    bench.source.view, bench.source.fault = "no camera yet", "no camera found"
    bench.step(None)
    assert bench.handle.status().steering.advice == "Waiting for the camera."
    bench.source.view, bench.source.fault = "drawn", None
    assert bench.arm().show(95, seconds=0.5).steer.x


def test_another_camera_in_mid_run_disarms_and_refuses_the_calibration(tmp_path):
    bench = driving(tmp_path)
    bench.source.view = "another sensor"
    assert not bench.show(95).armed
    assert bench.handle.status().steering.mode == "uncalibrated"
