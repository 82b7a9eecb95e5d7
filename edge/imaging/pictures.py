"""Reads still pictures as cameras and editors save them."""

import io
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from edge.errors import GreyPictureError, InputError
from edge.frame import Pixels

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
RAW_SUFFIXES = frozenset([".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"])
# With those of pictures that cannot be read, so that a folder's are named rather than passed over.
SUFFIXES = RAW_SUFFIXES.union(
    [".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png"],
    [".tif", ".tiff", ".webp"],
    [".exr", ".jp2", ".jxl", ".pbm", ".pcx", ".pgm", ".pnm", ".ppm", ".psd", ".qoi", ".tga", ".xcf"],
)
MAX_PIXELS = 100_000_000

_TOO_LARGE = f"the picture is above the limit of {MAX_PIXELS // 10**6} megapixels"
_STRIP_PIXELS = 1 << 18  # copied at a time: a megabyte
_PROBES = bytes([224, 172, 140, 141, 85, 56, 60, 40, 30, 128, 128, 128])  # three skins and a grey


def pictures_in(folder: Path) -> list[Path]:
    """The pictures directly in a folder, by name. Hidden files, such as macOS leaves on a card, are passed over."""
    paths = (path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != ".")
    return sorted(path for path in paths if not path.is_dir())


def read_picture(path: str | Path, *, allow_grey: bool = False, padded: bool = False) -> Pixels:
    """A picture file as an upright H×W×3 sRGB array. What is transparent becomes black.

    A `padded` array is quicker to make, but has Pillow's four bytes to a pixel and may be read-only.
    """
    try:
        with _open(Path(path)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(_TOO_LARGE)
            if Image.getmodebase(image.mode) == "L" and not allow_grey:
                raise GreyPictureError
            ImageOps.exif_transpose(image, in_place=True)
            return _to_array(_to_srgb(image), "RGBX" if padded else "RGB")
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file
        raise InputError(f"{path}: {_reason(error)}") from error


def _open(path: Path) -> Image.Image:
    if path.suffix.lower() in RAW_SUFFIXES:  # Pillow would take the preview inside for the picture
        raise InputError("a camera's raw file cannot be read: export it as JPEG or PNG")
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        import pillow_heif  # only now, as it is slow to load

        if not pillow_heif.is_supported(path):
            raise
        return pillow_heif.HeifImageFile(path)  # type: ignore[no-untyped-call]


def _reason(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case Image.DecompressionBombError():
            return _TOO_LARGE
        case UnidentifiedImageError():
            return "not a JPEG, PNG, HEIC, AVIF, WebP, GIF, BMP or TIFF picture of a kind that can be read"
        case OSError(strerror=str(reason)):
            return reason
        case MemoryError():
            return "not enough memory for this picture"
    return f"the picture is damaged ({error})"


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        layer, image = image.convert("RGBA"), Image.new("RGB", image.size)
        image.paste(layer, mask=layer)
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(4)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for a profile that leaves skin as it is, or is unusable: viewers then show the picture as sRGB too."""
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            ImageCms.getOpenProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # so that threads can share it
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        moved = transform.apply(Image.frombytes(mode, (len(_PROBES) // 3, 1), _PROBES)).tobytes()
        if all(abs(before - after) <= 2 for before, after in zip(_PROBES, moved, strict=True)):
            return None
    return transform


def _to_array(image: Image.Image, layout: str) -> Pixels:
    """In strips that stay in the cache: `np.asarray` makes two whole copies, and doubles the cost of decoding."""
    width, height = image.size

    def pixels_of(part: Image.Image) -> Pixels:
        return np.frombuffer(part.tobytes("raw", layout), np.uint8).reshape(-1, width, len(layout))

    if layout == "RGBX" and width * height <= 2 * _STRIP_PIXELS:
        return pixels_of(image)[..., :3]
    pixels, rows = np.empty((height, width, len(layout)), np.uint8), 1 + _STRIP_PIXELS // width
    for top in range(0, height, rows):
        pixels[top : top + rows] = pixels_of(image.crop((0, top, width, min(top + rows, height))))
    return pixels[..., :3]
