"""Draws what the corpus lacks: rooms, hands and smooth random fields."""

import cv2
import numpy as np

from models.train.face_corpus import Picture, Random

HAND_SIDE, PALM_WIDTH = 256, 48
WOODS_AND_BEIGES = np.array([(150, 95, 55), (205, 160, 110), (95, 55, 35), (225, 200, 170), (200, 150, 125)], float)


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def blur(picture: Picture, sigma: float) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma))


def field(rng: Random, shape: tuple[int, ...], rows: int, columns: int) -> Picture:
    """Smooth noise of about unit spread, with `rows` × `columns` independent values."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def oval(picture: Picture, centre: Picture | tuple[float, float], radii: tuple[float, float], value: object,
         thickness: int = -1, degrees: float = 0) -> None:  # fmt: skip
    box = ((float(centre[0]), float(centre[1])), (2 * float(radii[0]), 2 * float(radii[1])), float(degrees))
    cv2.ellipse(picture, box, value, thickness, cv2.LINE_AA)


def stroke(picture: Picture, points: object, value: object, thickness: float, closed: bool = False) -> None:
    """A line through `points`, or with a thickness of 0 the polygon that they enclose."""
    sixteenths = [np.rint(np.asarray(points) * 16).astype(np.int32)]
    if thickness:
        cv2.polylines(picture, sixteenths, closed, value, max(round(thickness), 1), cv2.LINE_AA, 4)
    else:
        cv2.fillPoly(picture, sixteenths, value, cv2.LINE_AA, 4)


def paint(rng: Random) -> Picture:
    kind = rng.random()
    if kind < 0.5:
        return np.asarray(rng.choice(WOODS_AND_BEIGES) * rng.uniform(0.6, 1.15) + rng.normal(0, 5, 3))
    return np.asarray(rng.uniform(10, 250) * rng.uniform(0.93 if kind < 0.85 else 0.4, 1.05, 3))


def furnish(rng: Random, patch: Picture) -> None:
    """Turn a rectangle into a curtain, a plank, a cupboard with panels and knobs, a plant or a shelf of things."""
    height, width = patch.shape[:2]
    colour, trim = paint(rng), tuple(paint(rng))
    kind = rng.integers(6)
    if kind < 4:
        across = (2, int(rng.integers(4, 40)))[:: rng.choice([1, 1, -1])]
        patch[:] = np.clip(
            colour * (1 + log_uniform(rng, 0.02, 0.3) * field(rng, patch.shape, *across))[..., None], 0, 255
        )
    if kind in (2, 3):
        rows, columns = rng.integers(1, 4, 2)
        inset, knob, thickness = rng.uniform(0.25, 0.48), rng.uniform(1, 6), int(rng.integers(0, 5))
        shade = tuple(colour * rng.uniform(0.2, 0.8)) if rng.random() < 0.6 else trim
        cell = np.array([width / columns, height / rows])
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * inset
        for row, column in np.ndindex(rows, columns):
            middle = np.array([column + 0.5, row + 0.5])
            stroke(patch, (middle + corners) * cell, shade, thickness, closed=True)
            oval(patch, (middle + np.array([0.3 - 0.6 * (column % 2), 0])) * cell, (knob, knob), trim)
    if kind >= 4:
        size = log_uniform(rng, 2, 18)
        for _ in range(int(min(width * height / size**2 / 5, 250)) + 1):
            shade = tuple(colour * rng.uniform(0.3, 1.4) if kind == 4 else paint(rng))
            radii = size * rng.uniform(0.3, 1.6), size * rng.uniform(0.3, 1.6)
            oval(patch, rng.random(2) * (width, height), radii, shade, degrees=rng.uniform(0, 180) * (kind == 4))


def draw_room(rng: Random, width: int, height: int, pictures: list[Picture]) -> Picture:
    """An RGB wall of furniture, lamps, mirrors and pieces of `pictures`, in perspective and unevenly lit."""
    room = np.empty((height, width, 3), np.uint8)
    room[:] = np.clip(paint(rng), 0, 255)
    count = int(width * height / 6000 * rng.uniform(0.4, 1.5))
    for size in sorted((log_uniform(rng, 16, 300) for _ in range(count)), reverse=True):
        x, y = int(rng.integers(width - 8)), int(rng.integers(height - 8))
        across, down = (size * rng.uniform(0.5, 1.5, 2)).astype(int)
        patch = room[y : y + down, x : x + across]
        kind = rng.random()
        if kind < 0.5:
            furnish(rng, patch)
        elif kind < 0.7:
            picture = pictures[rng.integers(len(pictures))]
            patch[:] = cv2.resize(picture, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
            cv2.rectangle(room, (x, y), (x + across, y + down), tuple(paint(rng)), int(rng.integers(1, 8)))
        elif kind < 0.82:
            oval(room, (x, y), (across / 3, down / 3), tuple(paint(rng)))
            oval(room, (x, y), (across / 3, down / 3), tuple(paint(rng)), int(rng.integers(1, 6)))
        elif kind < 0.9:
            shade = np.array([(-0.2, -0.3), (0.2, -0.3), (0.4, 0.1), (-0.4, 0.1)]) * (across, down) + (x, y)
            stroke(room, [(x, y), (x, y + down)], tuple(paint(rng)), size / 20)
            stroke(room, shade, tuple(paint(rng) + 60), 0)
        else:
            stroke(room, rng.normal((x, y), size / 2, (3, 2)), tuple(paint(rng)), int(rng.integers(0, 6)))
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    view = cv2.getPerspectiveTransform(corners, corners + rng.normal(0, height / 14, (4, 2)).astype(np.float32))
    room = cv2.warpPerspective(room, view, (width, height), borderMode=cv2.BORDER_REFLECT)
    light = np.exp(0.2 * field(rng, room.shape, 4, 5) + 0.05 * field(rng, room.shape, 24, 32))
    return np.asarray(np.clip(blur(room, 0.7) * light[..., None], 0, 255), np.uint8)


def draw_hand(rng: Random) -> tuple[Picture, Picture]:
    """The shading (about 1) and the opacity of a hand that points up, its palm in the middle of the square."""
    shading, opacity = np.ones((2, HAND_SIDE, HAND_SIDE), np.float32)
    opacity[:] = 0
    middle, relief = np.full(2, HAND_SIDE / 2), rng.uniform(0.2, 0.7)

    def add(points: list[tuple[float, float]] | Picture, thickness: float) -> None:
        part = np.zeros(opacity.shape, np.uint8)
        stroke(part, middle + np.asarray(points) * PALM_WIDTH, 255, thickness * PALM_WIDTH)
        cover = part / np.float32(255)
        rounded = 1 + relief * 1.6 * (blur(cover, thickness * PALM_WIDTH / 4) - 0.9)
        shading[:] += cover * (rounded - shading)
        np.maximum(opacity, cover, out=opacity)

    add([(0, 0.4), (rng.normal(0, 0.4), 2.6)], rng.uniform(0.65, 0.85))
    add([(0, -0.12), (0, 0.15)], 1.02)
    spread, folded = rng.choice([0.0, 0.08, 0.2, 0.3]), rng.choice([0, 0, 0.5, 1])
    for finger, length in enumerate((0.9, 1.0, 0.93, 0.72)):
        base, angle = np.array([0.25 * (finger - 1.5), -0.42]), spread * (finger - 1.5) + rng.normal(0, 0.04)
        reach = -0.4 if rng.random() < folded else length * rng.uniform(0.85, 1.1)
        add(np.array([base, base + reach * np.array([np.sin(angle), -np.cos(angle)])]), rng.uniform(0.21, 0.26))
    add([(-0.3, 0.3), (-0.6, 0), (rng.uniform(-1.1, -0.3), rng.uniform(-0.6, -0.2))], 0.27)
    return shading * np.exp(
        0.07 * field(rng, shading.shape, 20, 20) + 0.04 * field(rng, shading.shape, 70, 50)
    ), opacity
