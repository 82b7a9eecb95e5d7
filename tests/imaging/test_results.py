import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from edge.imaging.results import may_replace, write_json, write_png
from tests.support.arrays import rngs
from tests.support.stills import limb

RGB, TRUTH = limb()


@given(rngs, st.integers(1, 30), st.integers(1, 30))
def test_a_mask_is_a_png_that_others_read(tmp_path_factory, rng, height, width):
    mask = rng.random((height, width)) < 0.5
    write_png(mask, path := tmp_path_factory.getbasetemp() / "mask.png")
    assert np.array_equal(Image.open(path), mask)
    assert np.array_equal(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 255 * mask)
    assert may_replace(path)


@pytest.mark.parametrize("pixels", [TRUTH, RGB, RGB[..., 0] * np.uint16(257)])
def test_a_picture_is_ours_until_it_is_edited(tmp_path, pixels):
    write_png(pixels, path := tmp_path / "a.png")
    assert may_replace(path)
    text = PngImagePlugin.PngInfo()
    with Image.open(path) as image:
        text.add_text("Software", image.info["Software"])
    Image.fromarray(pixels[::-1]).save(path, pnginfo=text)
    assert not may_replace(path)


def test_json_is_ours_until_it_is_edited(tmp_path):
    write_json({"threshold": 0.1, "clusters": [{"cells": 3}]}, path := tmp_path / "a.json")
    assert may_replace(path)
    path.write_text(path.read_text().replace("0.1", "0.2"))
    assert not may_replace(path)


@pytest.mark.parametrize("name", ["a.png", "a.json"])
def test_nothing_else_is_replaced(tmp_path, name):
    path = tmp_path / name
    assert may_replace(path)
    for content in b"", b"[1]", b"{}":
        path.write_bytes(content)
        assert not may_replace(path)
    path.unlink()
    path.symlink_to(tmp_path / "elsewhere")
    assert not may_replace(path)


@pytest.mark.parametrize(("write", "content"), [(write_png, TRUTH), (write_png, RGB), (write_json, {"radius": 2})])
def test_a_full_disk_leaves_nothing_in_the_next_runs_way(tmp_path, write, content):
    (path := tmp_path / "result").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        write(content, path)
    assert may_replace(path)
