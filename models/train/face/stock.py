"""The corpus as arrays that the renderer can draw from."""

import cmath
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from models.train.face import props
from models.train.face.corpus import FACE_FREE, PLAIN_HANDS, Photo, Picture, Random, list_photos, list_pictures, read
from models.train.face.props import MIDDLE, SIDE, WIDTH, blur

LUMA, RED, BLUE, OPACITY = range(4)  # a head's planes. Red stands in for infrared, and blue for a blue lamp.
TILE_SIDE = 192
SPRITES = 500  # drawings of each kind


class Stock(NamedTuple):
    """Each array of heads has a row for each photo, with the face upright in the middle."""

    heads: Picture
    skin: Picture  # the level of the face's skin in each plane
    turns: Picture
    tight: Picture  # whether the photo ends just outside the face
    hosts: Picture  # the heads that are frontal and whole, which can lend hair and shoulders to a tight one
    tiles: Picture  # face-free pictures
    cloth_masks: Picture
    ventilator_masks: Picture
    glasses: Picture
    hats: Picture
    obstacles: Picture
    hands: Picture
    noise: Picture  # of unit spread


def load_stock(corpus: Path, held_out: bool, rng: Random, sprites: int = SPRITES) -> tuple[list[Photo], Stock]:
    """One side of the split."""
    photos = list_photos(corpus, held_out)
    heads, tiles = np.empty((len(photos), 4, SIDE, SIDE), np.uint8), []
    for index, photo in enumerate(photos):
        picture = photo.read()
        heads[index] = cut_head(photo, picture)
        if photo.kind == "street":
            tiles.append(tile(face_free(photo, picture)))
    for pattern in FACE_FREE:
        tiles += [tile(read(path)) for path in list_pictures(corpus, pattern, held_out)]
    middle = slice(round(MIDDLE - WIDTH / 4), round(MIDDLE + WIDTH / 4))
    turns = np.array([photo.turn * cmath.rect(1, -cmath.phase(photo.across)) for photo in photos])
    tight = np.array([photo.kind == "fairface" for photo in photos])
    drawn = props.cloth_mask, props.ventilator_mask, props.glasses, props.hat, props.obstacle
    cloth_masks, ventilator_masks, glasses, hats, obstacles = (
        np.stack([draw(rng) for _ in range(sprites)]) for draw in drawn
    )
    return photos, Stock(
        heads,
        np.median(heads[:, :OPACITY, middle, middle], axis=(2, 3)).astype(np.float32) + 4,
        turns,
        tight,
        np.flatnonzero(~tight & (np.abs(turns) < 0.35)),
        np.stack(tiles),
        cloth_masks,
        ventilator_masks,
        glasses,
        hats,
        obstacles,
        np.stack([cut_hand(read(path)) for path in list_pictures(corpus, PLAIN_HANDS, held_out)]),
        rng.standard_normal(1 << 16, np.float32),
    )


def grey(picture: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def cut_head(photo: Photo, picture: Picture) -> Picture:
    """The planes of one head. Its opacity is the person's outline where that is known."""
    matrix, smoothing = photo.placing(MIDDLE * (1 + 1j), WIDTH), 0.28 * abs(photo.across) / WIDTH
    colour = cv2.warpAffine(blur(picture, smoothing), matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    outline = np.full(picture.shape[:2], 255, np.uint8)
    if photo.kind == "portraits":
        outline = cv2.erode(photo.mask("person"), np.ones((3, 3), np.uint8))
    opacity = cv2.warpAffine(outline, matrix, (SIDE, SIDE))
    if photo.kind in ("street", "pointing"):
        y, x = (np.indices((SIDE, SIDE)) - MIDDLE) / WIDTH
        head, shoulders = np.hypot(x / 0.68, (y + 0.12) / 0.9), np.hypot(x / 1.25, (y - 1.7) / 1.15)
        opacity = (255 * np.clip(12 * (1 - np.minimum(head, shoulders)), 0, 1)).astype(np.uint8)
    elif photo.kind == "fairface":
        colour = np.where(opacity[..., None] > 0, colour, blur(colour, 2.5))
    return np.stack([grey(colour), colour[..., 0], colour[..., 2], opacity])


def cut_hand(picture: Picture) -> Picture:
    """A sprite of a hand that was photographed before a plain wall."""
    picture = cv2.resize(picture, (SIDE, SIDE))
    luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    _, skin = cv2.threshold(blur(cv2.subtract(cv2.add(red, 30), blue), 1), 0, 255, cv2.THRESH_OTSU)
    shade = luma * (128 / (cv2.mean(luma, skin)[0] + 1))
    return np.stack([np.minimum(shade, 255).astype(np.uint8), blur(cv2.erode(skin, None), 0.7)])


def face_free(photo: Photo, picture: Picture) -> Picture:
    """What lies below the chin in a street photo. Passers-by are unlabelled, but their heads are level with it."""
    top = min(int(photo.centre.imag + 1.5 * abs(photo.across)), len(picture) * 2 // 3)
    return picture[top : top + picture.shape[1]]


def tile(picture: Picture) -> Picture:
    return np.asarray(cv2.resize(grey(picture), (TILE_SIDE, TILE_SIDE), interpolation=cv2.INTER_AREA))
