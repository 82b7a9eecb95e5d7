"""Reads the training corpus as heads, face-free backdrops and limbs, with some people and photos held out."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[Any]
Random = np.random.Generator

HELD_OUT_STREET, HELD_OUT_SITTERS = 10, 4  # one in so many


@dataclass(frozen=True)
class Photo:
    """A photo with one labelled face. `group` is "street", or a sitter's self-reported ethnicity."""

    path: Path
    group: str
    held_out: bool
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
    """An RGB picture."""
    return np.ascontiguousarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)[..., ::-1])


def grey(picture: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def list_photos(corpus: Path, held_out: bool) -> list[Photo]:
    """One side of the split. Both portraits of a sitter fall on the same side, and each group is split alike."""
    with (corpus / "portraits/people.csv").open(newline="") as file:
        groups = {row["face_id"]: row["face_eth"].split("/")[0] for row in csv.DictReader(file)}
    held_sitters = sorted(groups, key=lambda sitter: (groups[sitter], sitter))[1::HELD_OUT_SITTERS]
    photos = []
    with (corpus / "faces.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            path = corpus / row["image"]
            name = path.stem.split("_")[0]
            street = row["image"].startswith("street")
            centre, right, left, nose = (
                np.array([float(row[f"{point}x"]), float(row[f"{point}y"])])
                for point in ("", "right_eye_", "left_eye_", "nose_")
            )
            held = int(name) % HELD_OUT_STREET == 0 if street else name in held_sitters
            group = "street" if street else groups[name]
            photos.append(Photo(path, group, held, centre, float(row["width"]), np.array([right, left]), nose))
    return [photo for photo in photos if photo.held_out == held_out]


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
    below = min(int(y + 2.5 * photo.width), len(picture) - 200)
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
