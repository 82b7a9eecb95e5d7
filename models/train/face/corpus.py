"""Reads the training corpus as labelled faces and face-free pictures, with some people and rooms held out."""

import cmath
import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge import read_picture
from edge.errors import InputError
from edge.tracking.turn import turn_of

Picture = NDArray[Any]
Random = np.random.Generator
Kind = Literal["fairface", "pointing", "street", "portraits"]

HOLD_OUT_PICTURES = 16  # one in so many
HOLD_OUT_SITTERS = 4  # one in so many: the validation clips need a choice of people
# In face widths, as regressed from the labels: where the nose tip is in a frontal face, and how far it stands out.
NOSE_Y = 0.03
NOSE_DEPTH = 0.5
_BOX = ("x", "y", "width")
_POINTS = tuple(point + axis for point in ("right_eye_", "left_eye_", "nose_") for axis in "xy")


@dataclass(frozen=True)
class Photo:
    """A photo with one labelled face."""

    path: Path
    kind: Kind
    person: str
    group: str
    centre: complex
    across: complex  # its length is the face's width, and its angle the roll
    turn: complex  # see `edge.tracking.turn`
    box_trust: float = 1.0  # 0 to 1: the label's weight in the loss
    turn_trust: float = 1.0

    def read(self) -> Picture:
        return read(self.path)

    def mask(self, folder: str) -> Picture:
        return read(self.path.parent.with_name(folder) / f"{self.path.stem}.png")[..., 0]

    def placing(self, centre: complex, across: complex) -> Picture:
        """The affine map that moves the face to this box."""
        gain = across / self.across
        shift = centre - gain * self.centre
        return np.array([(gain.real, -gain.imag, shift.real), (gain.imag, gain.real, shift.imag)])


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


def list_photos(corpus: Path, held_out: bool) -> list[Photo]:
    """One side of the split. All photos of a person fall on the same side, and each group is split alike."""
    photos = []
    for found in (list(_fairface(corpus)), list(_pointing(corpus)), list(_landmarked(corpus))):
        for kind in sorted({photo.kind for photo in found}):
            people = sorted({(photo.group, photo.person) for photo in found if photo.kind == kind})
            every = HOLD_OUT_SITTERS if kind in ("pointing", "portraits") else HOLD_OUT_PICTURES
            held = {person for _, person in people[1::every]}
            photos += [photo for photo in found if photo.kind == kind and (photo.person in held) == held_out]
    return photos


def list_pictures(corpus: Path, pattern: str, held_out: bool) -> list[Path]:
    """One side of the split of pictures that show no face."""
    paths = sorted(corpus.glob(pattern))
    if len(paths) < 2:
        raise InputError(f"the face networks need pictures named {corpus / pattern}")
    return [path for index, path in enumerate(paths) if (index % HOLD_OUT_PICTURES == 1) == held_out]


def true_yaw(labelled: float) -> float:
    """Face Mesh falls short in a wide turn. The curve is fitted to the angles asked of the Pointing'04 sitters."""
    return math.copysign(min(abs(labelled) + 0.03 * max(abs(labelled) - 25, 0) ** 2, 88), labelled)


def _numbers(row: dict[str, str], *columns: str) -> list[float]:
    try:
        numbers = [float(row[column]) for column in columns]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)) or any(float(row[name]) <= 0 for name in columns if "width" in name):
        raise InputError(f"the row for {row['image']} needs numbers for {', '.join(columns)}, and a width above 0")
    return numbers


def _posed(corpus: Path, row: dict[str, str], kind: Kind, person: str) -> Photo:
    x, y, width, yaw, pitch, roll = _numbers(row, *_BOX, "yaw", "pitch", "roll")
    box = complex(x, y), cmath.rect(width, math.radians(roll))
    trust = 1.0 if abs(yaw) < 35 else 0.4
    return Photo(
        corpus / row["image"], kind, person, row.get("group", kind), *box, turn_of(true_yaw(yaw), pitch), 1, trust
    )


def _fairface(corpus: Path) -> Iterator[Photo]:
    for row in read_table(corpus / "fairface.csv", ("image", "group", *_BOX, "yaw", "pitch", "roll")):
        if row["x"]:
            yield _posed(corpus, row, "fairface", row["image"])
        else:  # mostly profiles. The set's crops are aligned, so the box is roughly known.
            yield Photo(corpus / row["image"], "fairface", row["image"], row["group"], 48 + 47j, 77, 0j, 0.15, 0)


def _pointing(corpus: Path) -> Iterator[Photo]:
    asked = "asked_yaw", "asked_pitch", "box_x", "box_y"
    rows = read_table(corpus / "pointing.csv", ("image", "person", "series", *asked, *_BOX, "yaw", "pitch", "roll"))
    widths: dict[tuple[str, str], list[float]] = {}
    for row in rows:
        if row["x"]:
            widths.setdefault((row["person"], row["series"]), []).extend(_numbers(row, "width"))
    for row in rows:
        yaw, pitch, x, y = _numbers(row, *asked)
        person, turn = f"pointing {row['person']}", turn_of(0.95 * yaw, pitch / 2)  # sitters reach half the pitch
        if row["x"]:
            photo = _posed(corpus, row, "pointing", person)
            yield replace(photo, turn=(photo.turn + turn) / 2) if abs(yaw) >= 60 else photo
        elif sitting := widths.get((row["person"], row["series"])):
            width = float(np.median(sitting))
            centre = complex(x - 0.002 * yaw * width, y + 0.02 * width)
            yield Photo(corpus / row["image"], "pointing", person, "pointing", centre, width, turn, 0.4, 0.3)


def _landmarked(corpus: Path) -> Iterator[Photo]:
    """Street photos and portraits have no pose. One guessed from the nose is good enough to place a mask by."""
    people = read_table(corpus / "portraits/people.csv", ("face_id", "face_eth"))
    groups = {row["face_id"]: row["face_eth"].lower().split("/")[0] for row in people}
    for row in read_table(corpus / "faces.csv", ("image", *_BOX, *_POINTS)):
        x, y, width, *numbers = _numbers(row, *_BOX, *_POINTS)
        right_eye, left_eye, nose = map(complex, numbers[::2], numbers[1::2])
        path, centre, upright = corpus / row["image"], complex(x, y), cmath.rect(1, cmath.phase(left_eye - right_eye))
        labels = centre, width * upright, ((nose - centre) / width - NOSE_Y * 1j * upright) / NOSE_DEPTH
        sitter = path.stem.split("_")[0]
        if row["image"].startswith("street"):
            yield Photo(path, "street", row["image"], "street", *labels, turn_trust=0)
        elif sitter in groups:
            yield Photo(path, "portraits", f"sitter {sitter}", groups[sitter], *labels, turn_trust=0)
        else:
            raise InputError(f"faces.csv: {row['image']} is neither in street/ nor of someone in people.csv")
