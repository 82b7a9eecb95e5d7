"""Reads the labelled photos that the skin models learn from."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.frame import Pixels
from edge.imaging.pictures import pictures_in, read_picture

OTHER, SKIN, UNKNOWN = 0, 1, 2
LONGEST_SIDE = 900
MIN_LABELLED = 10


@dataclass(frozen=True)
class Photo:
    """Each pyramid has the full size first, then halves.

    Parameters:
        colours: R, G, B and the person's outline, which is opaque all over if there is none.
        labels: OTHER, SKIN or UNKNOWN, at full size.
        spots: (x, y) of some skin pixels.
        kind: its field of `Photos`.
    """

    colours: tuple[Pixels, ...]
    labels: Pixels
    spots: NDArray[np.intp]
    kind: str


@dataclass(frozen=True)
class Photos:
    """Scenes have full masks, portraits can be cut out, and the rest show no skin."""

    scenes: list[Photo]
    portraits: list[Photo]
    skinless: list[Photo]


def read_photos(data: Path) -> tuple[Photos, Photos]:
    """The photos to learn from, and a tenth held out, in pairs by name, so that two of one sitter stay together."""
    learn, held_out = Photos([], [], []), Photos([], [], [])
    sets = [data] if (data / "images").is_dir() else sorted(path for path in data.iterdir() if path.is_dir())
    for folder in sets:
        photos = _read_set(folder)
        for kind in ("scenes", "portraits", "skinless"):
            for index, photo in enumerate(photo for photo in photos if photo.kind == kind):
                getattr(held_out if index // 2 % 10 == 4 else learn, kind).append(photo)
    if not all(part.scenes or part.portraits for part in (learn, held_out)):
        raise InputError(f"{data} needs images/ and masks/ with at least {MIN_LABELLED} pictures of skin; see --help")
    return learn, held_out


def _read_set(folder: Path) -> list[Photo]:
    if not (folder / "images").is_dir():
        return [_photo(read_picture(path)) for path in pictures_in(folder)]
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
        photos.append(_photo(rgb, *(_read_mask(masks[kind][path.stem], rgb) for kind in kinds)))
    return photos


def _read_mask(path: Path, rgb: Pixels) -> Pixels:
    """Half of the brightest value divides skin from the rest, so masks of 0 and 1, or of red on black, serve too."""
    red, green, blue = cv2.split(read_picture(path, allow_grey=True))
    grey = np.maximum(np.maximum(red, green), blue)
    if grey.shape != rgb.shape[:2]:
        raise InputError(f"{path} is {grey.shape[1]}×{grey.shape[0]}, but its picture is {rgb.shape[1]}×{rgb.shape[0]}")
    return np.asarray(grey > grey.max() // 2, np.uint8)


def _photo(rgb: Pixels, skin: Pixels | None = None, person: Pixels | None = None) -> Photo:
    colours = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    labels = np.zeros(rgb.shape[:2], np.uint8) if skin is None else skin
    if person is not None:
        colours[..., 3] = 255 * person
    if (scale := LONGEST_SIDE / max(labels.shape)) < 1:
        colours = cv2.resize(colours, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        labels = cv2.resize(labels, colours.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    spots = np.stack(np.divmod(np.flatnonzero(labels), labels.shape[1])[::-1], axis=1)
    if person is not None and len(spots):
        labels = complete_portrait(colours, labels)
    pyramid = [colours]
    for _ in range(3):
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    kind = "skinless" if not len(spots) else "scenes" if person is None else "portraits"
    return Photo(tuple(pyramid), labels, spots[:: len(spots) // 200 + 1].copy(), kind)


def complete_portrait(colours: Pixels, face: Pixels) -> Pixels:
    """Label what a face mask leaves open where the sitter's own colour settles it: neck, hair, clothes, eyes, lips."""
    logs = np.log(cv2.blur(colours[..., :3], (3, 3)) + np.float32(8))
    tones = np.dstack([logs[..., 0] - logs[..., 1], logs[..., 1] - logs[..., 2], logs[..., 1]])
    own = tones[face > 0]
    offsets = tones - np.median(own, axis=0)
    hue_distance = np.hypot(*(offsets[..., :2] / (own[:, :2].std(axis=0) + 0.03)).transpose(2, 0, 1))
    darker = -offsets[..., 2]

    hull = np.zeros_like(face)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(face)), 1)
    left, top, width, height = cv2.boundingRect(face)
    y, x = np.indices(face.shape)
    aside = np.abs(x - (left + width / 2)) / width
    person = colours[..., 3] > 127
    neck = (y > top + 0.8 * height) & (aside < 0.33)
    near_face = cv2.distanceTransform(1 - hull, cv2.DIST_L2, 3) / width
    above_chin = y < top + height

    labels = np.where(person, UNKNOWN, OTHER).astype(np.uint8)
    labels[~neck & above_chin & ((darker > 0.9) | (near_face > 0.3))] = OTHER  # hair
    labels[(tones[..., 0] < 0.04) & (darker < 0) & (hue_distance > 2)] = OTHER  # pale clothes
    labels[person & neck & (hue_distance < 2.2) & (darker < 1.1)] = SKIN
    labels[person & (near_face < 0.1) & (hue_distance < 1.2) & (np.abs(darker) < 0.25)] = SKIN
    labels[person & ~above_chin & (aside < 0.55) & (hue_distance < 1.6) & (darker < 0.5)] = SKIN
    gaps = (hull > 0) & (cv2.dilate(face, np.ones((3, 3), np.uint8)) == 0) & (y > top + 0.15 * height)
    labels[hull > 0] = UNKNOWN
    labels[gaps & (np.hypot(hue_distance, 4 * np.maximum(darker, 0)) > 1.8)] = OTHER  # brows, eyes and lips
    labels[face > 0] = SKIN
    return labels
