"""All of the face training that needs no PyTorch. tests/rigs/test_face_training.py runs the rest."""

import csv

import av
import numpy as np
import pytest

from edge.errors import InputError
from edge.frame import Frame
from models.train import face_looks, face_scenes, rides
from models.train.face_corpus import face_free, list_photos
from models.train.face_examples import TRACK, corrected, displaced, face_examples, hiding, poses_of, settle
from models.train.face_looks import MIDDLE, SHAPE, WIDTH, Head, bump
from models.train.face_scenes import CHANCES, Scene, Stock, face_scene, twin_scenes
from models.train.face_validation import Networks
from tests.support.faces import write_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def stock(corpus):
    return Stock.load(corpus, False, np.random.default_rng(0))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_no_person_or_photo_is_on_both_sides_of_the_split(corpus):
    learn, held = ({photo.path.stem.split("_")[0] for photo in list_photos(corpus, side)} for side in (False, True))
    assert held == {"0010", "102", "106"}
    assert learn == {"0008", "0009", "101", "103", "104", "105"}


def test_a_table_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    table = write_corpus(tmp_path) / "faces.csv"
    expected = repr(list_photos(tmp_path, False))
    header, *rows = table.read_text().splitlines()
    table.write_text("\ufeff" + "\r\n".join([header.upper().replace(",", ", "), *rows, ",,", ""]), "utf-8")
    assert repr(list_photos(tmp_path, False)) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nose_x", "snout", "lacks the comma-separated columns nose_x"),
        (",60,", ",wide,", "needs numbers"),
        (",60,", ",0,", "width above 0"),
        (",60,", ",", "does not have 10 columns"),
        ("101_", "999_", "nor of someone in people.csv"),
        ("street/images/000", "portraits/images/101_", "needs street photos"),
        ("0008", "0007", "0007.png"),
    ],
)
def test_a_faulty_table_is_refused_by_name(tmp_path, rng, old, new, message):
    table = write_corpus(tmp_path) / "faces.csv"
    table.write_text(table.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        Stock.load(tmp_path, False, rng)


def test_a_missing_table_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"people\.csv"):
        list_photos(tmp_path, False)


def test_backdrops_leave_the_face_out(corpus):
    photo = list_photos(corpus, True)[0]
    picture = np.zeros_like(photo.colour())
    x, y = photo.centre.astype(int)
    picture[y - 36 : y + 36, x - 30 : x + 30] = 255
    assert not any(view.any() for view in face_free(photo, picture))


def test_corrections_run_along_the_crops_own_axes():
    quarter_turn = np.array([100, 50, 40, np.pi / 2])
    assert corrected(quarter_turn, np.array([0.5, 0.25, np.log(2), 0.1])) == pytest.approx(
        [90, 70, 80, np.pi / 2 + 0.1]
    )


def test_a_displaced_window_is_corrected_back(rng):
    poses, corrections = rng.uniform(1, 90, (20, 4)), rng.uniform(-1, 1, (20, 4))
    assert corrected(displaced(poses, corrections), corrections) == pytest.approx(poses)


def test_the_label_points_at_the_face_in_the_crop(rng):
    luma = (20 + 200 * bump(0, 0, 0.06, 0.06)).astype(np.uint8)
    scene = Scene(Frame((luma, luma[::2, ::2], luma[::2, ::2]), "bt601"))
    examples = face_examples(rng, [(scene, scene)], TRACK, 40)
    found = examples.targets[:, 0] == 1
    assert 50 < found.sum() < 80
    for crop, target in zip(examples.crops[found, 0], examples.targets[found], strict=True):
        row, column = np.argwhere(crop == crop.max()).mean(axis=0)
        assert (np.array([column, row]) - 11.5) * 1.7 / 24 == pytest.approx(target[1:3], abs=0.06)


def test_twins_lie_side_by_side_and_covered_faces_teach_no_pose(stock, rng):
    seen = face_scene(rng, stock, stock.heads[0], set())
    examples = face_examples(rng, [(seen, Scene(seen.frame, seen.pose, 0.9, 1))] * 3, TRACK, 10)
    assert examples.targets[::2, 0].any() and not examples.targets[::2, 5].any()
    assert examples.targets[1::2, 5].any() and not examples.targets[1::2, 0].any()
    assert not examples.weights[1::2, 1:5].any()


def test_half_hidden_faces_are_neither_demanded_nor_forbidden():
    shares = [(0.3, 0.2, 0), (0, 0, 0.33), (0.5, 0.1, 0), (0, 0, 0.5), (0.6, 0.9, 0), (0, 0, 0.8)]
    verdicts = np.array(hiding([Scene(None, (0, 0, 1, 0), *share) for share in shares])).T
    assert verdicts.tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 1]]


def test_a_turn_moves_the_eyes_and_nose_as_in_real_labels():
    shifts = face_scenes.turned(0.05, False)
    eye, nose = (shifts[round(MIDDLE + y * WIDTH), round(MIDDLE + x * WIDTH)] for x, y in ((0.23, -0.23), (0, 0.05)))
    assert eye / nose == pytest.approx(0.41, abs=0.04)


def test_the_tilt_label_follows_the_eyes(rng):
    eyes = bump(-0.23, 0, 0.04, 0.04) + bump(0.23, 0, 0.04, 0.04)
    head = Head("white", eyes, eyes, np.zeros((2, 2)), np.float32([0, 0.06]))
    for _ in range(10):
        person = face_scenes.move(rng, head, np.ones(SHAPE, np.float32), eyes, set())
        offsets = face_looks.X + 1j * face_looks.Y
        assert np.angle((person.opacity * offsets**2).sum()) / 2 == pytest.approx(person.tilt, abs=0.1)


@pytest.mark.parametrize("condition", CHANCES)
def test_each_condition_changes_the_scene_and_a_seed_repeats_it(stock, condition):
    def draw(conditions):
        rng = np.random.default_rng(2)
        return [face_scene(rng, stock, stock.heads[0], conditions).frame.planes[0].tobytes() for _ in range(3)]

    assert draw({condition}) == draw({condition}) != draw(set())


def test_the_shipped_network_agrees_with_the_scenes_labels(stock, rng):
    scenes = [scene for head in stock.pick_heads(rng, 40) for scene in twin_scenes(rng, stock, head)]
    truth = poses_of(scenes)
    ends = settle(Networks.open().track, scenes, truth + np.array([6, -6, 4, 0.2]), 4)
    assert (np.median(np.abs(poses_of(ends) - truth), axis=0) < (2, 2, 3, 0.08)).all()


def test_a_ride_has_a_row_of_truth_for_each_frame(corpus, rng, tmp_path):
    photos = list_photos(corpus, True)
    user = rides.Cutout.of_sitter(rng, photos[-1], 1)
    wall = rides.panorama(rng, [photos[0].colour()])
    frames = (frame for index, frame in enumerate(rides.render(rng, "leave", user, user, wall)) if index % 50 == 0)
    rides.write_clip(tmp_path / "ride.mp4", frames)
    rows = list(csv.DictReader((tmp_path / "ride.csv").read_text().splitlines()))
    assert [row["expect"] for row in rows] == ["face", "face", "none", "face"]
    with av.open(tmp_path / "ride.mp4") as clip:
        pictures = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    pose = tuple(float(rows[0][key]) for key in ("x", "y", "width"))
    logits = Networks.open().logits([Scene(Frame.from_rgb(picture), (*pose, 0)) for picture in pictures[::2]])
    assert len(pictures) == 4
    assert (logits > 0).tolist() == [[True, False], [True, False]]
