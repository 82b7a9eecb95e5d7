"""Changes how one upright head looks: skin tone, things worn, and the light that falls on it."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models.train.face_corpus import Photo, Picture, Random, grey
from models.train.face_props import blur, field, log_uniform, oval, stroke

SIDE, WIDTH = 144, 44.0  # of a scene, and of the face in its middle
MIDDLE = SIDE / 2
SHAPE = (SIDE, SIDE)
Y, X = (np.indices(SHAPE, np.float32) - MIDDLE) / WIDTH  # in face widths


def bump(x: float, y: float, across: float, down: float) -> Picture:
    """A Gaussian of height 1, placed and sized in face widths."""
    rows, columns = np.exp(-0.5 * ((Y[:, :1] - y) / down) ** 2), np.exp(-0.5 * ((X[:1] - x) / across) ** 2)
    return np.asarray(rows * columns + 1e-6, np.float32)  # the floor keeps slow denormal numbers out


def inside(x: float, y: float, across: float, down: float, softness: float = 0.1) -> Picture:
    """An ellipse with a soft edge, placed and sized in face widths."""
    distance = ((Y[:, :1] - y) / down) ** 2 + ((X[:1] - x) / across) ** 2
    return np.asarray(np.clip((1 - distance) / (2 * softness) + 0.5, 0, 1), np.float32)


def pixels(points: object) -> Picture:
    return np.asarray(np.asarray(points) * WIDTH + MIDDLE)


FACE = inside(0, -0.03, 0.5, 0.6)
# A head's relief in face widths: skull, nose and eye sockets.
DEPTH = (
    0.5 * blur(np.sqrt(np.clip(1 - (X / 0.58) ** 2 - ((Y + 0.1) / 0.85) ** 2, 0, 1)), 2.5)
    + 0.13 * bump(0, 0.02, 0.065, 0.12)
    - 0.06 * (bump(-0.22, -0.2, 0.1, 0.07) + bump(0.22, -0.2, 0.1, 0.07))
)
SLOPE_Y, SLOPE_X = np.gradient(DEPTH * WIDTH)
NORMALS = np.stack([-SLOPE_X, -SLOPE_Y, np.ones_like(DEPTH)], axis=-1) / np.sqrt(1 + SLOPE_X**2 + SLOPE_Y**2)[..., None]


@dataclass(frozen=True)
class Head:
    """A face upright in the middle of a square of luma, scaled so that its skin is about 1."""

    group: str
    luma: Picture
    opacity: Picture
    eyes: Picture  # (2, 2), in face widths from the middle
    nose: Picture

    @property
    def turn(self) -> float:
        """How far the nose tip is from its place in a frontal face, in face widths."""
        return float(np.hypot(self.nose[0], self.nose[1] - 0.06))

    @classmethod
    def cut(cls, photo: Photo, picture: Picture) -> Self:
        matrix = photo.upright(WIDTH, (MIDDLE, MIDDLE))

        def place(plane: Picture) -> Picture:
            smooth = blur(plane.astype(np.float32), max(0.35 * photo.width / WIDTH, 0.3))
            return np.asarray(cv2.warpAffine(smooth, matrix, SHAPE, borderMode=cv2.BORDER_REPLICATE))

        luma = place(grey(picture)) + 2
        if photo.group == "street":  # no outline is given, so take a head and shoulders
            opacity = np.maximum(inside(0, -0.12, 0.64, 0.9, 0.06), inside(0, 1.7, 1.25, 1.1, 0.04))
        else:
            opacity = place(cv2.erode(photo.mask("person"), np.ones((3, 3), np.uint8))) / 255
        points = (np.vstack([photo.eyes, photo.nose]) @ matrix[:, :2].T + matrix[:, 2] - MIDDLE) / WIDTH
        points = points.astype(np.float32)
        skin = np.percentile(luma[inside(0, 0, 0.35, 0.35) > 0.5], 60)
        return cls(photo.group, luma / np.float32(skin), opacity, points[:2], points[2])


def cover(luma: Picture, opacity: Picture, value: Picture | float) -> None:
    luma += opacity * (value - luma)


def close_eyes(rng: Random, head: Head, luma: Picture) -> None:
    lid, lashes = rng.uniform(0.65, 1), rng.uniform(0.2, 0.6)
    for x, y in head.eyes:
        cover(luma, inside(x, y, 0.11, 0.05, 0.3), lid)
        luma *= 1 - lashes * bump(x, y + 0.025, 0.065, 0.014)


def darken_skin(rng: Random, head: Head, luma: Picture) -> None:
    """On dark skin brows, lips and hair stand out less, while eyes, teeth and shine stand out more."""
    ratio = np.log(luma)
    luma[:] = np.exp(np.minimum(ratio, 0) * rng.uniform(0.3, 0.8) + np.clip(ratio, 0, 0.6) * rng.uniform(1, 2.2))
    whites = rng.uniform(0, 1.1)
    for x, y in head.eyes:
        luma *= 1 + whites * (bump(x - 0.05, y, 0.022, 0.018) + bump(x + 0.05, y, 0.022, 0.018))
    for x, y, across, down in ((head.nose[0], -0.04, 0.04, 0.08), (0, -0.45, 0.16, 0.08), (-0.24, 0, 0.08, 0.06),
                               (0.24, 0, 0.08, 0.06), (head.nose[0], 0.32, 0.08, 0.025)):  # fmt: skip
        luma += rng.uniform(0, 0.75) ** 2 * bump(x + rng.normal(0, 0.02), y, across, down)


def add_glasses(rng: Random, head: Head, luma: Picture) -> None:
    lenses, rims = np.zeros((2, *SHAPE), np.uint8)
    radii = np.array([rng.uniform(0.15, 0.21), rng.uniform(0.08, 0.17)])
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    circle = np.stack([np.cos(turn), np.sin(turn)], axis=1)
    outline = np.sign(circle) * np.abs(circle) ** rng.uniform(0.4, 1) * radii
    centres, thickness = head.eyes + np.array([0, rng.uniform(0, 0.06)]), rng.choice([1, 1, 2])
    for centre, side in zip(centres, (-1, 1), strict=True):
        stroke(lenses, pixels(centre + outline), 255, 0)
        stroke(rims, pixels(centre + outline), 255, thickness, closed=True)
        stroke(
            rims,
            pixels([(centre[0] + side * radii[0], centre[1] - 0.03), (side * 0.52, centre[1] - 0.04)]),
            255,
            thickness,
        )
    stroke(rims, pixels(centres + np.array([(radii[0], -0.03), (-radii[0], -0.03)])), 255, thickness)
    glass, kind = lenses / np.float32(255), rng.random()
    if kind < 0.15:
        cover(luma, glass * rng.uniform(0.5, 1), rng.uniform(0.05, 0.4))
    elif kind < 0.55:
        luma += glass * np.clip(field(rng, SHAPE, 24, 24) - rng.uniform(0, 1), 0, 1) * rng.uniform(0.2, 1.2)
    cover(luma, rims * np.float32(rng.uniform(0.4, 1) / 255), rng.uniform(0.05, 0.4) if rng.random() < 0.8 else 1.6)


def add_beard(rng: Random, head: Head, luma: Picture) -> None:
    x, y = head.nose
    jaw = inside(x / 3, 0.2, rng.choice([0.22, 0.48, 0.52]), rng.uniform(0.42, 0.75), 0.15)
    below_cheeks = np.clip((Y - y - 0.07 + rng.uniform(0, 1.2) * (X - x) ** 2) * 14, 0, 1)
    hair = jaw * below_cheeks * (1 - rng.uniform(0.3, 1) * inside(x * 0.7, y + 0.25, 0.16, 0.055, 0.4))
    shade = rng.uniform(0.1, 0.5) if rng.random() < 0.75 else rng.uniform(0.8, 1.6)
    cover(luma, hair * rng.uniform(0.5, 1), shade * np.exp(0.2 * field(rng, SHAPE, 50, 90)))


def add_mask(rng: Random, head: Head, luma: Picture) -> None:
    cloth = np.zeros(SHAPE, np.uint8)
    top, x = rng.uniform(-0.12, 0.05), head.nose[0]
    edge = [(x, top), (0.44, top + 0.1), (0.42, 0.35), (0.18, 0.6), (-0.18, 0.6), (-0.42, 0.35), (-0.44, top + 0.1)]
    stroke(cloth, pixels(edge + rng.normal(0, 0.015, (7, 2))), 255, 0)
    stroke(cloth, pixels([(-0.53, -0.15), edge[-1], edge[1], (0.53, -0.15)]), 255, 1)
    pleats = np.exp(0.08 * field(rng, SHAPE, 50, 6)) * (0.4 + DEPTH)
    cover(luma, cloth / np.float32(255), log_uniform(rng, 0.2, 3) * pleats)


def add_hair_or_hat(rng: Random, head: Head, luma: Picture, opacity: Picture) -> None:
    """A fringe, a cap or a scarf round the face; in the skin's own shade it is a bald head."""
    brow = head.eyes[:, 1].mean() - rng.uniform(0.05, 0.4)
    edge = (
        brow
        + rng.uniform(0, 1.5) * X**2
        + rng.normal(0, rng.choice([0.15, 0.7])) * X
        + rng.uniform(0, 0.05) * field(rng, SHAPE, 3, 40)
    )
    shape = inside(0, -0.3, rng.uniform(0.54, 0.85), rng.uniform(0.6, 0.9)) * np.clip((edge - Y) * 25, 0, 1)
    if rng.random() < 0.3:
        shape = np.maximum(shape, inside(0, 0.1, 0.75, 1.2) * (1 - inside(0, -0.05, rng.uniform(0.42, 0.52), 0.62)))
    cover(luma, shape, log_uniform(rng, 0.08, 1.8) * np.exp(rng.uniform(0, 0.25) * field(rng, SHAPE, 14, 50)))
    np.maximum(opacity, shape, out=opacity)


def draw_head_rest(rng: Random) -> Picture:
    pad = np.zeros(SHAPE, np.uint8)
    oval(pad, pixels(rng.normal(0, 0.12, 2)), (WIDTH * rng.uniform(0.7, 1.1), WIDTH * rng.uniform(0.4, 0.9)), 255)
    return np.asarray(pad / np.float32(255))


def relight(rng: Random, luma: Picture, strength: float) -> None:
    """Light from any side, and at times a shadow's edge; `strength` runs from 0 (flat) to 1 (one bare lamp)."""
    lamp = np.array([rng.normal(0, 1), rng.normal(-0.3, 0.7), rng.uniform(0.1, 1)], np.float32)
    lit = np.maximum(NORMALS @ (lamp / np.linalg.norm(lamp)), 0)
    light = 1 - 0.9 * strength + 1.5 * strength * lit
    light *= np.exp(strength * (0.25 * field(rng, SHAPE, 7, 7) + rng.normal(0, 0.4) * np.clip(X, -1, 1)))
    if rng.random() < 0.2 * strength:
        light *= 1 - rng.uniform(0.2, 0.6) * np.clip(field(rng, SHAPE, 5, 5) * 6, 0, 1)
    luma *= light / light[FACE > 0.5].mean()
