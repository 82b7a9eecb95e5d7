import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import edge
from edge.cli import main
from edge.imaging.explain import PALETTE
from edge.imaging.overlay import OUTLINE
from edge.models import BUILT_IN
from edge.skin.methods import METHODS
from tests.support.stills import f1, limb

RGB, TRUTH = limb()


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, rgb=RGB):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(rgb).save(path)
    return path


def segment(*arguments):
    return CliRunner().invoke(main, ["segment", *map(str, arguments)])


def read(path):
    with Image.open(path) as image:
        return np.array(image)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def has_colour(path, colour):
    return (read(path) == Image.new("RGB", (1, 1), colour).getpixel((0, 0))).all(axis=2).any()


@pytest.mark.parametrize("method", METHODS)
def test_the_mask_is_the_librarys(tmp_path, method):
    result = segment(save(tmp_path / "my.arm.bmp"), "--out", "new/masks", "--method", method.upper())
    assert (result.exit_code, result.output) == (0, "")
    assert np.array_equal(read("new/masks/my.arm.png"), edge.segment(RGB, method))


def test_bad_files_are_named_and_the_rest_are_done(tmp_path):
    save(tmp_path / "in/good.jpg")
    save(tmp_path / "in/grey.png", RGB[..., [1, 1, 1]])
    (tmp_path / "in/broken.jpg").write_text("no picture")
    (tmp_path / "empty").mkdir()
    result = segment("missing.jpg", "empty", "in", "--out", "out")
    assert result.exit_code == 65
    assert result.stderr.splitlines() == [
        "skintrack: empty: the folder has no pictures",
        "skintrack: missing.jpg: No such file or directory",
        "skintrack: in/broken.jpg: not a JPEG, PNG, HEIC, AVIF, WebP, GIF, BMP or TIFF picture "
        "of a kind that can be read",
        "skintrack: in/grey.png: the picture is grey: it has no colour to find skin by",
    ]
    assert names(tmp_path / "out") == ["good.png"]


def test_inputs_with_one_stem_each_get_a_mask(tmp_path):
    paths = [save(tmp_path / "a/x.png"), save(tmp_path / "b/X.bmp", RGB[::-1]), save(tmp_path / "b/x-2.bmp")]
    for _ in range(2):
        result = segment(*paths, paths[0], "--out", "out")
        assert result.exit_code == 0
        assert result.stderr.endswith("X.bmp: the name X is taken, so its mask is out/X-3.png\n")
        assert names(tmp_path / "out") == ["X-3.png", "x-2.png", "x.png"]
    assert f1(read("out/X-3.png"), TRUTH[::-1]) > 0.9


@pytest.mark.parametrize("given", ["x.png", "x.jpg", "link/x.png"])
def test_no_photo_is_overwritten(tmp_path, given):
    save(tmp_path / "x.jpg")
    before = save(tmp_path / "x.png").read_bytes()
    (tmp_path / "link").symlink_to(tmp_path)
    assert segment(given, "--out", ".").exit_code == 0
    assert (tmp_path / "x.png").read_bytes() == before
    assert f1(read("x-2.png"), TRUTH) > 0.9


def test_an_overlay_replaces_no_input(tmp_path):
    before = save(tmp_path / "x.overlay.png").read_bytes()
    assert segment(save(tmp_path / "x.jpg"), "x.overlay.png", "--out", ".", "--overlay").exit_code == 0
    assert (tmp_path / "x.overlay.png").read_bytes() == before


@pytest.mark.parametrize("name", ["x.png", "x.overlay.png", "x.probability.png", "x.json"])
def test_a_file_that_another_program_wrote_is_kept(tmp_path, name):
    (tmp_path / "gt").mkdir()
    Image.fromarray(TRUTH).save(tmp_path / "gt" / name, "PNG")
    before = (tmp_path / "gt" / name).read_bytes()
    for _ in range(2):
        result = segment(save(tmp_path / "x.jpg"), "--out", "gt", "--overlay", "--details")
        assert "its mask is gt/x-2.png" in result.stderr
    assert (tmp_path / "gt" / name).read_bytes() == before
    assert names(tmp_path / "gt") == sorted([name, "x-2.json", "x-2.overlay.png", "x-2.png", "x-2.probability.png"])


def test_details_are_the_librarys_and_a_threshold_is_obeyed(tmp_path):
    options = "--method", "zhang", "--details", "--threshold", "0.4"
    assert segment(save(tmp_path / "x.png"), "--out", "out", *options).exit_code == 0
    analysis, details = edge.analyse(RGB, "zhang"), json.loads((tmp_path / "out/x.json").read_text())
    assert np.abs(read("out/x.probability.png") / 65535 - analysis.probability).max() < 1e-5
    assert np.array_equal(read("out/x.png"), analysis.probability >= np.float32(0.4))
    assert (details["threshold"], details["zhang"]) == (0.4, analysis.zhang._asdict())
    assert details["gaussian"] == analysis.gaussian._asdict()
    assert [cluster["cells"] for cluster in details["clusters"]] == [cluster.cells for cluster in analysis.clusters]


@pytest.mark.parametrize("threshold", ["50", "-0.1", "nan"])
def test_a_threshold_that_is_no_probability_is_refused(tmp_path, threshold):
    result = segment(save(tmp_path / "x.png"), "--out", "out", "--threshold", threshold)
    assert result.exit_code
    assert "not from 0 to 1" in result.stderr


def test_a_mask_that_cannot_be_written_is_named(tmp_path):
    result = segment(save(tmp_path / f"{'x' * 245}.jpg"), save(tmp_path / "y.jpg"), "--out", "out", "--overlay")
    assert result.exit_code == 65
    assert "x.overlay.png: File name too long" in result.stderr
    assert (tmp_path / "out/y.png").is_file()


def test_the_overlay_keeps_skin_in_colour_and_the_plot_shows_a_threshold(tmp_path):
    save(tmp_path / "in/arm.png")
    save(tmp_path / "in/leaf.png", limb((60, 140, 70))[0])
    assert segment("in", "--out", "out", "--overlay", "--explain").exit_code == 0
    mask, overlay = read("out/arm.png"), read("out/arm.overlay.png")
    assert np.array_equal(overlay[mask], RGB[mask])
    assert np.ptp(overlay[0, -1]) == 0
    for name, colour in ("overlay", OUTLINE), ("explain", PALETTE[2]):
        assert has_colour(f"out/arm.{name}.png", colour)
        assert not has_colour(f"out/leaf.{name}.png", colour)


@pytest.mark.parametrize("option", ["--models", "--config"])
def test_a_damaged_model_stops_the_run_by_name(tmp_path, option):
    folder = shutil.copytree(BUILT_IN, tmp_path / "models")
    (folder / "skin-context.onnx").write_bytes(b"cut short")
    (tmp_path / "s.toml").write_text(f'[tracking]\nmodels = "{folder}"\n')
    result = segment(save(tmp_path / "x.jpg"), "--out", "out", option, folder if option == "--models" else "s.toml")
    assert result.exit_code == 78
    assert "skin-context.onnx is damaged" in result.stderr
