import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from edge.errors import InputError
from edge.imaging.pictures import pictures_in, read_picture
from tests.support.stills import limb

RGB, TRUTH = limb(size=(401, 303))
PHOTO = Image.fromarray(RGB)
TURNS = Image.Transpose


def error_of(path):
    return np.abs(read_picture(path).astype(int) - RGB).mean()


@pytest.mark.parametrize(
    "saved",
    ["RGB.jpg", "RGB.png", "RGB.BMP", "RGB.tif", "RGB.webp", "CMYK.jpg", "CMYK.tif", "RGBA.png", "RGBA.tif", "LAB.tif"],
)
def test_each_format_and_mode_gives_the_same_picture(tmp_path, saved):
    PHOTO.convert(saved.split(".")[0]).save(tmp_path / saved)
    assert error_of(tmp_path / saved) < 2.5


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tif"])
def test_a_palette_is_looked_up(tmp_path, name):
    indexed = PHOTO.quantize()
    indexed.save(tmp_path / name)
    assert np.array_equal(read_picture(tmp_path / name), np.reshape(indexed.getpalette(), (-1, 3))[np.asarray(indexed)])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits_are_scaled(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), RGB[..., ::-1] * np.uint16(256) + np.uint16(77))
    assert error_of(tmp_path / name) == 0


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    [
        (2, TURNS.FLIP_LEFT_RIGHT),
        (3, TURNS.ROTATE_180),
        (5, TURNS.TRANSPOSE),
        (6, TURNS.ROTATE_90),
        (8, TURNS.ROTATE_270),
    ],
)
def test_a_turned_camera_gives_an_upright_picture(tmp_path, name, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PHOTO.transpose(turn).save(tmp_path / name, exif=exif)
    assert error_of(tmp_path / name) < 2.5


def test_colour_hidden_under_transparency_is_not_read(tmp_path):
    Image.fromarray(np.dstack([RGB, np.uint8(255) * ~TRUTH])).save(tmp_path / "a.png")
    assert np.array_equal(read_picture(tmp_path / "a.png"), RGB * ~TRUTH[..., None])


def test_a_colour_profile_is_obeyed_and_a_broken_one_passed_over(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for pixels, profile in (RGB, srgb), (RGB[..., ::-1], swapped), (RGB, srgb[:90]):
        Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=profile)
        assert error_of(tmp_path / "a.png") < 0.1


@pytest.mark.parametrize("mode", ["1", "L", "LA", "I;16", "F"])
def test_a_grey_file_is_said_to_have_no_colour(tmp_path, mode):
    Image.new(mode, (9, 9)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match=r"a\.tif: .*no colour"):
        read_picture(tmp_path / "a.tif")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side):
    header = b"IHDR" + struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)
    PHOTO.save(tmp_path / "small.png")
    small = (tmp_path / "small.png").read_bytes()
    (tmp_path / "a.png").write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with pytest.raises(InputError, match="limit of 100 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif", "a.webp"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.6])
def test_a_file_cut_short_is_named(tmp_path, name, kept):
    PHOTO.save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}: (not a JPEG|the picture is damaged)"):
        read_picture(path)


def test_a_folder_lists_its_visible_pictures(tmp_path):
    for name in ("b.JPG", "a.png", "._a.png", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "c.png").mkdir()
    assert [path.name for path in pictures_in(tmp_path)] == ["a.png", "b.JPG"]


@pytest.mark.parametrize("size", [(40, 30), (1001, 700)])
def test_padding_changes_no_pixel(tmp_path, size):
    PHOTO.resize(size).save(path := tmp_path / "a.bmp")
    assert np.array_equal(read_picture(path, padded=True), PHOTO.resize(size))
    assert read_picture(path).flags.carray


def save_heic(path, picture, **options):
    pillow_heif.from_pillow(picture).save(path, quality=95, **options)


def test_phone_formats_and_gif_give_the_same_picture(tmp_path):
    save_heic(tmp_path / "IMG_1.HEIC", PHOTO)
    save_heic(tmp_path / "IMG_2.jpg", PHOTO)  # as some transfers misname it
    PHOTO.save(tmp_path / "a.avif")
    PHOTO.save(tmp_path / "b.gif", save_all=True, append_images=[PHOTO.rotate(90)])
    errors = [error_of(path) for path in pictures_in(tmp_path)]
    assert len(errors) == 4
    assert max(errors) < 2.5


def test_a_turned_phone_gives_an_upright_heic_or_avif(tmp_path):
    exif, turned = Image.Exif(), PHOTO.transpose(TURNS.ROTATE_90)
    exif[0x0112] = 6
    save_heic(tmp_path / "a.heic", turned, exif=exif.tobytes())
    turned.save(tmp_path / "a.avif", exif=exif)
    assert max(error_of(tmp_path / "a.heic"), error_of(tmp_path / "a.avif")) < 2.5


def test_a_heic_cut_short_is_named(tmp_path):
    save_heic(path := tmp_path / "a.heic", PHOTO)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"a\.heic: the picture is damaged"):
        read_picture(path)


@pytest.mark.parametrize(("name", "reason"), [("a.DNG", "raw file"), ("a.ppm", "not a JPEG")])
def test_a_picture_that_cannot_be_read_is_listed_and_named(tmp_path, name, reason):
    PHOTO.save(tmp_path / name, "TIFF" if name == "a.DNG" else None)
    with pytest.raises(InputError, match=f"{name}: .*{reason}"):
        read_picture(*pictures_in(tmp_path))
