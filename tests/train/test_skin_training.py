"""All of the skin training that needs neither PyTorch nor scikit-learn. tests/rigs/test_training.py runs the rest."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from edge.errors import InputError
from models.train import hand_clips
from models.train.__main__ import main
from models.train.labelling import OTHER, SKIN, UNKNOWN, complete_portrait
from models.train.pasting import Paster
from models.train.photos import read_photos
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
    assert [len(part) for part in vars(learn).values()] == [10, 10, 1, 0, 0, 0]
    assert [len(part) for part in vars(held_out).values()] == [2, 2, 0, 0, 0, 0]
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


def write_hands(data):
    """Eight before a white wall, and eight with a box before a blue one. Returns their mask."""
    (data / "hands").mkdir()
    hand = np.zeros((100, 100), bool)
    hand[25:70, 35:65] = hand[70:, 42:58] = True
    for index in range(8):
        for name, wall in ("plain", (225, 225, 230)), ("home", (60, 90, 150)):
            rgb = np.where(hand[..., None], TONES["medium"], wall) + np.random.default_rng(index).normal(
                0, 2, (100, 100, 3)
            )
            Image.fromarray(rgb.astype(np.uint8)).save(data / f"hands/{name}-{index}.png")
    rows = [f"hands/home-{index}.png,50,48,56,60" for index in range(8)]
    (data / "hands.csv").write_text("\r\n".join(["image,x,y,width,height", *rows]), "utf-8-sig")
    return hand


def test_hands_are_cut_out_and_the_arm_beyond_a_box_is_left_unknown(data):
    hand = write_hands(data)
    learn, held_out = read_photos(data)
    assert [len(each) for each in (learn.plain_hands, learn.boxed_hands, held_out.boxed_hands)] == [7, 7, 1]
    assert not learn.skinless
    assert np.mean(learn.plain_hands[0].labels == hand) > 0.98
    assert learn.boxed_hands[0].labels[[45, 95, 10], [50, 50, 10]].tolist() == [SKIN, UNKNOWN, OTHER]


def test_a_table_of_hands_typed_on_windows_reads_the_same_and_its_faults_are_told_from_a_pictures(data):
    write_hands(data)
    table = data / "hands.csv"
    text = table.read_text("utf-8-sig").replace("image,x,y", "Image, X, Y").replace("/", "\\")
    table.write_text(text + "\n,,,,\n")
    assert len(read_photos(data)[0].boxed_hands) == 7
    table.write_text(text.replace("home-3", "hoem-3"))
    with pytest.raises(InputError, match=r"hands\.csv, line 5: there is no picture 'hoem-3\.png'"):
        read_photos(data)
    table.write_text(text)
    (data / "hands/home-3.png").write_bytes(b"rubbish")
    with pytest.raises(InputError, match=r"^\S*home-3\.png: not a JPEG"):
        read_photos(data)


def test_a_pasted_hand_is_labelled_where_it_lies(data):
    write_hands(data)
    photos = read_photos(data)[0]
    paster = Paster(photos, Views(photos, 0), 0)
    rgb, labels = np.full((20, 64, 64, 3), (20, 90, 200), np.uint8), np.zeros((20, 64, 64), np.uint8)
    for view in zip(rgb, labels, strict=True):
        paster.paste(*view)
    warm = rgb[..., 0] > 0.7 * rgb[..., 2]
    assert warm[labels == SKIN].mean() > 0.85
    assert warm[labels == OTHER].mean() < 0.005


def test_a_face_is_labelled_from_its_eyes(data):
    (data / "faces").mkdir()
    rgb = np.full((96, 96, 3), (40, 90, 160), np.uint8)
    rgb[10:90, 18:78] = TONES["dark"]
    Image.fromarray(rgb).save(data / "faces/a.png")
    Image.fromarray(rgb).save(data / "faces/unlabelled.png")
    header = "image,x,y,width,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
    (data / "faces.csv").write_text(header + "faces/a.png,48,50,60,34,36,62,36\nfaces/unlabelled.png,,,,,,,\n")
    (face,) = read_photos(data)[0].faces
    assert face.labels[[50, 36, 2], [36, 34, 2]].tolist() == [SKIN, OTHER, OTHER]
    (data / "faces.csv").write_text(header + "faces/a.png,48,50,wide,34,36,62,36\n")
    with pytest.raises(InputError, match=r"faces\.csv, line 2: width must be a number"):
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
    assert "fairface.csv" in result.stderr
    assert not list((data / "out").iterdir())


def test_a_faulty_face_corpus_is_refused_before_the_skin_models_are_trained(data, monkeypatch):
    monkeypatch.setattr("models.train.__main__.find_spec", lambda name: None)  # so that no training can begin
    arguments = [str(data), "--out", str(data / "out")]
    (data / "faces.csv").touch()  # alone, it is a set for the skin models
    assert "pip install" in CliRunner().invoke(main, arguments).stderr
    for name in "fairface.csv", "pointing.csv":
        (data / name).touch()
    assert "fairface.csv lacks" in CliRunner().invoke(main, arguments).stderr


def test_the_hand_clips_name_the_pictures_that_they_lack(data):
    result = CliRunner().invoke(hand_clips.main, [str(data)])
    assert result.exit_code == 65
    assert "skinless, faces, plain_hands, boxed_hands" in result.stderr
