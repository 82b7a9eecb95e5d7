"""All of the skin training that needs neither PyTorch nor scikit-learn. tests/rigs/test_training.py runs the rest."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from edge.errors import InputError
from models.train.__main__ import main
from models.train.photos import OTHER, SKIN, UNKNOWN, complete_portrait, read_photos
from models.train.table import f1_by_threshold, posterior_levels, train_table
from models.train.views import SIDE, Views
from tests.support.stills import TONES, write_set


@pytest.fixture
def data(tmp_path):
    write_set(tmp_path / "arms")
    return tmp_path


def test_sets_are_told_apart_and_a_pair_in_ten_is_held_out(data):
    write_set(data / "sitters", ("face-skin", "person"))
    (data / "walls").mkdir()
    Image.new("RGB", (2000, 30), "tan").save(data / "walls/a.JPG")
    learn, held_out = read_photos(data)
    assert [len(part) for photos in (learn, held_out) for part in vars(photos).values()] == [10, 10, 1, 2, 2, 0]
    assert learn.skinless[0].labels.shape == (14, 900)
    assert len(read_photos(data / "arms")[0].scenes) == 10


@pytest.mark.parametrize("form", [lambda m: m * np.uint8(1), lambda m: m[..., None] * np.uint8([128, 0, 0])])
def test_masks_of_ones_or_of_a_colour_mean_the_same(data, form):
    expected = read_photos(data)[0].scenes[0].labels
    Image.fromarray(form(expected > 0)).save(data / "arms/masks/00.png")
    assert np.array_equal(read_photos(data)[0].scenes[0].labels, expected)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda arms: (arms / "masks/03.png").unlink(), r"03\.jpg has no mask"),
        (
            lambda arms: Image.new("1", (5, 6)).save(arms / "masks/03.png"),
            r"03\.png is 5×6, but its picture is 200×150",
        ),
        (lambda arms: (arms / "masks").rename(arms / "labels"), "it needs masks/"),
        (lambda arms: [path.unlink() for path in arms.glob("images/0[0-3].jpg")], "at least 10 pictures"),
    ],
)
def test_a_fault_in_the_data_is_named(data, spoil, message):
    spoil(data / "arms")
    with pytest.raises(InputError, match=message):
        read_photos(data)


def test_a_portrait_gains_its_neck_and_loses_its_hair_and_shirt():
    colours, face = np.zeros((200, 100, 4), np.uint8), np.zeros((200, 100), np.uint8)
    colours[10:40, 25:75], colours[160:] = (30, 22, 18, 255), (240, 240, 245, 255)
    colours[40:160, 25:75], colours[60:80, 75:85] = (*TONES["medium"], 255), (190, 170, 90, 255)
    face[45:120, 28:72] = 1
    labels = complete_portrait(colours, face)
    assert labels[[140, 20, 180, 5, 70], [50, 50, 50, 5, 80]].tolist() == [SKIN, OTHER, OTHER, OTHER, UNKNOWN]


def test_views_follow_their_seed_and_their_labels_follow_the_skin(data):
    write_set(data / "sitters", ("face-skin", "person"))
    photos = read_photos(data)[0]
    first, again, other = ([views.draw() for _ in range(60)] for views in (Views(photos, seed) for seed in (1, 1, 2)))
    rgb, labels = map(np.stack, zip(*first, strict=True))
    assert np.array_equal(rgb, [view[0] for view in again])
    assert not np.array_equal(rgb, [view[0] for view in other])
    assert rgb.shape == (60, SIDE, SIDE, 3)
    warm = rgb[..., 0] > rgb[..., 2]
    assert warm[labels == SKIN].mean() > 0.9 > 0.3 > warm[labels == OTHER].mean()
    brightness = [picture[truth == SKIN].mean() for picture, truth in first if (truth == SKIN).any()]
    assert min(brightness) < 40 < 130 < max(brightness)


def test_the_table_learns_the_skin_that_it_is_shown(data):
    table = train_table(Views(read_photos(data)[0], 0), 150)
    levels = np.frombuffer(table.levels, np.uint8).reshape(64, 64, 64)
    assert levels[tuple(np.array(TONES["medium"]) >> 2)] > table.fixed >= table.floor > levels[17, 25, 37]


def test_a_level_is_the_share_of_a_colours_pixels_that_are_skin():
    skin = np.zeros((8, 8, 8))
    skin[4, 4, 4] = 100
    levels = posterior_levels(skin, 4 * skin)
    assert (levels[4, 4, 4], levels[0, 7, 0]) == (51, 0)


def test_f1_counts_the_levels_at_and_above_each_threshold():
    assert f1_by_threshold(np.array([0, 1, 3]), np.array([6, 2, 0])) == pytest.approx([8 / 16, 8 / 10, 6 / 7])


def test_the_command_says_what_the_face_networks_need_and_leaves_nothing(data):
    result = CliRunner().invoke(main, [str(data), "--out", str(data / "out"), "--only", "face"])
    assert result.exit_code == 65
    assert "faces.csv" in result.stderr
    assert not list((data / "out").iterdir())
