"""Reads the labelled photos that the skin models learn from."""

import math
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.imaging.pictures import pictures_in, read_picture
from models.train.label_file import LabelFile
from models.train.labelling import SKIN, complete_portrait, label_boxed_hand, label_face, label_plain_hand

LONGEST_SIDE = 900  # pixels; more would only cost memory
MIN_SIDE = 64  # pixels that must be left when margins are cut off
MIN_LABELLED = 10  # pictures, so that a pair can be held out
MAX_FACES = 7000  # of one set, evenly chosen; training has no time to see more
_FACE_COLUMNS = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


@dataclass(frozen=True)
class Photo:
    """Each pyramid has the full size first, then halves.

    Parameters:
        colours: R, G, B and the person's outline, which is opaque all over if there is none.
        labels: OTHER, SKIN or UNKNOWN, at full size.
        spots: (x, y) of some skin pixels.
        kind: its field of `Photos`.
    """

    path: Path
    colours: tuple[Pixels, ...]
    labels: Pixels
    spots: NDArray[np.intp]
    kind: str


@dataclass(frozen=True)
class Photos:
    """Scenes have full masks, the skinless show no skin, and the rest can be cut out."""

    scenes: list[Photo] = field(default_factory=list)
    portraits: list[Photo] = field(default_factory=list)
    skinless: list[Photo] = field(default_factory=list)
    faces: list[Photo] = field(default_factory=list)
    boxed_hands: list[Photo] = field(default_factory=list)
    plain_hands: list[Photo] = field(default_factory=list)


def read_photos(data: Path) -> tuple[Photos, Photos]:
    """The photos to learn from, and those held out.

    Those are one pair in ten by name, so that two of one sitter stay together; or, of faces and hands, which come in
    longer runs of one person, the last eighth.
    """
    learn, held_out = Photos(), Photos()
    sets = [data] if (data / "images").is_dir() else sorted(path for path in data.iterdir() if path.is_dir())
    for folder in sets:
        photos = _read_set(folder)
        for kind in vars(learn):
            alike = [photo for photo in photos if photo.kind == kind]
            for index, photo in enumerate(alike):
                paired = kind in ("scenes", "portraits", "skinless")
                held = index // 2 % 10 == 4 if paired else 8 * index >= 7 * len(alike)
                getattr(held_out if held else learn, kind).append(photo)
    if not all(part.scenes or part.portraits for part in (learn, held_out)):
        raise InputError(f"{data} needs images/ and masks/ with at least {MIN_LABELLED} pictures of skin; see --help")
    return learn, held_out


def _read_set(folder: Path) -> list[Photo]:
    if not (folder / "images").is_dir():
        table = folder.with_name(f"{folder.name}.csv")
        return _read_listed(folder, table) if table.is_file() else list(map(_read_skinless, pictures_in(folder)))
    kinds = ["masks"] if (folder / "masks").is_dir() else ["face-skin", "person"]
    if not all((folder / kind).is_dir() for kind in kinds):
        raise InputError(f"{folder} has images/, so it needs masks/, or both face-skin/ and person/")
    masks = {kind: {path.stem: path for path in pictures_in(folder / kind)} for kind in kinds}
    photos = []
    for path in pictures_in(folder / "images"):
        rgb = read_picture(path)
        for kind in kinds:
            if path.stem not in masks[kind]:
                raise InputError(f"{path} has no mask: {folder / kind / path.stem}.png is missing")
        skin, *person = (_read_mask(masks[kind][path.stem], rgb) for kind in kinds)
        photos.append(
            _photo(path, "portraits", rgb, skin, 255 * person[0]) if person else _photo(path, "scenes", rgb, skin)
        )
    return photos


def _read_mask(path: Path, rgb: Pixels) -> Pixels:
    """Half of the brightest value divides skin from the rest, so masks of 0 and 1, or of red on black, serve too."""
    red, green, blue = cv2.split(read_picture(path, allow_grey=True))
    grey = np.maximum(np.maximum(red, green), blue)
    if grey.shape != rgb.shape[:2]:
        raise InputError(f"{path} is {grey.shape[1]}×{grey.shape[0]}, but its picture is {rgb.shape[1]}×{rgb.shape[0]}")
    return np.asarray(grey > grey.max() // 2, np.uint8)


def _read_skinless(path: Path) -> Photo:
    """Without the white margins that make some photos square."""
    rgb = read_picture(path)
    left, top, width, height = cv2.boundingRect(cv2.medianBlur(np.asarray(rgb.min(axis=2) < 240, np.uint8), 5))
    if min(width, height) > MIN_SIDE:
        rgb = rgb[top + 1 : top + height - 1, left + 1 : left + width - 1]
    return _photo(path, "skinless", rgb, np.zeros(rgb.shape[:2], np.uint8))


def _read_listed(folder: Path, table: Path) -> list[Photo]:
    """A set of faces with their eyes, or of hands: those with a box are in a room, and the rest before a plain wall."""
    file, paths = LabelFile(table), {path.name: path for path in pictures_in(folder)}
    faces, listed = bool({*_FACE_COLUMNS} & {*file.columns}), {}
    for row in file.rows("image", "x", "y", "width", *(_FACE_COLUMNS if faces else ["height"])):
        if (name := PureWindowsPath(row["image"]).name) not in paths:  # which takes either kind of slash
            raise InputError(f"{row.place}: there is no picture {name!r} in {folder}")
        if row["x"]:
            listed[name] = row
    names, photos = list(paths), []
    if faces:
        names = [name for name in names if name in listed][:: math.ceil(len(listed) / MAX_FACES) or 1]
    for name in names:
        rgb = read_picture(paths[name], allow_grey=True)
        if name not in listed:
            kind, labelled = "plain_hands", label_plain_hand(rgb)
        elif faces:
            row = listed[name]
            eyes = row.point("right_eye_"), row.point("left_eye_")
            if eyes[0] == eyes[1]:
                raise InputError(f"{row.place}: both eyes are in one place")
            kind, labelled = "faces", label_face(rgb, row.point(), row.number("width"), eyes)
        else:
            row = listed[name]
            size = complex(row.number("width"), row.number("height"))
            kind, labelled = "boxed_hands", label_boxed_hand(rgb, row.point(), size)
        if labelled and (labelled[0] == SKIN).any():
            photos.append(_photo(paths[name], kind, rgb, *labelled))
    return photos


def _photo(path: Path, kind: str, rgb: Pixels, labels: Pixels, opacity: Pixels | None = None) -> Photo:
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    if opacity is not None:
        colours[..., 3] = opacity
    if (scale := LONGEST_SIDE / max(labels.shape)) < 1:
        colours = cv2.resize(colours, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        labels = cv2.resize(labels, colours.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    spots = np.stack(np.divmod(np.flatnonzero(labels == SKIN), labels.shape[1])[::-1], axis=1)
    if not len(spots):
        kind = "skinless"
    elif kind == "portraits":
        labels = complete_portrait(colours, labels)
    pyramid = [colours]
    for _ in range(3):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return Photo(path, tuple(pyramid), labels, spots[:: len(spots) // 200 + 1].copy(), kind)
