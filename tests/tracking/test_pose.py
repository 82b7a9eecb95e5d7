import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.tracking.turn import turn_of, yaw_and_pitch
from tests.support.stories import TONES, USER, Story


def pose(sample):
    return complex(sample.face.yaw, sample.face.pitch)


def glide(story, seconds, **target):
    steps = np.linspace(0, 1, round(seconds * story.rate) + 1)[1:]
    return [story.step(USER._replace(**{k: getattr(USER, k) + s * v for k, v in target.items()})) for s in steps]


@given(st.floats(-89, 89), st.floats(-80, 80))
def test_a_turn_gives_its_yaw_and_pitch_back(yaw, pitch):
    assert yaw_and_pitch(turn_of(yaw, pitch)) == pytest.approx((yaw, pitch), abs=1e-4)


def test_a_turn_points_right_and_down():
    assert turn_of(30, 0) == pytest.approx(math.radians(30))
    assert turn_of(0, 20) == pytest.approx(-1j * math.radians(20))


@pytest.mark.parametrize("rate", [15, 30, 60])
@pytest.mark.parametrize(("turn", "nod"), [(20, 0), (-20, 0), (0, 14), (0, -14)])
def test_yaw_is_to_the_right_and_pitch_up_and_a_held_pose_does_not_sag(rate, turn, nod):
    story = Story(rate=rate)
    neutral = story.lock(USER)
    glide(story, 0.5, turn=turn, nod=nod)
    arrived = story.play(rate // 3, USER._replace(turn=turn, nod=nod))[-1]
    assert pose(arrived) - pose(neutral) == pytest.approx(complex(turn, -nod), abs=5)
    frames = [story.scene.frame(USER._replace(turn=turn, nod=nod)) for _ in range(5)]
    held = [story.show(frames[index % 5]) for index in range(10 * rate)]
    assert abs(pose(held[-1]) - pose(neutral)) > abs(pose(arrived) - pose(neutral)) - 1
    assert pose(held[-1]) == pytest.approx(pose(held[2 * rate]), abs=1)
    assert math.dist((held[-1].face.x, held[-1].face.y), (arrived.face.x, arrived.face.y)) < 0.02 * USER.width


@pytest.mark.parametrize("tone", TONES)
def test_the_pose_is_steady_at_rest(tone):
    poses = np.array([pose(sample) for sample in Story().play(120, USER._replace(tone=tone))[20:]])
    assert np.percentile(np.abs(poses - poses.mean()), 95) < 0.7


@pytest.mark.parametrize("change", [{"mouth": 1}, {"x": 60}, {"y": 40}], ids=str)
def test_talking_and_sliding_are_no_turn(change):
    story = Story()
    neutral = pose(story.lock(USER))
    assert max(abs(pose(sample) - neutral) for sample in glide(story, 1, **change)) < 3


def test_sun_stripes_move_neither_point_nor_pose_by_much():
    story = Story()
    before, (rows, columns) = story.lock(USER), np.indices((240, 320, 1))[:2]
    for index in range(60):
        stripes = np.where(np.sin((rows + columns / 2) / 9 + index / 3) > 0, 1.1, 0.55)
        sample = story.show((story.scene.rgb(USER) * stripes).clip(0, 255).astype(np.uint8))
        assert math.dist((sample.face.x, sample.face.y), (before.face.x, before.face.y)) < 0.06 * USER.width
        assert abs(pose(sample) - pose(before)) < 9


def test_with_the_field_of_view_a_head_is_judged_by_the_lens_axis():
    """Aside, a head that looks straight at the camera has turned towards the middle."""
    plain, wide = Story(), Story()
    wide.tracker.field_of_view = 90
    user = USER._replace(x=160 + 80, y=120)
    assert pose(wide.lock(user)) - pose(plain.lock(user)) == pytest.approx(-math.degrees(math.atan(0.5)), abs=1.5)
