import itertools

import numpy as np
import pytest

from edge import Tracker
from edge.imaging.frames import to_image
from edge.sources.scene import Hand, Person, Scene
from edge.sources.scene.demo import LENGTH_S, DemoSource

USER = Person(160, 120, 80)


def draw(*figures, **light):
    return Scene(320, 240, noise=0).rgb(*figures, **light).astype(int)


def eyes(person):
    """The middle of the pupils and lashes."""
    rows, columns = np.nonzero(draw(person._replace(tone=1))[96:125, 130:195].max(axis=2) < 70)
    return columns.mean(), rows.mean()


def test_the_same_calls_give_the_same_frames_and_noise_makes_each_new():
    one, two = ([scene.frame(USER).planes[0] for _ in range(2)] for scene in (Scene(320, 240), Scene(320, 240)))
    assert np.array_equal(one, two)
    assert np.std(one[0].astype(int) - one[1]) == pytest.approx(1.5 * 2**0.5, rel=0.1)


def test_yuv_and_rgb_show_the_same_picture():
    light = {"light": 0.8, "colour": (1.1, 1, 0.7)}
    frame = Scene(320, 240, noise=0).frame(USER, Hand(250, 150, 80), **light)
    assert np.abs(np.asarray(to_image(frame, 320)) - draw(USER, Hand(250, 150, 80), **light)).mean() < 1.5


def test_the_face_is_where_and_as_wide_as_asked():
    row = 120 + 12  # below the ears
    changed = np.flatnonzero(np.abs(draw(USER) - draw())[row].max(axis=1) > 30)
    assert (changed[0] + changed[-1] + 1) / 2 == pytest.approx(160, abs=1)
    assert len(changed) == pytest.approx(76, abs=4)


def test_tone_and_light_set_the_cheeks_colour():
    cheeks = np.array([draw(USER._replace(tone=tone))[122, 178] for tone in (0, 0.5, 1)])
    assert (np.diff(cheeks, axis=0) > 30).all()
    assert (np.diff(cheeks, axis=1) < 0).all()
    assert draw(USER, light=0.5, colour=(1, 1, 0.5))[122, 178] == pytest.approx(cheeks[1] * (0.5, 0.5, 0.25), abs=2)


def test_turning_and_nodding_carry_the_features():
    x, y = eyes(USER)
    assert eyes(USER._replace(turn=20))[0] > x + 5
    assert eyes(USER._replace(nod=15))[1] > y + 4


@pytest.mark.parametrize("figure", [Person(-900, 50), Person(5, 5, 2), Person(160, 120, 500, tilt=170), Hand(0, 0, 1)])
def test_figures_may_be_anywhere_and_any_size(figure):
    assert Scene(320, 240).frame(figure).width == 320


@pytest.mark.parametrize("tone", [0, 0.25, 0.5, 0.75, 1])
def test_the_tracker_takes_the_face_for_one_in_every_tone(tone):
    scene, tracker = Scene(320, 240), Tracker()
    face = [tracker.update(scene.frame(USER._replace(tone=tone)), index / 30) for index in range(10)][-1].face
    assert (face.x, face.y, face.size) == pytest.approx(USER[:3], abs=8)


def test_the_demo_is_paced():
    stamps = [capture.timestamp for capture in itertools.islice(DemoSource(), 4)]
    assert (np.diff(stamps) >= 1 / 30 - 1e-6).all()


def test_the_demos_user_obeys_a_cue_and_its_story_loops():
    def settled(second, cue=None):
        demo = DemoSource()
        demo.cue = cue
        return [demo.picture(second) for _ in range(20)][-1].planes[0].astype(int)

    assert np.array_equal(settled(0), settled(LENGTH_S))
    assert np.array_equal(settled(0, cue=(-1, 0)), settled(6))
    assert np.abs(settled(0) - settled(6)).mean() > 3
