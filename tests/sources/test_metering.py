"""Metering against a model of a camera: automatic exposure on the whole picture, a tone curve, and late controls."""

import functools
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.frame import Frame
from edge.sample import Face
from edge.sources.metering import BAND, Metering, face_level
from edge.sources.scene import Scene
from edge.sources.scene.demo import USER
from edge.tracking.tracker import Tracker
from tests.support.camera import LIMITS

FACE = Face(32, 24, 24, 1)
FRAME_US, FLICKER_US, DELAY = 33_333, 10_000, 6
DARK, DIM, LIGHT = 0.06, 0.2, 0.5  # reflectances of skin


def grey(luma):
    chroma = np.full((24, 32), 128, np.uint8)
    return Frame((luma.astype(np.uint8), chroma, chroma), "bt601")


def metadata(seconds, time_us, gain):
    return {"SensorTimestamp": seconds * 1e9, "ExposureTime": time_us, "AnalogueGain": gain}


class Room:
    def __init__(self, skin, window=0.18, gamma=2.2, limits=LIMITS, flicker_us=FLICKER_US):
        self.skin, self.window, self.gamma, self.light = skin, window, gamma, 1 / 5000
        self.metering = Metering(limits, FRAME_US, flicker_us)
        self.time, self.controls, self.sent = 0.0, {}, []
        self.on_the_way = deque([{}] * DELAY)

    def run(self, seconds, found=True):
        """The face's level in each frame."""
        levels = []
        for _ in range(round(seconds * 30)):
            self.time += 1 / 30
            self.controls |= self.on_the_way.popleft()
            scene = np.full((48, 64), self.window * self.light)
            scene[10:38, 20:44] = self.skin * self.light
            time_us = self.controls.get("ExposureTime") or 0.18 / scene.mean()
            gain = self.controls.get("AnalogueGain") or 1.0
            frame = grey(255 * np.minimum(scene * time_us * gain, 1) ** (1 / self.gamma))
            sample = SimpleNamespace(valid=found, face=FACE if found else None)
            wanted = self.metering.update(frame, sample, metadata(self.time, time_us, gain))
            self.on_the_way.append(wanted)
            self.sent += [wanted] * bool(wanted)
            levels.append(face_level(frame, FACE))
        return levels


def well_exposed(levels):
    return BAND[0] <= min(levels) == max(levels) <= BAND[1]


@pytest.mark.parametrize("gamma", [1.5, 2.2, 3.0])
@pytest.mark.parametrize("window", [0.01, 0.18, 8])
@pytest.mark.parametrize("skin", [DARK, DIM, LIGHT])
def test_every_skin_tone_settles_in_the_same_band_against_any_background(skin, window, gamma):
    room = Room(skin, window, gamma)
    room.run(1.5)
    room.sent.clear()
    assert well_exposed(room.run(2))
    assert not room.sent


def test_unmetered_the_window_makes_a_silhouette():
    assert max(Room(DARK, window=8).run(1, found=False)) < 20


def test_a_window_that_passes_behind_the_user_changes_nothing():
    room = Room(DARK)
    before = room.run(1.5)[-1]
    room.window = 20
    assert set(room.run(1)) == {before}


@pytest.mark.parametrize("step", [1 / 12, 30])
def test_a_step_in_the_light_is_mended_although_it_cost_the_lock(step):
    room = Room(DIM)
    room.run(1.5)
    room.light *= step
    room.run(1.2, found=False)
    assert well_exposed(room.run(0.3, found=False))


def test_exposure_goes_back_to_automatic_when_the_user_has_gone():
    room = Room(DARK)
    room.run(1.5)
    room.run(9, found=False)
    assert room.controls["ExposureTime"]
    room.run(2, found=False)
    assert room.controls == {"ExposureTime": 0, "AnalogueGain": 0, "AwbEnable": True}


def test_darkness_takes_all_the_gain_but_never_slows_the_frames():
    room = Room(DARK)
    room.run(1)
    room.light /= 1000
    room.run(2)
    assert room.controls["ExposureTime"] == 3 * FLICKER_US < FRAME_US
    assert room.controls["AnalogueGain"] == LIMITS["AnalogueGain"][1]


