"""A user's calibration, and its file."""

import os
import struct
import tempfile
import zlib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError

VERSION = 1
_MAX_BYTES = 1 << 16

Positive = Annotated[float, Meta(gt=0)]


class Profile(Struct, frozen=True):
    """Where the face rests, in pixels, and how far it shakes and reaches, in face widths."""

    view: str  # the camera set-up that it holds for
    x: float
    y: float
    size: Positive
    tremor: Annotated[float, Meta(ge=0)]
    left: Positive  # the user's
    right: Positive
    up: Positive
    down: Positive


class _Versioned(Struct):
    version: int


class _File(_Versioned):
    profile: Profile
    crc32: int  # a changed digit is still JSON, and would move neutral


def load_profile(path: Path, view: str) -> Profile | None:
    """The calibration in `path`, or None if there is no file. Refuses one that is damaged or for another view."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(content, type=_Versioned).version) > VERSION:
            raise InputError(f"The calibration in {path} has version {version}, from a later release.")
        stored = msgspec.json.decode(content, type=_File)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"The calibration in {path} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The calibration in {path} is damaged.") from error
    if stored.crc32 != _checksum(stored.profile):
        raise InputError(f"The calibration in {path} is damaged.")
    if stored.profile.view != view:
        raise InputError(f'The calibration in {path} is for "{stored.profile.view}", and this is "{view}".')
    return stored.profile


def save_profile(profile: Profile, path: Path) -> None:
    """Replace the file so that a power cut at any moment leaves the old calibration or the new one."""
    content = msgspec.json.format(msgspec.json.encode(_File(VERSION, profile, _checksum(profile))))
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o644)  # the service must be able to read one that was made with sudo
            file.write(content + b"\n")
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _checksum(profile: Profile) -> int:
    view, *numbers = msgspec.structs.astuple(profile)
    return zlib.crc32(view.encode() + struct.pack("<8d", *numbers))
