"""Reads still pictures as cameras and editors save them."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from edge.errors import InputError
from edge.frame import Pixels

SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})


def pictures_in(folder: Path) -> list[Path]:
    """The pictures directly in a folder, by name. Hidden files, such as macOS leaves on a card, are passed over."""
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != ".")


def read_picture(path: Path) -> Pixels:
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
