"""Reads the training corpus as labelled faces and face-free pictures, with some people and rooms held out."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.imaging.pictures import pictures_in, read_picture
from edge.tracking.turn import turn_of
from models.train.label_file import LabelFile, Row

Picture = NDArray[Any]
Random = np.random.Generator
Kind = Literal["fairface", "pointing", "street", "portraits"]

HOLD_OUT_PICTURES = 16  # one in so many
HOLD_OUT_SITTERS = 4  # one in so many: the validation clips need a choice of people
# In face widths, as regressed from the labels: where the nose tip is in a frontal face, and how far it stands out.
NOSE_Y = 0.03
NOSE_DEPTH = 0.5
FACE_FREE = ("rooms/*", "hands/home-*", "cardboard/*")
PLAIN_HANDS = "hands/plain-*"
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
        return similarity(self.centre, centre, across / self.across)


def similarity(origin: complex, centre: complex, gain: complex) -> Picture:
    """The affine map that moves `origin` to `centre`, and scales and rolls about it by `gain`."""
    shift = centre - gain * origin
    return np.array([(gain.real, -gain.imag, shift.real), (gain.imag, gain.real, shift.imag)])


def read(path: Path) -> Picture:
    return read_picture(path, allow_grey=True)


def check(corpus: Path) -> None:
    """Refuse at once a corpus with a faulty table, or one that lacks a picture or a set."""
    for held_out in False, True:
        for photo in list_photos(corpus, held_out):
            if not photo.path.is_file():
                raise InputError(f"{photo.path} is listed but missing")
    for pattern in *FACE_FREE, PLAIN_HANDS:
        list_pictures(corpus, pattern, held_out=False)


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
    folder, name = pattern.split("/")
    paths = [path for path in pictures_in(corpus / folder) if path.match(name)] if (corpus / folder).is_dir() else []
    if len(paths) < 2:
        raise InputError(f"the face networks need pictures named {corpus / pattern}")
    return [path for index, path in enumerate(paths) if (index % HOLD_OUT_PICTURES == 1) == held_out]


def true_yaw(labelled: float) -> float:
    """Face Mesh falls short in a wide turn. The curve is fitted to the angles asked of the Pointing'04 sitters."""
    return math.copysign(min(abs(labelled) + 0.03 * max(abs(labelled) - 25, 0) ** 2, 88), labelled)


def _posed(corpus: Path, row: Row, kind: Kind, person: str) -> Photo:
    width, yaw, pitch, roll = map(row.number, ("width", "yaw", "pitch", "roll"))
    box = row.point(), cmath.rect(width, math.radians(roll))
    trust = 1.0 if abs(yaw) < 35 else 0.4
    group = row["group"] if kind == "fairface" else kind
    return Photo(corpus / row["image"], kind, person, group, *box, turn_of(true_yaw(yaw), pitch), 1, trust)


def _fairface(corpus: Path) -> Iterator[Photo]:
    for row in LabelFile(corpus / "fairface.csv").rows("image", "group", *_BOX, "yaw", "pitch", "roll"):
        if row["x"]:
            yield _posed(corpus, row, "fairface", row["image"])
        else:  # mostly profiles. The set's crops are aligned, so the box is roughly known.
            yield Photo(corpus / row["image"], "fairface", row["image"], row["group"], 48 + 47j, 77, 0j, 0.15, 0)


def _pointing(corpus: Path) -> Iterator[Photo]:
    asked = "asked_yaw", "asked_pitch", "box_x", "box_y"
    rows = LabelFile(corpus / "pointing.csv").rows("image", "person", "series", *asked, *_BOX, "yaw", "pitch", "roll")
    widths: dict[tuple[str, str], list[float]] = {}
    for row in rows:
        if row["x"]:
            widths.setdefault((row["person"], row["series"]), []).append(row.number("width"))
    for row in rows:
        yaw, pitch, x, y = map(row.number, asked)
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
    people = LabelFile(corpus / "portraits/people.csv").rows("face_id", "face_eth")
    groups = {row["face_id"]: row["face_eth"].lower().split("/")[0] for row in people}
    for row in LabelFile(corpus / "faces.csv").rows("image", *_BOX, *_POINTS):
        centre, right_eye, left_eye, nose = map(row.point, ("", "right_eye_", "left_eye_", "nose_"))
        path, width = corpus / row["image"], row.number("width")
        upright = cmath.rect(1, cmath.phase(left_eye - right_eye))
        labels = centre, width * upright, ((nose - centre) / width - NOSE_Y * 1j * upright) / NOSE_DEPTH
        sitter = path.stem.split("_")[0]
        if row["image"].startswith("street"):
            yield Photo(path, "street", row["image"], "street", *labels, turn_trust=0)
        elif sitter in groups:
            yield Photo(path, "portraits", f"sitter {sitter}", groups[sitter], *labels, turn_trust=0)
        else:
            raise InputError(f"{row.place}: {row['image']} is neither in street/ nor of someone in people.csv")