@pytest.mark.parametrize("period", [10_000, 8333])
def test_gain_comes_before_blur_and_times_are_whole_periods_of_the_flicker(period):
    seen = set()
    for dimming in np.geomspace(0.2, 16, 20):
        room = Room(DIM, flicker_us=period)
        room.light /= dimming
        room.run(1.5)
        assert well_exposed(room.run(0.3))
        time_us, gain = room.controls["ExposureTime"], room.controls["AnalogueGain"]
        assert time_us % period == 0 or (time_us < period and gain < 1.01)
        assert time_us <= period or gain * time_us / (time_us - period) > 4  # a period less would need more gain
        seen.add(time_us // period)
    assert seen == {0, 1, 2, 3}


@pytest.mark.parametrize(("skin", "window"), [(DARK, 0.18), (DIM, 0.5), (LIGHT, 0.18)])
def test_a_room_without_a_silhouette_is_left_to_automatic_exposure(skin, window):
    room = Room(skin, window)
    room.run(10, found=False)
    assert not room.sent


def test_a_shadow_that_is_no_face_gives_automatic_exposure_most_of_the_time():
    room = Room(DARK, window=8)
    levels = np.array(room.run(30, found=False))
    assert (levels < 20).mean() > 0.5
    assert 100 < levels.max() < 250


def test_white_balance_is_held_through_a_blink_and_let_go_after_a_loss():
    room = Room(DIM, limits={"AwbEnable": LIMITS["AwbEnable"]})
    room.run(2, found=False)
    room.run(0.8)
    assert not room.sent
    for seconds, found in ((1, True), (0.5, False), (0.2, True), (0.7, False), (2, True)):
        room.run(seconds, found)
    assert room.sent == [{"AwbEnable": False}]
    room.run(1.3, found=False)
    assert room.sent[1:] == [{"AwbEnable": True}]


def test_only_advertised_controls_are_set():
    room = Room(DARK, window=8, limits={"ExposureTime": LIMITS["ExposureTime"]})
    room.run(2)
    assert not room.sent


@given(st.floats(-100, 200), st.floats(-100, 200), st.floats(0, 500))
def test_a_face_at_or_beyond_the_edge_has_a_level(x, y, size):
    assert face_level(grey(np.full((48, 64), 77)), Face(x, y, size, 1)) == 77


def ride(frames, picture, automatic):
    """The samples and the last frame, where `picture` draws the scene at an exposure."""
    tracker, metering = Tracker(), Metering(LIMITS, FRAME_US, FLICKER_US)
    exposures, samples = deque([automatic] * DELAY), []
    for index in range(frames):
        exposure = exposures.popleft()
        frame = picture(exposure)
        samples.append(tracker.update(frame, index / 30))
        wanted = metering.update(frame, samples[-1], metadata(index / 30, exposure, 1.0))
        asked = wanted["ExposureTime"] * wanted["AnalogueGain"] if "ExposureTime" in wanted else exposures[-1]
        exposures.append(asked or automatic)
    return samples, frame


@pytest.mark.parametrize("tone", [0, 1])
def test_the_tracker_keeps_the_face_while_it_is_brought_up_from_the_shadow(tone):
    scene, user = Scene(), USER._replace(tone=tone)
    samples, frame = ride(60, lambda exposure: scene.frame(user, light=0.5 * (exposure / 1000) ** (1 / 2.2)), 1000)
    assert sum(sample.valid for sample in samples[10:]) >= 45 and samples[-1].valid
    assert BAND[0] <= face_level(frame, samples[-1].face) <= BAND[1]


@pytest.mark.parametrize("x", [320, 190])
@pytest.mark.parametrize("tone", [0, 1])
def test_a_face_that_is_a_silhouette_from_the_start_is_found(tone, x):
    user = Scene().frame(USER._replace(tone=tone, x=x))
    window = np.ones((480, 640), bool)
    window[90:, x - 130 : x + 130] = False

    @functools.cache
    def picture(exposure):
        # A camera's tone curve is straight near black, where it leaves a silhouette little but noise.
        light = exposure / 40_000
        share = min(4.5 * light, light ** (1 / 2.2))  # of the levels in good light
        y, u, v = (plane.astype(np.float32) for plane in user.planes)
        y = np.where(window, 150 * (exposure / 80) ** (1 / 2.2), y * share)
        u, v = (np.where(window[::2, ::2], 128, 128 + (plane - 128) * share) for plane in (u, v))
        noisy = (plane + np.random.default_rng(0).normal(0, 1.5, plane.shape) for plane in (y, u, v))
        return Frame((plane.round().clip(0, 255).astype(np.uint8) for plane in noisy), "bt601")

    samples, frame = ride(180, picture, 80)
    assert not any(sample.valid for sample in samples[:30])  # or automatic exposure was enough
    assert all(sample.valid for sample in samples[-15:])
    assert BAND[0] <= face_level(frame, samples[-1].face) <= BAND[1]
