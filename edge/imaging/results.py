"""Writes the files of `segment`, each signed, so that a later run replaces its own and nobody else's.

The signature holds a checksum, since a mask that has been corrected in an editor keeps its text but is no longer ours.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from edge.imaging.pictures import MAX_PIXELS

MAX_JSON_BYTES = 1 << 16  # ours have about 2,000
_PNG_MAGIC = b"\x89PNG\r\n\x1a\n"


def write_png(pixels: NDArray[Any], path: Path) -> None:
    """Booleans make a 1-bit picture, white for True; uint16 a grey one; and H×W×3 uint8 a colour one."""
    with _whole_or_absent(path) as file:
        if pixels.dtype == np.bool_:
            _write_mask(pixels, file)
        else:
            text = PngImagePlugin.PngInfo()
            text.add_text("Software", _signature(pixels))
            Image.fromarray(pixels).save(file, "PNG", compress_level=1, pnginfo=text)


def write_json(content: dict[str, Any], path: Path) -> None:
    with _whole_or_absent(path) as file:
        file.write(json.dumps({"software": _json_signature(content), **content}, indent=2).encode() + b"\n")


@contextmanager
def _whole_or_absent(path: Path) -> Iterator[BinaryIO]:
    """Part of a file, as a full disk leaves, would pass for someone else's and keep its name from the next run."""
    file = path.open("wb")
    try:
        with file:
            yield file
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _write_mask(mask: NDArray[np.bool_], file: BinaryIO) -> None:
    """Pillow packs a mask bit by bit, which would make writing it cost half as much as decoding its photo."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + -(-width // 8)), np.uint8)  # each begins with its filter, 0 for none
    rows[:, 1:] = np.packbits(mask, axis=1)
    file.write(_PNG_MAGIC)
    for name, content in (
        (b"IHDR", struct.pack(">IIB4x", width, height, 1)),  # one bit deep; the zeros mean grey and not interlaced
        (b"tEXt", b"Software\0" + _signature(mask).encode()),
        (b"IDAT", zlib.compress(rows.data, 1)),
        (b"IEND", b""),
    ):
        PngImagePlugin.putchunk(file, name, content)


def may_replace(path: Path) -> bool:
    """Whether nothing is there, or a file that is just as it was written here."""
    if not os.path.lexists(path):
        return True
    try:
        if not path.is_file():
            return False
        if path.suffix == ".json":
            with path.open("rb") as file:
                content = dict(json.loads(file.read(MAX_JSON_BYTES)))
            return bool(content.pop("software", None) == _json_signature(content))
        with Image.open(path, formats=["PNG"]) as image:
            signed = str(image.info.get("Software")).startswith("skintrack ")
            signed = signed and image.width * image.height <= MAX_PIXELS
            return signed and image.info["Software"] == _signature(np.asarray(image))
    except Exception:  # whatever cannot be read is not ours, and Pillow raises many kinds
        return False


def _signature(pixels: NDArray[Any]) -> str:
    data = np.packbits(pixels) if pixels.dtype == np.bool_ else np.ascontiguousarray(pixels)
    return f"skintrack {zlib.crc32(data.data):08x}"


def _json_signature(content: dict[str, Any]) -> str:
    return _signature(np.frombuffer(json.dumps(content).encode(), np.uint8))
