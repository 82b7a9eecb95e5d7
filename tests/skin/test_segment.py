from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import edge
from edge.errors import InputError
from edge.skin.methods import METHODS
from edge.sources.scene import Person, Scene
from tests.support.stills import TONES, f1, limb

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("tone", TONES)
def test_skin_of_every_tone_is_found(method, tone):
    rgb, truth = limb(TONES[tone])
    mask = edge.segment(rgb, method)
    assert (mask.dtype, mask.shape) == (np.bool_, truth.shape)
    assert f1(mask, truth) > 0.9


@pytest.mark.parametrize("method", [name for name in METHODS if name != "bergasa"])  # his paper assumes a person
@pytest.mark.parametrize("colour", [(60, 140, 70), (200, 205, 215), (20, 30, 90)])
def test_a_picture_with_no_skin_gives_an_empty_mask(method, colour):
    assert not edge.segment(limb(colour)[0], method).any()


@every_method
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_gives_an_empty_mask(method, level):
    assert not edge.segment(np.full((30, 40, 3), level, np.uint8), method).any()


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3001, 2), (17, 13)])
def test_any_size_will_do(method, shape):
    assert edge.segment(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8), method).shape == shape


def test_a_large_picture_keeps_its_sharp_edges():
    rgb, truth = limb(size=(1403, 1001))
    assert f1(edge.segment(rgb), truth) > 0.99


@every_method
def test_the_order_in_memory_does_not_matter(method):
    rgb = limb()[0]
    bgr = np.asfortranarray(rgb[..., ::-1])
    assert np.array_equal(edge.segment(bgr[..., ::-1], method), edge.segment(rgb, method))


def test_a_camera_frame_gives_the_mask_of_its_picture():
    scene, person = Scene(320, 240), Person(160, 110, 70)
    mask = edge.segment(scene.frame(person))
    assert mask[110, 160]
    assert f1(mask, edge.segment(scene.rgb(person))) > 0.85


@every_method
def test_threads_and_later_calls_leave_a_mask_alone(method):
    pictures = [np.roll(limb()[0], 9 * shift, axis=1) for shift in range(8)]
    alone = [edge.segment(rgb, method).copy() for rgb in pictures]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda rgb: edge.segment(rgb, method), pictures)), alone)


@pytest.mark.parametrize("channels", [1, [1, 1, 1]])
def test_a_grey_picture_is_said_to_have_no_colour(channels):
    with pytest.raises(InputError, match="no colour"):
        edge.segment(limb()[0][..., channels])


def test_one_coloured_pixel_is_enough_to_be_looked_at():
    rgb = limb()[0][..., [1, 1, 1]]
    rgb[1, 1] = TONES["medium"]
    assert edge.segment(rgb, "fixed").nonzero() == ([1], [1])


@pytest.mark.parametrize("image", ["photo.jpg", np.zeros((4, 4, 3)), np.zeros((4, 4, 4), np.uint8)])
def test_what_is_not_an_rgb_picture_is_refused(image):
    with pytest.raises(InputError):
        edge.segment(image)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(InputError, match="auto, fixed, zhang, bergasa, uagm, not 'best'"):
        edge.segment(limb()[0], "best")
