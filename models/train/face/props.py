"""Draws what the corpus lacks: masks, glasses, hats and things held before a face.

A sprite is two planes, shade and opacity, laid out like a head in the stock. A shade of 128 is the prop's own colour.
"""

import cv2
import numpy as np

from models.train.face.corpus import Picture, Random

SIDE = 104  # pixels across a head or a sprite
WIDTH = 44.0  # pixels across the face in its middle
MIDDLE = (SIDE - 1) / 2
OVERSAMPLING = 2  # thin straps need it
Y, X = (np.indices((SIDE * OVERSAMPLING,) * 2, np.float32) / OVERSAMPLING - MIDDLE) / WIDTH  # in face widths


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def blur(picture: Picture, sigma: float) -> Picture:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma))


def field(rng: Random, rows: int, columns: int) -> Picture:
    """Smooth noise of about unit spread over a canvas, with `rows` × `columns` independent values."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return np.asarray(cv2.resize(coarse, X.shape, interpolation=cv2.INTER_CUBIC))


def ellipse(x: float, y: float, across: float, down: float, squareness: float = 1.0) -> Picture:
    """Points round an ellipse. A squareness towards 0 makes it a rectangle."""
    angles = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.asarray(np.sign(circle) * np.abs(circle) ** squareness * (across, down) + (x, y))


class Canvas:
    """A sprite being drawn. Points and thicknesses are in face widths from the face's centre."""

    def __init__(self) -> None:
        self._light, self._opacity = np.zeros((2, *X.shape), np.float32)

    def draw(self, points: object, shade: Picture | float, thickness: float = 0, opacity: float = 1.0) -> None:
        """A line through `points`, or with no thickness the polygon that they enclose."""
        sixteenths = [np.rint((np.asarray(points) * WIDTH + MIDDLE) * OVERSAMPLING * 16).astype(np.int32)]
        shape = np.zeros(X.shape, np.uint8)
        if thickness:
            cv2.polylines(shape, sixteenths, False, 255, max(round(thickness * WIDTH * OVERSAMPLING), 1), cv2.LINE_8, 4)
        else:
            cv2.fillPoly(shape, sixteenths, 255, cv2.LINE_8, 4)
        cover = shape * np.float32(opacity / 255)
        self._light += cover * (shade - self._light)
        self._opacity += cover * (1 - self._opacity)

    def outline(self, points: Picture, shade: Picture | float, thickness: float, opacity: float = 1.0) -> None:
        self.draw(np.vstack([points, points[:1]]), shade, thickness, opacity)

    def sprite(self) -> Picture:
        light, opacity = (
            cv2.resize(plane, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for plane in (self._light, self._opacity)
        )
        shade = np.where(opacity > 0.01, light / np.maximum(opacity, 0.01), 1)
        return np.asarray(np.clip([128 * shade, 255 * opacity], 0, 255), np.uint8)


def fabric(rng: Random) -> Picture:
    """Plain, pleated, creased or printed cloth."""
    shade = rng.uniform(0, 0.12) * field(rng, 4, 4) + rng.choice([0, 0.04, 0.12]) * field(rng, 45, 5)
    shade += rng.choice([0, 0.03, 0.1]) * field(rng, 14, 14)
    if rng.random() < 0.2:
        size = int(rng.integers(10, 50))
        shade += rng.normal(0, 0.8) * (field(rng, size, size) > rng.uniform(0, 1.3))
    return np.asarray(np.exp(shade), np.float32)


def cloth_mask(rng: Random) -> Picture:
    """A surgical mask, a respirator, a scarf or a veil."""
    canvas, top, half = Canvas(), rng.uniform(-0.2, 0.02), rng.uniform(0.38, 0.54)
    chin, dip = rng.uniform(0.55, 0.8), rng.uniform(0.02, 0.16)
    if rng.random() < 0.3:
        edge = ellipse(0, (top + chin) / 2, half, (chin - top) / 2, rng.uniform(0.6, 1.1))
    else:
        jaw = rng.uniform(0.15, 0.3) if rng.random() < 0.85 else 0.6
        right = np.array([(0.08, top), (0.25, top + 0.7 * dip), (half, top + dip), (half - 0.03, 0.36), (jaw, chin)])
        edge = np.vstack([right, right[::-1] * (-1, 1)]) + rng.normal(0, 0.012, (10, 2))
    strap = rng.choice([0.015, 0.03]), rng.uniform(0, 1)
    for side in (-1, 1):
        canvas.draw([(side * 0.3, top + 0.17), (side * 0.54, -0.15)], 1.0, *strap)
        canvas.draw([(side * 0.3, 0.45), (side * 0.5, 0.2)], 1.0, *strap)
    rounded = 1 - rng.uniform(0, 1) * np.minimum(X**2 + np.maximum(Y - 0.2, 0) ** 2, 0.6)
    canvas.draw(edge, fabric(rng) * rounded * (1 + rng.normal(0, 0.1) * np.tanh(X * 20)))
    if rng.random() < 0.15:  # a valve
        canvas.draw(ellipse(rng.choice([-0.25, 0, 0.25]), 0.28, 0.09, 0.09), log_uniform(rng, 0.2, 1.9))
    return canvas.sprite()


def ventilator_mask(rng: Random) -> Picture:
    """A full-face or nasal mask, or nasal pillows, with headgear and a hose."""
    canvas = Canvas()
    top, bottom, half = (
        (rng.uniform(-0.3, -0.12), rng.uniform(0.35, 0.55), rng.uniform(0.22, 0.36)),
        (rng.uniform(-0.28, -0.1), rng.uniform(0.13, 0.25), rng.uniform(0.16, 0.27)),
        (rng.uniform(0, 0.06), rng.uniform(0.14, 0.2), rng.uniform(0.1, 0.2)),
    )[rng.choice(3, p=(0.5, 0.35, 0.15))]
    strap, band = log_uniform(rng, 0.1, 1.2), rng.uniform(0.03, 0.13)
    brow, temple, nape = rng.uniform(-0.55, -0.34), rng.uniform(-0.3, 0.05), bottom + rng.uniform(-0.2, 0.1)
    support, upper, lower = rng.random(3) < (0.6, 0.5, 0.85)
    for side in (-1, 1):
        if support:
            canvas.draw([(0, brow), (side * 0.3, brow + 0.01), (side * 0.52, brow + 0.05)], strap, band)
        if upper:
            canvas.draw([(side * half * 0.7, max(top, 0) + 0.06), (side * 0.52, temple)], strap, band * 0.8)
        if lower:
            canvas.draw([(side * half, bottom - 0.08), (side * 0.52, nape)], strap, band)
    if support:
        canvas.draw([(0, top), (0, brow)], rng.uniform(0.6, 1.1), rng.uniform(0.04, 0.12))
        canvas.draw(ellipse(0, brow, rng.uniform(0.02, 0.2), 0.05), 1.0, opacity=rng.random())
    shell = ellipse(0, (top + bottom) / 2, half, (bottom - top) / 2, rng.uniform(0.4, 1))
    shell[:, 0] *= 1.1 - rng.uniform(0.4, 0.95) * (bottom - shell[:, 1]) / (bottom - top)
    canvas.draw(shell, np.exp(rng.uniform(0, 0.3) * field(rng, 16, 16)), opacity=min(rng.uniform(0.25, 1.3), 1))
    canvas.outline(shell, log_uniform(rng, 0.4, 1.4), rng.uniform(0.015, 0.06), rng.uniform(0.5, 1))
    elbow, bore = top + rng.uniform(0.5, 0.8) * (bottom - top), rng.uniform(0.05, 0.2)
    along = np.linspace(0, 1, 8)
    hose = np.stack([rng.normal(0, 0.25) * along + rng.normal(0, 0.4) * along**2, elbow + 1.3 * along], axis=1)
    canvas.draw(hose, log_uniform(rng, 0.5, 1.2) * (1 + rng.uniform(0, 0.2) * np.sin(70 * Y)), bore)
    canvas.draw(ellipse(0, elbow, 0.7 * bore, 0.7 * bore), log_uniform(rng, 0.2, 1.4))
    return canvas.sprite()


def glasses(rng: Random) -> Picture:
    canvas, y, half = Canvas(), rng.uniform(-0.23, -0.17), rng.uniform(0.15, 0.21)
    shape, rim, kind = (rng.uniform(0.08, 0.17), rng.uniform(0.4, 1)), rng.uniform(0.012, 0.045), rng.random()
    for side in (-1, 1):
        lens = ellipse(side * 0.23, y, half, *shape)
        if kind < 0.2:
            canvas.draw(lens, rng.uniform(0.2, 1), opacity=rng.uniform(0.5, 1))
        elif kind < 0.6:  # glare
            canvas.draw(ellipse(side * 0.23 + rng.normal(0, 0.04), y, *rng.uniform(0.02, 0.1, 2)), 2, opacity=0.5)
        canvas.outline(lens, 0.5, rim)
        canvas.draw([(side * (0.23 + half), y - 0.03), (side * 0.53, y - 0.04)], 0.5, rim)
    canvas.draw([(half - 0.23, y - 0.03), (0.23 - half, y - 0.03)], 0.5, rim)
    return canvas.sprite()


def hat(rng: Random) -> Picture:
    """A cap or a fringe."""
    canvas, brim = Canvas(), rng.uniform(-0.55, -0.28)
    across = np.linspace(-1, 1, 25) * rng.uniform(0.52, 0.75)
    edge = (
        brim + rng.uniform(0, 1.2) * across**2 + rng.normal(0, 0.15) * across + rng.normal(0, rng.uniform(0, 0.04), 25)
    )
    canvas.draw([*zip(across, edge, strict=True), (0.5, -0.85), (0, -1.05), (-0.5, -0.85)], fabric(rng))
    return canvas.sprite()


def obstacle(rng: Random) -> Picture:
    """A sheet, a cup, a sleeve or a cable."""
    canvas = Canvas()
    if rng.random() < 0.25:
        canvas.draw(rng.uniform(-1, 1, (3, 2)), fabric(rng), log_uniform(rng, 0.03, 0.4))
    else:
        canvas.draw(ellipse(0, 0, rng.uniform(0.2, 1), rng.uniform(0.3, 1), rng.uniform(0.05, 1.2)), fabric(rng))
    return canvas.sprite()


def softened(rng: Random, sprite: Picture) -> Picture:
    """The same prop as a camera sees it: rounded, lit from one side, casting a shadow, and no sharper than a face."""
    shade, opacity = sprite.astype(np.float32)
    opacity = np.clip((blur(opacity / 255, rng.uniform(0.5, 4)) - 0.5) * 4 + 0.5, 0, 1)
    dome, lamp = blur(opacity, rng.uniform(3, 9)), rng.normal((0, 2), 3.5)
    slope_y, slope_x = np.gradient(dome)
    shade *= np.exp(rng.uniform(0, 0.8) * (dome - 0.8) + lamp[0] * slope_x + lamp[1] * slope_y)
    shadow, focus = rng.uniform(0, 0.5) * blur(opacity, 2) * (1 - opacity), rng.uniform(0.4, 1.5)
    light, opacity = blur(shade * opacity, focus), blur(opacity + shadow, focus)
    return np.asarray(np.clip([light / np.maximum(opacity, 0.01), 255 * opacity], 0, 255), np.uint8)
