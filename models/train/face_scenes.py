"""Composes small luma scenes, with a face or with none, as a cheap camera in a home would see them."""

import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from edge.frame import Frame
from models.train import face_looks as looks
from models.train.face_corpus import Picture, Random, cut_limbs, face_free, grey, list_cardboard, list_photos, read
from models.train.face_looks import DEPTH, FACE, MIDDLE, SHAPE, SIDE, WIDTH, Head, X, Y, bump, cover, inside
from models.train.face_props import PALM_WIDTH, blur, draw_hand, draw_room, field, log_uniform, stroke

# How often each condition is drawn in training. Validation turns them on one at a time.
CHANCES = {
    "dark skin": 0.3,
    "glasses": 0.22,
    "beard": 0.15,
    "mask": 0.05,
    "hat": 0.2,
    "head rest": 0.12,
    "hard light": 0.35,
    "turn": 0.5,
    "hand": 0.3,
    "backlight": 0.15,
    "dim": 0.25,
    "blur": 0.25,
    "cut off": 0.1,
    "leaving": 0.06,
    "blink": 0.08,
}
SHARES = {"street": 1.0, "white": 3.5, "black": 14.0}  # of one photo; other sitters have 7
EYES = inside(0, -0.2, 0.38, 0.13)
# The labelled centre is that of the face's outline. Measured from this depth, a turn moves the eyes 0.41 times as far
# as the nose tip, as it does in the labels of the street faces.
RELIEF = DEPTH - np.float32(0.24)


class Person(NamedTuple):
    luma: Picture
    opacity: Picture
    width: float
    tilt: float


@dataclass(frozen=True)
class Scene:
    """`pose` is the face's x, y, width and tilt; the rest are its shares behind a hand and out of the frame."""

    frame: Frame
    pose: tuple[float, float, float, float] = (MIDDLE, MIDDLE, WIDTH, 0)
    hidden: float = 0
    eyes_hidden: float = 0
    outside: float = 0


