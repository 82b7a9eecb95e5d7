"""The face training's reading of a corpus, and its labels. tests/rigs/test_face_training.py runs the rest."""

import numpy as np
import pytest

from edge.errors import InputError
from models.train.face.corpus import check, list_photos, list_pictures, true_yaw
from models.train.face.examples import FINDER, READER, boxes_beyond, boxes_in_reach, corrected
from models.train.face.props import MIDDLE, SIDE, cloth_mask, ventilator_mask
from models.train.face.stock import load_stock
from tests.support.faces import write_corpus


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture
def table(corpus):
    path = corpus / "faces.csv"
    text = path.read_text()
    yield path
    path.write_text(text)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_nobody_is_on_both_sides_of_the_split_and_every_kind_is(corpus):
    learn, held = (list_photos(corpus, side) for side in (False, True))
    assert not {photo.person for photo in learn} & {photo.person for photo in held}
    assert {photo.kind for photo in learn} == {photo.kind for photo in held}
    assert len(learn) + len(held) == 41


def test_a_face_that_was_not_labelled_teaches_no_pose(corpus):
    (photo,) = [photo for photo in list_photos(corpus, False) if photo.person == "fairface/3.png"]
    assert photo.turn_trust == 0
    assert 0 < photo.box_trust < 0.5


def test_only_wide_turns_are_stretched():
    assert [true_yaw(yaw) for yaw in (-20, 0, 25)] == [-20, 0, 25]
    assert true_yaw(-47) == pytest.approx(-60, abs=2)


def test_a_table_saved_by_a_spreadsheet_reads_the_same(corpus, table):
    expected = list_photos(corpus, False)
    header, *rows = table.read_text().splitlines()
    table.write_text("\ufeff" + "\r\n".join([header.upper().replace(",", ", "), *rows, ",,", ""]), "utf-8")
    assert list_photos(corpus, False) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nose_x", "snout", "lacks the comma-separated columns nose_x"),
        (",60,", ",wide,", "faces.csv, line 2: width must be a number above 0, not 'wide'"),
        (",60,", ",0,", "width must be a number above 0"),
        (",60,", ",", "does not have 10 columns"),
        ("101_", "999_", "nor of someone in people.csv"),
        ("0002", "0007", "0007.png"),
    ],
)
def test_a_faulty_table_is_refused_by_name(corpus, table, rng, old, new, message):
    table.write_text(table.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_stock(corpus, False, rng, 1)


def test_a_missing_picture_is_refused_before_any_training(corpus, table):
    check(corpus)
    table.write_text(table.read_text().replace("0001", "0007"))
    with pytest.raises(InputError, match=r"0007\.png is listed but missing"):
        check(corpus)


def test_what_a_file_manager_leaves_in_a_folder_is_no_picture(corpus):
    expected = list_pictures(corpus, "rooms/*", held_out=False)
    for name in ".DS_Store", "._0.png", "Thumbs.db":
        (corpus / "rooms" / name).touch()
    assert list_pictures(corpus, "rooms/*", held_out=False) == expected
    assert len(expected) == 4


def test_a_missing_table_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"fairface\.csv"):
        list_photos(tmp_path, False)


def test_every_head_in_the_stock_lies_alike(corpus, rng):
    photos, stock = load_stock(corpus, False, rng, 1)
    frontal = [
        head[0, 36:68, 36:68].ravel() for head, photo in zip(stock.heads, photos, strict=True) if abs(photo.turn) < 0.1
    ]
    assert len(frontal) > 20
    assert np.corrcoef(frontal).mean(axis=0).min() > 0.55


@pytest.mark.parametrize("draw", [cloth_mask, ventilator_mask])
def test_a_mask_hides_the_nose_or_mouth_and_not_the_eyes(draw, rng):
    opacity = np.mean([draw(rng)[1] for _ in range(30)], axis=0) / 255
    assert opacity.shape == (SIDE, SIDE)
    assert opacity[round(MIDDLE) + 7, round(MIDDLE)] > 0.7
    assert opacity[round(MIDDLE) - 10, round(MIDDLE) + 10] < 0.2


@pytest.mark.parametrize("design", [FINDER, READER], ids=lambda design: design.shape.file)
def test_no_box_is_taught_as_both_a_face_and_none(design, rng):
    def misframing(boxes):
        zoom = np.log(boxes[:, 1])
        return np.abs([boxes[:, 0], zoom.real, zoom.imag]).T

    assert (misframing(boxes_in_reach(rng, design, 500)) <= design.reach).all()
    assert (misframing(boxes_beyond(rng, design, 500)) >= design.beyond).any(axis=1).all()


def test_the_right_outputs_correct_a_window_onto_the_face():
    outputs = np.array([[5, 0.25, 0, np.log(2), -np.pi / 2]])
    assert corrected(np.array([[10 + 10j, 40j]]), outputs) == pytest.approx(np.array([[10 + 20j, 80]]))
