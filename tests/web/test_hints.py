import numpy as np
import pytest
from msgspec.structs import replace

from edge.frame import Frame
from edge.sample import Face
from edge.sources.scene import Hand, Person, Scene
from edge.web.hints import hints
from tests.support.page import SAMPLE, lost


def before_a_wall(level, tone, light):
    scene = Scene(320, 240, noise=0)
    picture = scene.rgb(Person(160, 120, 80, tone), light=light)
    picture[(picture == scene.rgb(light=light)).all(axis=2)] = level
    return Frame.from_rgb(picture)


@pytest.mark.parametrize("sample", [SAMPLE, lost("no face")])
@pytest.mark.parametrize("tone", [0, 0.5, 1])
def test_backlight_is_a_shadow_against_glare_in_any_skin_tone(tone, sample):
    assert hints(before_a_wall(255, tone, light=0.25), sample) == ["backlit"]
    assert hints(before_a_wall(225, tone, light=1), sample) == []


@pytest.mark.parametrize("tone", [0, 0.5, 1])
def test_a_silhouette_needs_no_glare_and_a_nearly_black_picture_is_named(tone):
    assert hints(before_a_wall(190, tone, light=0.1), lost("no face")) == ["backlit"]
    person = Person(160, 120, 80, tone)
    assert hints(Scene(320, 240).frame(person, light=0.12), lost("no face")) == ["dark"]
    assert hints(Scene(320, 240).frame(person, light=0.5), SAMPLE) == []


def test_a_covered_lens_is_told_from_a_covered_face():
    assert hints(Frame.from_rgb(np.full((240, 320, 3), (120, 70, 60), np.uint8)), lost("covered")) == ["blank"]
    assert hints(Scene(320, 240).frame(Person(160, 120, 80), Hand(160, 120, 120)), lost("covered")) == []


def test_a_well_lit_face_before_a_window_is_not_backlit():
    assert hints(before_a_wall(255, 0.5, light=1), SAMPLE) == []


@pytest.mark.parametrize(
    ("x", "y", "size", "expected"),
    [
        (120, 90, 80, []),
        (45, 55, 80, ["off centre"]),
        (30, 120, 80, ["cut off"]),
        (160, 200, 80, ["cut off"]),
        (160, 120, 38, ["too far"]),
    ],
)
def test_framing(x, y, size, expected):
    assert hints(Scene(320, 240).frame(), replace(SAMPLE, face=Face(x, y, size, 1))) == expected