@dataclass(frozen=True)
class Stock:
    """What scenes are made of, all from one side of the split."""

    heads: list[Head]
    backdrops: list[Picture]
    hands: list[tuple[Picture, Picture, float]]  # shading, opacity, and the width of a palm in pixels

    @classmethod
    def load(cls, corpus: Path, held_out: bool, rng: Random) -> Self:
        heads, hands, pictures = [], [], []
        backdrops: list[Picture] = []
        for photo in list_photos(corpus, held_out):
            picture = photo.colour()
            heads.append(Head.cut(photo, picture))
            if photo.group == "street":
                views = face_free(photo, picture)
                backdrops += map(grey, views)
                pictures.append(views[0][::3, ::3].copy())
                for limb, mask in cut_limbs(photo, grey(picture)):
                    thickness = 2 * float(cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max())
                    shading = (limb + np.float32(2)) / np.float32(np.median(limb[mask > 0]) + 2)
                    hands.append((shading, blur(mask.astype(np.float32), 0.6), thickness))
        backdrops += [grey(read(path)) for path in list_cardboard(corpus, held_out)]
        backdrops += [grey(draw_room(rng, 480, 360, pictures)) for _ in pictures]
        hands += [(*draw_hand(rng), PALM_WIDTH) for _ in range(max(len(hands) // 2, 1))]
        return cls(heads, backdrops, hands)

    def only(self, groups: set[str]) -> Self:
        return replace(self, heads=[head for head in self.heads if head.group in groups])

    def pick_heads(self, rng: Random, count: int) -> list[Head]:
        shares = np.array([SHARES.get(head.group, 7.0) * (1 + min(40 * head.turn**2, 4)) for head in self.heads])
        return [self.heads[index] for index in rng.choice(len(shares), count, p=shares / shares.sum())]


def draw_conditions(rng: Random) -> set[str]:
    return {name for name, chance in CHANCES.items() if rng.random() < chance}


def place(rng: Random, source: tuple[float, float], degrees: float, zoom: float, target: Picture) -> Picture:
    """The affine map that takes `source` to `target`, turned, zoomed and half the time mirrored."""
    matrix: Picture = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    matrix[:, 0] *= rng.choice([-1, 1])
    matrix[:, 2] = target - matrix[:, :2] @ source
    return matrix


def backdrop(rng: Random, stock: Stock) -> Picture:
    """A face-free square with a mean of about 1."""
    picture = stock.backdrops[rng.integers(len(stock.backdrops))]
    source = rng.uniform(0.15, 0.85) * picture.shape[1], rng.uniform(0.15, 0.85) * picture.shape[0]
    degrees = rng.normal(0, 6) if rng.random() < 0.6 else rng.uniform(-100, 100)
    matrix = place(rng, source, degrees, log_uniform(rng, 0.45, 2.2), np.full(2, MIDDLE))
    luma: Picture = cv2.warpAffine(picture, matrix, SHAPE, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
    if rng.random() < 0.15:
        luma = 255 - luma
    return np.asarray((luma + 4) / (luma.mean() + 4))


def hand(rng: Random, stock: Stock, centre: Picture) -> tuple[Picture, Picture]:
    shading, opacity, palm = stock.hands[rng.integers(len(stock.hands))]
    zoom = WIDTH * rng.uniform(0.45, 1.05) / palm
    matrix = place(rng, (opacity.shape[1] / 2, opacity.shape[0] / 2), rng.normal(0, 70), zoom, centre)
    shading = cv2.warpAffine(shading, matrix, SHAPE, borderMode=cv2.BORDER_REPLICATE)
    return shading * log_uniform(rng, 0.6, 1.7), cv2.warpAffine(opacity, matrix, SHAPE)


def dress(rng: Random, stock: Stock, head: Head, conditions: set[str]) -> tuple[Picture, Picture]:
    """The head's luma and opacity under these conditions."""
    luma, opacity = head.luma.copy(), head.opacity.copy()
    if rng.random() < 0.5:  # every sitter wears a white T-shirt
        clothes = np.clip((Y - rng.uniform(0.6, 1.1) + rng.uniform(0.2, 1.5) * np.minimum(X**2, 0.3)) * 20, 0, 1)
        cover(luma, clothes, backdrop(rng, stock) ** rng.random() * log_uniform(rng, 0.15, 1.8))
    if "blink" in conditions:
        looks.close_eyes(rng, head, luma)
    if "dark skin" in conditions and head.group != "black":
        looks.darken_skin(rng, head, luma)
    if "beard" in conditions:
        looks.add_beard(rng, head, luma)
    if "mask" in conditions:
        looks.add_mask(rng, head, luma)
    if "hat" in conditions:
        looks.add_hair_or_hat(rng, head, luma, opacity)
    if "glasses" in conditions:
        looks.add_glasses(rng, head, luma)
    looks.relight(rng, luma, rng.uniform(0.4, 1) if "hard light" in conditions else rng.uniform(0, 0.3))
    if head.group == "street" and rng.random() < 0.5:
        opacity[:] = 1
    return luma, opacity


@cache
def turned(angle: float, nod: bool) -> Picture:
    """How far, in face widths, the point now seen at each pixel has moved in a turn or a nod."""
    shifts = angle * (RELIEF.T if nod else RELIEF)
    lines = np.array([np.interp(X[0], np.maximum.accumulate(X[0] + line), line) for line in shifts], np.float32)
    return lines.T if nod else lines


def move(rng: Random, head: Head, luma: Picture, opacity: Picture, conditions: set[str]) -> Person:
    """Turn, nod, tilt, reshape and mirror a head, and open its mouth."""
    freedom = 1 if "turn" in conditions and head.turn < 0.1 else 0.15  # the relief fits only a frontal face
    yaw, pitch = (round(rng.uniform(-most, most) * freedom, 2) for most in (0.6, 0.4))
    tilt, stretch = rng.normal(0, 0.2), float(np.exp(rng.normal(0, 0.06)))
    jaw = np.clip((Y - head.nose[1] - 0.2) * 12, 0, 1) * bump(0, 0.45, 0.3, 0.3)
    gape = rng.uniform(0, 0.13) if rng.random() < 0.25 else 0.0
    if gape:
        mouth = inside(head.nose[0] * 0.7, head.nose[1] + 0.23, 0.13, gape / 3 + 0.005, 0.3)
        cover(luma, mouth, rng.uniform(0.1, 0.5))
    x = X - turned(yaw, False) + 0.012 * field(rng, SHAPE, 9, 9)
    y = Y / stretch * math.cos(yaw) - turned(pitch, True) - gape * jaw + 0.012 * field(rng, SHAPE, 9, 9)
    matrix = place(rng, (MIDDLE, MIDDLE), -np.degrees(tilt), 1, np.full(2, MIDDLE))
    sources = [cv2.warpAffine(looks.pixels(axis), matrix, SHAPE, borderMode=cv2.BORDER_REPLICATE) for axis in (x, y)]
    luma, opacity = (
        cv2.remap(plane, sources[0], sources[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for plane in (luma, opacity)
    )
    return Person(luma, opacity, WIDTH * stretch**0.3, tilt)


def photograph(rng: Random, luma: Picture, conditions: set[str]) -> Picture:
    """Expose a scene whose subject is about 1, with a camera's blur, flare, noise and compression."""
    if "blur" in conditions:
        if rng.random() < 0.5:
            luma = blur(luma, rng.uniform(0.6, 2))
        else:
            path = np.zeros((13, 13), np.uint8)
            stroke(path, 6 + np.outer([-1, 1], rng.uniform(-1, 1, 2) * (6, 4)), 255, 1)
            luma = cv2.filter2D(luma, -1, path / np.float32(path.sum()))
    elif rng.random() < 0.3:
        luma = np.maximum(luma + rng.uniform(0, 1) * (luma - blur(luma, 1.2)), 0.01)
    level = log_uniform(rng, 9, 45) if "dim" in conditions else rng.uniform(45, 200 if rng.random() < 0.9 else 260)
    flare = rng.uniform(0, 0.55) if "backlight" in conditions or rng.random() < 0.15 else 0.0
    exposed = level * (luma ** log_uniform(rng, 0.7, 1.4) * (1 - flare) + flare)
    grain = int(rng.choice([SIDE, SIDE // 2]))
    exposed += min(log_uniform(rng, 0.3, 5), level / 9) * field(rng, SHAPE, grain, grain)
    picture = np.clip(exposed + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        quality = int(rng.integers(60 if "dim" in conditions else 25, 90))
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0)
    return np.asarray(picture)


def frame_of(rng: Random, picture: Picture, conditions: set[str]) -> tuple[Frame, Picture, float]:
    """The picture as a frame, the frame's corner in it, and the share of the face that the frame leaves out."""
    margins = np.zeros(4, int)
    if "cut off" in conditions:
        margins = (MIDDLE - WIDTH * rng.uniform(0.33, 0.9, 4)).astype(int) * (rng.random(4) < 0.45)
    if "leaving" in conditions:
        margins[rng.choice(4, p=(0.2, 0.1, 0.2, 0.5))] = MIDDLE - WIDTH * rng.uniform(-0.5, 0.35)
        margins[2:] = np.minimum(margins[2:], SIDE - 8 - margins[:2])
    left, top, right, bottom = margins
    kept = np.s_[top : SIDE - bottom, left : SIDE - right]
    luma, outside = picture[kept], float(1 - FACE[kept].sum() / FACE.sum())
    return Frame((luma, luma[::2, ::2], luma[::2, ::2]), "bt601"), margins[:2], outside


def behind(rng: Random, stock: Stock, conditions: set[str]) -> Picture:
    brightness = log_uniform(rng, 2, 8) if "backlight" in conditions else log_uniform(rng, 0.25, 3)
    luma = backdrop(rng, stock) ** (1 if rng.random() < 0.75 else 0.1) * brightness
    if "head rest" in conditions:
        cover(luma, looks.draw_head_rest(rng), log_uniform(rng, 0.08, 0.8))
    return luma


def face_scene(rng: Random, stock: Stock, head: Head, conditions: set[str]) -> Scene:
    return stage(rng, stock, move(rng, head, *dress(rng, stock, head, conditions), conditions), conditions)


def twin_scenes(rng: Random, stock: Stock, head: Head) -> tuple[Scene, Scene]:
    """The same face in two places and lights, whose poses a steady network must find alike."""
    conditions = draw_conditions(rng)
    person = move(rng, head, *dress(rng, stock, head, conditions), conditions)
    first = stage(rng, stock, person, conditions)
    looks.relight(rng, person.luma, rng.uniform(0, 0.5))
    return first, stage(rng, stock, person, draw_conditions(rng))


def stage(rng: Random, stock: Stock, person: Person, conditions: set[str]) -> Scene:
    luma = behind(rng, stock, conditions)
    if rng.random() < 0.06:  # someone looking over a shoulder, too far off to be the face meant
        other = stock.heads[rng.integers(len(stock.heads))]
        offset = np.array([rng.choice([-1, 1]) * rng.uniform(1.25, 1.5), rng.uniform(-0.5, 0.3)])
        matrix = place(rng, (MIDDLE, MIDDLE), rng.normal(0, 12), rng.uniform(0.6, 0.9), looks.pixels(offset))
        cover(luma, cv2.warpAffine(other.opacity, matrix, SHAPE), cv2.warpAffine(other.luma, matrix, SHAPE))
    cover(luma, person.opacity, person.luma)
    hidden = eyes_hidden = 0.0
    if "hand" in conditions:
        shading, opacity = hand(rng, stock, looks.pixels(rng.normal(0, rng.choice([0.15, 0.5, 0.6]), 2)))
        luma *= 1 - rng.uniform(0, 0.4) * blur(opacity, 2)
        cover(luma, opacity, shading)
        hidden, eyes_hidden = (float(np.average(opacity, weights=part)) for part in (FACE, EYES))
    frame, corner, outside = frame_of(rng, photograph(rng, luma, conditions), conditions)
    return Scene(
        frame, (MIDDLE - corner[0], MIDDLE - corner[1], person.width, person.tilt), hidden, eyes_hidden, outside
    )


def empty_scene(rng: Random, stock: Stock) -> Scene:
    """No face, but often something like one: mirror symmetry, a hand, or a head's outline round something else."""
    conditions = draw_conditions(rng)
    luma = backdrop(rng, stock)
    kind = rng.random()
    if kind < 0.2:
        cover(luma, np.float32(rng.uniform(0.5, 1)) * (X > 0), luma[:, ::-1])
    elif kind < 0.3:
        cover(
            luma,
            inside(0, 0, rng.uniform(0.4, 0.7), rng.uniform(0.5, 0.9)),
            backdrop(rng, stock) * log_uniform(rng, 0.4, 2.5),
        )
    elif kind < 0.42:
        shading, opacity = hand(rng, stock, looks.pixels(rng.normal(0, 0.3, 2)))
        luma *= log_uniform(rng, 0.3, 2.5)
        cover(luma, opacity, shading)
    if rng.random() < 0.3:
        looks.relight(rng, luma, rng.uniform(0, 0.6))
    return Scene(frame_of(rng, photograph(rng, luma, conditions), conditions)[0])
