"""Composes small luma scenes, with a face or with none, as a cheap camera in a home would see them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from edge.frame import Frame
from models.train import face_looks as looks
from models.train.face_corpus import Picture, Random, cut_limbs, face_free, grey, list_cardboard, list_photos, read
from models.train.face_looks import DEPTH, FACE, MIDDLE, SHAPE, SIDE, WIDTH, Head, X, Y, bump, cover, inside
from models.train.face_props import PALM_WIDTH, blur, draw_hand, draw_room, field, log_uniform

# How often each condition is drawn in training. Validation turns them on one at a time.
CHANCES = {
    "dark skin": 0.3, "glasses": 0.22, "beard": 0.15, "mask": 0.05, "hat": 0.2, "head rest": 0.12, "hard light": 0.35,
    "turn": 0.5, "hand": 0.3, "backlight": 0.15, "dim": 0.25, "blur": 0.25, "cut off": 0.12,
}  # fmt: skip
SHARES = {"street": 1.0, "white": 2.5, "east_asian": 5.0, "west_asian": 5.0, "black": 10.0}  # of one photo
EYES = inside(0, -0.2, 0.38, 0.13)


@dataclass(frozen=True)
class Scene:
    """`pose` is the face's x, y, width and tilt; `hidden` and `eyes_hidden` are the shares behind a hand."""

    frame: Frame
    pose: tuple[float, float, float, float] = (MIDDLE, MIDDLE, WIDTH, 0)
    hidden: float = 0
    eyes_hidden: float = 0


@dataclass(frozen=True)
class Stock:
    """What scenes are made of, all from one side of the split."""

    heads: list[Head]
    backdrops: list[Picture]
    hands: list[tuple[Picture, Picture, float]]  # shading, opacity, and the width of a palm in pixels

    @classmethod
    def load(cls, corpus: Path, held_out: bool, rng: Random) -> Self:
        heads, backdrops, hands, pictures = [], [], [], []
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
        hands += [(*draw_hand(rng), PALM_WIDTH) for _ in range(len(hands) // 2)]
        return cls(heads, backdrops, hands)

    def only(self, groups: set[str]) -> Self:
        return replace(self, heads=[head for head in self.heads if head.group in groups])

    def pick_heads(self, rng: Random, count: int) -> list[Head]:
        shares = np.array([SHARES[head.group] for head in self.heads])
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


def move(rng: Random, head: Head, luma: Picture, opacity: Picture, turn: float) -> tuple[Picture, Picture, Picture]:
    """Turn, nod, tilt, reshape and mirror a head, and open its mouth. Gives luma, opacity and the new pose."""
    yaw, pitch = rng.uniform(-0.55, 0.55) * turn, rng.uniform(-0.4, 0.4) * turn
    tilt, stretch, mirror = rng.normal(0, 0.15), np.exp(rng.normal(0, 0.06)), rng.choice([-1, 1])
    # The labelled centre is a mean over the face's surface, so relief is measured from the mean depth.
    relief = DEPTH - np.average(DEPTH, weights=FACE)
    jaw = np.clip((Y - head.nose[1] - 0.2) * 12, 0, 1) * bump(0, 0.45, 0.3, 0.3)
    gape = rng.uniform(0, 0.13) if rng.random() < 0.25 else 0.0
    if gape:
        cover(luma, inside(head.nose[0] * 0.7, head.nose[1] + 0.23, 0.13, gape / 3 + 0.005, 0.3), rng.uniform(0.1, 0.5))
    x = X - yaw * relief + 0.012 * field(rng, SHAPE, 9, 9)
    y = Y / stretch - pitch * relief - gape * jaw + 0.012 * field(rng, SHAPE, 9, 9)
    both = cv2.remap(cv2.merge([luma, opacity]), (x * WIDTH + MIDDLE).astype(np.float32),
                     (y * WIDTH + MIDDLE).astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # fmt: skip
    matrix = cv2.getRotationMatrix2D((0, 0), -np.degrees(tilt), 1)
    matrix[:, 0] *= mirror
    matrix[:, 2] = MIDDLE - matrix[:, :2] @ (MIDDLE, MIDDLE)
    luma, opacity = cv2.split(
        cv2.warpAffine(both, matrix, SHAPE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )
    return np.maximum(luma, 0.01), np.clip(opacity, 0, 1), np.array([MIDDLE, MIDDLE, WIDTH * stretch**0.3, tilt])


def photograph(rng: Random, luma: Picture, conditions: set[str]) -> Picture:
    """Expose a scene whose subject is about 1, with a camera's blur, flare, noise and compression."""
    if "blur" in conditions:
        if rng.random() < 0.5:
            luma = blur(luma, rng.uniform(0.7, 2))
        else:
            path = np.zeros((11, 11), np.uint8)
            looks.stroke(path, 5 + np.outer([-1, 1], rng.uniform(-4, 4, 2)), 255, 1)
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


def frame_of(rng: Random, picture: Picture, conditions: set[str]) -> tuple[Frame, Picture]:
    """The picture as a frame, and its corner. One that is "cut off" ends near the face or up to a fifth into it."""
    margins = np.zeros(4, int)
    if "cut off" in conditions:
        margins = (MIDDLE - WIDTH * rng.uniform(0.33, 0.9, 4)).astype(int) * (rng.random(4) < 0.45)
    left, top, right, bottom = margins
    luma = picture[top : SIDE - bottom, left : SIDE - right]
    return Frame((luma, luma[::2, ::2], luma[::2, ::2]), "bt601"), margins[:2]


def behind(rng: Random, stock: Stock, conditions: set[str]) -> Picture:
    brightness = log_uniform(rng, 2, 8) if "backlight" in conditions else log_uniform(rng, 0.25, 3)
    luma = backdrop(rng, stock) ** (1 if rng.random() < 0.75 else 0.1) * brightness
    if "head rest" in conditions:
        cover(luma, looks.draw_head_rest(rng), log_uniform(rng, 0.08, 0.8))
    return luma


def face_scene(rng: Random, stock: Stock, head: Head, conditions: set[str]) -> Scene:
    person, opacity, pose = move(rng, head, *dress(rng, stock, head, conditions), 1 if "turn" in conditions else 0.2)
    luma = behind(rng, stock, conditions)
    if rng.random() < 0.06:  # someone looking over a shoulder, too far off to be the face meant
        other = stock.heads[rng.integers(len(stock.heads))]
        offset = np.array([rng.choice([-1, 1]) * rng.uniform(1.25, 1.5), rng.uniform(-0.5, 0.3)])
        matrix = place(rng, (MIDDLE, MIDDLE), rng.normal(0, 12), rng.uniform(0.6, 0.9), looks.pixels(offset))
        cover(luma, cv2.warpAffine(other.opacity, matrix, SHAPE), cv2.warpAffine(other.luma, matrix, SHAPE))
    cover(luma, opacity, person)
    hidden = eyes_hidden = 0.0
    if "hand" in conditions:
        shading, opacity = hand(rng, stock, looks.pixels(rng.normal(0, rng.choice([0.15, 0.5, 0.6]), 2)))
        luma *= 1 - rng.uniform(0, 0.4) * blur(opacity, 2)
        cover(luma, opacity, shading)
        hidden, eyes_hidden = (float(np.average(opacity, weights=part)) for part in (FACE, EYES))
    frame, corner = frame_of(rng, photograph(rng, luma, conditions), conditions)
    return Scene(frame, (pose[0] - corner[0], pose[1] - corner[1], pose[2], pose[3]), hidden, eyes_hidden)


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
