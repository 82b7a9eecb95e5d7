"""The profiles' file. Users have every version, so the stored structs never change: to store more, add a version."""

import struct
import zlib
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from edge.errors import InputError, SkintrackError
from edge.files import replace_file
from edge.steering.calibration import Calibration
from edge.steering.profile import Profiles

VERSION = 2
_MAX_BYTES = 1 << 20  # ten times what the most profiles take
T = TypeVar("T")


class CalibrationV1(Struct, frozen=True):
    """Version 1 held one calibration, for leaning."""

    view: str
    x: float
    y: float
    size: float
    tremor: float
    left: float
    right: float
    up: float
    down: float

    def restore(self) -> Calibration:
        return Calibration(signal="lean", **msgspec.structs.asdict(self))


class CalibrationV2(CalibrationV1, frozen=True):
    signal: Literal["turn", "lean"]
    yaw: float
    pitch: float


class FeelV2(Struct):
    speed: float
    turn_speed: float
    curve: float
    ramp: float


class _DatedV2(Struct):
    calibration: CalibrationV2
    date: float | None


class _ProfileV2(Struct):
    name: str
    signal: Literal["turn", "lean"]
    feel: FeelV2
    current: _DatedV2 | None
    previous: _DatedV2 | None


class _ProfilesV2(Struct):
    active: str
    profiles: tuple[_ProfileV2, ...]


class _Versioned(Struct):
    version: int
    crc32: int = 0  # a changed digit is still JSON, and would move neutral


class _FileV1(_Versioned, kw_only=True):
    profile: CalibrationV1

    def checksum(self) -> int:
        view, *numbers = msgspec.structs.astuple(self.profile)
        return zlib.crc32(view.encode() + struct.pack("<8d", *numbers))

    def restore(self) -> Profiles:
        return Profiles.of(self.profile.restore())


class _FileV2(_Versioned, kw_only=True):
    content: _ProfilesV2

    def checksum(self) -> int:
        return zlib.crc32(msgspec.msgpack.encode(self.content))

    def restore(self) -> Profiles:
        return convert(self.content, Profiles)


def convert(value: object, kind: type[T]) -> T:
    """Between a struct of the running program and its stored counterpart, field by field."""
    return msgspec.convert(msgspec.to_builtins(value), kind)


def load_profiles(path: Path) -> Profiles:
    """What `path` holds, or one empty profile if there is no file. Refuses a file that is damaged."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(content, type=_Versioned).version) <= VERSION:
            stored: _FileV1 | _FileV2 = msgspec.json.decode(content, type=_FileV1 if version == 1 else _FileV2)
            if stored.crc32 == stored.checksum():
                return stored.restore()
    except FileNotFoundError:
        return Profiles()
    except OSError as error:
        raise InputError(f"The calibration in {path} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, SkintrackError) as error:
        raise InputError(f"The calibration in {path} is damaged.") from error
    if version > VERSION:
        raise InputError(f"The calibration in {path} has version {version}, from a later release.")
    raise InputError(f"The calibration in {path} is damaged, or has been edited.")


def save_profiles(profiles: Profiles, path: Path) -> None:
    """Replace the file so that a power cut at any moment leaves the old profiles or the new."""
    stored = _FileV2(VERSION, content=convert(profiles, _ProfilesV2))
    stored.crc32 = stored.checksum()
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, msgspec.json.format(msgspec.json.encode(stored)) + b"\n")


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Replace the file with one profile that has this calibration."""
    save_profiles(Profiles.of(calibration), path)
