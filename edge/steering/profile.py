"""A user's calibration, and its file."""

import struct
import zlib
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.files import replace_file

VERSION = 1
_MAX_BYTES = 1 << 16

Positive = Annotated[float, Meta(gt=0)]


class Profile(Struct, frozen=True):
    """Where the face rests, in pixels, and how far it shakes and reaches, in face widths."""

    view: str  # the camera set-up that it holds for
    x: float
    y: float
    size: float
    tremor: float
    left: float  # the user's
    right: float
    up: float
    down: float


class ProfileV1(Struct, frozen=True):
    """A profile as version 1 of the calibration file and of recordings stores it. Users have these: never change it."""

    view: str
    x: float
    y: float
    size: Positive
    tremor: Annotated[float, Meta(ge=0)]
    left: Positive
    right: Positive
    up: Positive
    down: Positive

    @classmethod
    def of(cls, p: Profile) -> Self:
        return cls(p.view, p.x, p.y, p.size, p.tremor, p.left, p.right, p.up, p.down)

    def restore(self) -> Profile:
        reaches = {"left": self.left, "right": self.right, "up": self.up, "down": self.down}
        return Profile(view=self.view, x=self.x, y=self.y, size=self.size, tremor=self.tremor, **reaches)

    def checksum(self) -> int:
        view, *numbers = msgspec.structs.astuple(self)
        return zlib.crc32(view.encode() + struct.pack("<8d", *numbers))


class _Versioned(Struct):
    version: int


class _FileV1(_Versioned):
    profile: ProfileV1
    crc32: int  # a changed digit is still JSON, and would move neutral


def load_profile(path: Path, view: str) -> Profile | None:
    """The calibration in `path`, or None if there is no file. Refuses one that is damaged or for another view."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(content, type=_Versioned).version) > VERSION:
            raise InputError(f"The calibration in {path} has version {version}, from a later release.")
        stored = msgspec.json.decode(content, type=_FileV1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"The calibration in {path} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The calibration in {path} is damaged.") from error
    if stored.crc32 != stored.profile.checksum():
        raise InputError(f"The calibration in {path} is damaged.")
    if stored.profile.view != view:
        raise InputError(f'The calibration in {path} is for "{stored.profile.view}", and this is "{view}".')
    return stored.profile.restore()


def save_profile(profile: Profile, path: Path) -> None:
    """Replace the file so that a power cut at any moment leaves the old calibration or the new one."""
    stored = ProfileV1.of(profile)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, msgspec.json.format(msgspec.json.encode(_FileV1(VERSION, stored, stored.checksum()))) + b"\n")
