"""Reads the training corpus as heads, face-free backdrops and limbs, with some people and photos held out."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.imaging.pictures import read_picture

Picture = NDArray[Any]
Random = np.random.Generator

HELD_OUT_STREET, HELD_OUT_SITTERS = 10, 4  # one in so many
MEASURES = ("width", *(point + axis for point in ("", "right_eye_", "left_eye_", "nose_") for axis in "xy"))


@dataclass(frozen=True)
class Photo:
    """A photo with one labelled face. `group` is "street", or a sitter's self-reported ethnicity."""

    path: Path
    group: str
    centre: Picture
    width: float
    eyes: Picture  # (2, 2), the picture's left eye first
    nose: Picture

    @property
    def tilt(self) -> float:
        across = self.eyes[1] - self.eyes[0]
        return float(np.arctan2(across[1], across[0]))

    def colour(self) -> Picture:
        return read(self.path)

    def mask(self, folder: str) -> Picture:
        return read(self.path.parent.with_name(folder) / f"{self.path.stem}.png")[..., 0]

    def upright(self, width: float, centre: tuple[float, float]) -> Picture:
        """The affine map that puts the face upright at `centre`, `width` pixels wide."""
        matrix: Picture = cv2.getRotationMatrix2D(tuple(self.centre), np.degrees(self.tilt), width / self.width)
        matrix[:, 2] += centre - self.centre
        return matrix


def read(path: Path) -> Picture:
    return read_picture(path, allow_grey=True)


def read_table(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The rows of a CSV file that must have these columns, in any letter case."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            lines = [[cell.strip() for cell in line] for line in csv.reader(file) if any(line)]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"cannot read {path} as a UTF-8 CSV file: {error}") from error
    header = [name.lower() for name in lines[0]] if lines else []
    if missing := [name for name in columns if name not in header]:
        raise InputError(f"{path} lacks the comma-separated columns {', '.join(missing)}")
    if uneven := [line for line in lines if len(line) != len(header)]:
        raise InputError(f"{path}: the row for {uneven[0][0]} does not have {len(header)} columns")
    return [dict(zip(header, line, strict=True)) for line in lines[1:]]


def grey(picture: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def list_photos(corpus: Path, held_out: bool) -> list[Photo]:
    """One side of the split. Both portraits of a sitter fall on the same side, and each group is split alike."""
    people = read_table(corpus / "portraits/people.csv", ("face_id", "face_eth"))
    groups = {row["face_id"]: row["face_eth"].lower().split("/")[0] for row in people}
    held_sitters = sorted(groups, key=lambda sitter: (groups[sitter], sitter))[1::HELD_OUT_SITTERS]
    table, photos = corpus / "faces.csv", []
    for row in read_table(table, ("image", *MEASURES)):
        path = corpus / row["image"]
        name, street = path.stem.split("_")[0], row["image"].startswith("street")
        if not (name.isdecimal() if street else name in groups):
            raise InputError(f"{table}: {row['image']} is neither a numbered street photo nor of someone in people.csv")
        try:
            numbers = np.array([float(row[measure]) for measure in MEASURES])
        except ValueError:
            numbers = np.array([np.nan])
        if not (np.isfinite(numbers).all() and numbers[0] > 0):
            raise InputError(f"{table}: the row for {row['image']} needs numbers, and a width above 0")
        if held_out == (int(name) % HELD_OUT_STREET == 0 if street else name in held_sitters):
            points, group = numbers[1:].reshape(4, 2), "street" if street else groups[name]
            photos.append(Photo(path, group, points[0], float(numbers[0]), points[1:3], points[3]))
    if not any(photo.group == "street" for photo in photos):
        raise InputError(f"{table} needs street photos, of which those numbered 10, 20 and so on are held out")
    return photos


def list_cardboard(corpus: Path, held_out: bool) -> list[Path]:
    paths = sorted((corpus / "cardboard").glob("*.jpg"))
    return [path for index, path in enumerate(paths) if (index % HELD_OUT_STREET == 0) == held_out]


def face_free(photo: Photo, picture: Picture) -> tuple[Picture, Picture]:
    """Two views of a street photo with no upright face worth the name.

    Passers-by are unlabelled. Their heads are level with the subject's or tiny, so one view is what lies well below
    the chin, and the other is the whole photo upside down, with the subject's face painted out.
    """
    x, y = photo.centre.astype(int)
    reach = int(0.8 * photo.width)
    whole = picture.copy()
    face = whole[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    face[:] = picture[-face.shape[0] :, : face.shape[1]]
    below = min(int(y + 2.5 * photo.width), max(len(picture) - 200, 0))
    return whole[below:], np.ascontiguousarray(whole[::-1])


def cut_limbs(photo: Photo, picture: Picture) -> list[tuple[Picture, Picture]]:
    """The bare hands, arms and legs of a street photo, each with its mask."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((photo.mask("masks") > 127).astype(np.uint8))
    limbs = []
    for label, (x, y, width, height, area) in enumerate(boxes):
        if label and area > 700 and y > photo.centre[1] + photo.width:
            box = np.s_[y : y + height, x : x + width]
            limbs.append((picture[box].copy(), (labels[box] == label).astype(np.uint8)))
    return limbs
