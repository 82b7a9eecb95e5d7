"""Paints one small crop, layer by layer. Training needs tens of millions, so this is compiled by Numba as it runs.

A layer is a flat array of linear light in which the face's skin is about 1. `xs` and `ys` say where each of its pixels
lies, in face widths from the centre of the upright face.
"""

import cmath
import math
from typing import cast

import numba
import numpy as np
from numpy.random import normal, randint, random, uniform

from edge.kernels.source.language import Function
from models.train.face.corpus import NOSE_Y, Picture
from models.train.face.props import MIDDLE, WIDTH
from models.train.face.stock import OPACITY, Stock

# In face widths from the face's centre, as regressed from the labels. A depth is towards the camera.
EYE_X = 0.22
EYE_Y = -0.225
EYE_DEPTH = 0.18
MOUTH_Y = 0.27
MOUTH_DEPTH = 0.33
f32 = np.float32


def jit(function: Function) -> Function:
    return cast(Function, numba.njit(fastmath=True, error_model="numpy")(function))


@jit
def log_uniform(low: float, high: float) -> float:
    return float(low * (high / low) ** random())


@jit
def ramp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@jit
def bump(x: float, y: float, across: float, down: float) -> float:
    """1 at the origin, and 0 outside an ellipse."""
    return max(1 - x * x * (1 / across**2) - y * y * (1 / down**2), 0.0) ** 2


@jit
def bilinear(plane: Picture, x: float, y: float) -> float:
    last = len(plane) - 1.001
    x, y = min(max(x, 0.0), last), min(max(y, 0.0), last)
    column, row = numba.uint32(x), numba.uint32(y)
    x, y = x - column, y - row
    upper = plane[row, column] * (1 - x) + plane[row, column + 1] * x
    lower = plane[row + 1, column] * (1 - x) + plane[row + 1, column + 1] * x
    return float(upper + (lower - upper) * y)


@jit
def area(plane: Picture, x: float, y: float, step: float) -> float:
    """About the mean of a square `step` pixels wide."""
    if step < 2:
        return bilinear(plane, x, y)
    a, b = step / 3, step / 8
    one_diagonal = bilinear(plane, x + a, y + b) + bilinear(plane, x - a, y - b)
    return (one_diagonal + bilinear(plane, x - b, y + a) + bilinear(plane, x + b, y - a)) / 4


@jit
def direction(turn: complex) -> complex:
    """The nose's unit vector, without its part towards the camera."""
    return turn * math.sin(abs(turn) + 1e-9) / (abs(turn) + 1e-9)


@jit
def rotated(point: complex, depth: float, swing: complex) -> complex:
    """Where a point is seen after the head has turned by `swing`."""
    angle = abs(swing) + 1e-9
    axis = swing / angle
    return point + axis * (depth * math.sin(angle) + (point * axis.conjugate()).real * (math.cos(angle) - 1))


@jit
def depths(xs: Picture, ys: Picture, nose: complex) -> Picture:
    """The relief of an average head that faces this way, in face widths towards the camera."""
    relief, height = np.empty_like(xs), 0.2 * math.sqrt(1.001 - abs(nose) ** 2)
    for i in range(len(xs)):
        x, y = xs[i] - 0.12 * nose.real, ys[i] - 0.05 - 0.12 * nose.imag
        skull = 0.53 * max(1 - x * x * (1 / 0.36) - y * y * (1 / 0.75), 0.0) - 0.22
        relief[i] = skull + height * bump(xs[i] - 0.47 * nose.real, ys[i] - NOSE_Y - 0.44 * nose.imag, 0.2, 0.24)
    return relief


@jit
def unturn(xs: Picture, ys: Picture, relief: Picture, swing: complex) -> None:
    """Move each point to where it was before the head turned by `swing`."""
    right, down, out = rotated(1 + 0j, 0.0, -swing), rotated(1j, 0.0, -swing), rotated(0j, 1.0, -swing)
    for i in range(len(xs)):
        point = right * xs[i] + down * ys[i] + out * relief[i]
        xs[i], ys[i] = point.real, point.imag


@jit
def grimace(xs: Picture, ys: Picture, nose: complex, jaw: float) -> None:
    """Drop the jaw, and at random smile, raise the brows and glance aside."""
    mouth, eyes = MOUTH_Y * 1j + MOUTH_DEPTH * nose, EYE_Y * 1j + EYE_DEPTH * nose
    smile, brows, glance = normal(0, 0.16), normal(0.005, 0.018), normal(0, 0.015)
    for i in range(len(xs)):
        x, y, eye_x, eye_y = xs[i] - mouth.real, ys[i] - mouth.imag, xs[i] - eyes.real, ys[i] - eyes.imag
        lips = smile * bump(x, y, 0.42, 0.26)
        xs[i] += glance * bump(abs(eye_x) - EYE_X, eye_y, 0.12, 0.07) - lips * x
        ys[i] += 3 * lips * x * x + brows * bump(eye_x, eye_y + 0.17, 0.8, 0.2)
        ys[i] -= min(max(y, 0.0), jaw) * bump(x, y - 0.15, 0.7, 0.8)


@jit
def open_mouth(layer: Picture, xs: Picture, ys: Picture, nose: complex, jaw: float) -> None:
    mouth, half = (MOUTH_Y + jaw / 2) * 1j + MOUTH_DEPTH * nose, uniform(0.1, 0.22)
    shade, teeth = uniform(0.15, 0.6), uniform(0.2, 1.6)
    for i in range(len(xs)):
        y = ys[i] - mouth.imag
        layer[i] += ramp(2 * bump(xs[i] - mouth.real, y, half, 0.7 * jaw)) * ((teeth if y < 0 else shade) - layer[i])


@jit
def close_eyes(layer: Picture, xs: Picture, ys: Picture, nose: complex) -> None:
    eyes, lid, lashes = EYE_Y * 1j + EYE_DEPTH * nose, uniform(0.6, 0.95), uniform(0.1, 0.5)
    for i in range(len(xs)):
        x, y = abs(xs[i] - eyes.real) - EYE_X, ys[i] - eyes.imag
        layer[i] += ramp(2 * bump(x, y, 0.14, 0.07)) * (lid - layer[i])
        layer[i] *= 1 - lashes * bump(x, y - 0.025, 0.13, 0.04)


@jit
def paint_tile(layer: Picture, xs: Picture, ys: Picture, tile: Picture, centre: complex, across: complex) -> None:
    """Fill the layer with a face-free picture. `centre` and `across` are a face's box in its pixels."""
    step, gain = abs(across) * math.hypot(xs[1] - xs[0], ys[1] - ys[0]), 1 / 128
    for i in range(len(xs)):
        point = centre + across * complex(xs[i], ys[i])
        layer[i] = gain * area(tile, point.real, point.imag, step)


@jit
def head_opacity(stock: Stock, index: int, xs: Picture, ys: Picture) -> Picture:
    """A random outline for a tight photo, and otherwise its own."""
    opacity, outline, tight = np.empty_like(xs), stock.heads[index, OPACITY], stock.tight[index]
    across, down, sharpness = uniform(0.52, 0.78) ** -2, uniform(0.66, 0.95) ** -2, log_uniform(2.5, 12)
    clipped = not tight or random() < 0.5
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        share = ramp(sharpness * (1 - x * x * across - y * y * down) + 0.5) if tight else 1.0
        if share and clipped:
            share *= bilinear(outline, MIDDLE + WIDTH * x, MIDDLE + WIDTH * y) / 255
        opacity[i] = share
    return opacity


@jit
def paint(
    layer: Picture, xs: Picture, ys: Picture, plane: Picture, gain: float, opacity: Picture, pitch: float
) -> None:
    """Lay a plane of a head or a sprite over the layer. `pitch` is the distance between pixels, in face widths."""
    for i in range(len(xs)):
        if opacity[i] > 0.004:
            value = gain * area(plane, MIDDLE + WIDTH * xs[i], MIDDLE + WIDTH * ys[i], WIDTH * pitch)
            layer[i] += opacity[i] * (value - layer[i])


@jit
def paint_sprite(layer: Picture, xs: Picture, ys: Picture, sprite: Picture, albedo: float, pitch: float) -> Picture:
    """Returns its opacity."""
    opacity, outline = np.empty_like(xs), sprite[1]
    for i in range(len(xs)):
        opacity[i] = area(outline, MIDDLE + WIDTH * xs[i], MIDDLE + WIDTH * ys[i], WIDTH * pitch) / 255
    paint(layer, xs, ys, sprite[0], albedo / 128, opacity, pitch)
    return opacity


@jit
def moved(xs: Picture, ys: Picture, centre: complex, across: complex) -> tuple[Picture, Picture]:
    """The same pixels, as seen from another box."""
    x, y, gain = xs - f32(centre.real), ys - f32(centre.imag), 1 / across
    return x * f32(gain.real) - y * f32(gain.imag), x * f32(gain.imag) + y * f32(gain.real)


@jit
def shade(layer: Picture, relief: Picture, side: int, pitch: float, strength: float) -> None:
    """A lamp to one side, above or below."""
    lamp = strength / (2 * pitch) * complex(normal(0, 0.5), normal(0, 0.35))
    for i in range(side, len(layer) - side):
        facing = lamp.real * (relief[i - 1] - relief[i + 1]) + lamp.imag * (relief[i - side] - relief[i + side])
        layer[i] *= 1 + 0.85 * facing / (1 + abs(facing))


@jit
def wave(phase: float) -> float:
    """A triangle wave between -1 and 1, with a period of 1."""
    return 4 * abs(phase - math.floor(phase) - 0.5) - 1


@jit
def cast_stripes(layer: Picture, xs: Picture, ys: Picture, relief: Picture) -> None:
    """Sun through a blind, a shadow's edge, or the bands of a flickering lamp."""
    bands = random() < 0.3
    across = cmath.rect(1 / log_uniform(0.3, 2.5), normal(math.pi / 2, 0.15) if bands else uniform(0, math.pi))
    sharpness, bend = (0.6, 0.0) if bands else (log_uniform(1, 12), normal(0, 0.4) * abs(across) * randint(2))
    start, duty, darkness = random(), normal(0, 0.2), uniform(0.2, 0.8)
    for i in range(len(xs)):
        level = wave(start + across.real * xs[i] + across.imag * ys[i] + bend * relief[i])
        layer[i] *= 1 + darkness * (0.4 - ramp(sharpness * (level + duty) + 0.5))


@jit
def light_unevenly(layer: Picture, xs: Picture, ys: Picture, strength: float) -> None:
    a, b, c, d, e = normal(0, 0.7), normal(0, 0.5), normal(0, 0.5), normal(0, 0.4), normal(0, 0.5)
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        level = strength * (x * (a + c * x + e * y) + y * (b + d * y))
        layer[i] *= 1 + 0.9 * level / (1 + abs(level))


@jit
def smear(layer: Picture, side: int, length: complex) -> None:
    """Motion blur, `length` pixels long."""
    sharp, taps = layer.reshape(side, side).copy(), int(abs(length) / 1.5) + 2
    layer[:] = 0
    for tap in range(taps):
        shift = length * ((tap + 0.5) / taps - 0.5)
        for row in range(side):
            for column in range(side):
                layer[row * side + column] += bilinear(sharp, column + shift.real, row + shift.imag) / taps


@jit
def soften(layer: Picture, side: int, share: float) -> None:
    """Mix each pixel with its neighbours. A negative share sharpens."""
    for step in (1, side):
        sharp = layer.copy()
        for i in range(step, len(layer) - step):
            layer[i] += share * (sharp[i - step] + sharp[i + step] - 2 * sharp[i])


@jit
def expose(layer: Picture, level: float, grain: float, noise: Picture) -> None:
    """Turn light into a camera's levels: a tone curve, glare or crushed blacks, noise and clipping."""
    curve, glare, start = uniform(-0.25, 0.6), normal(0.02, 0.08), randint(len(noise) - len(layer))
    for i in range(len(layer)):
        value = max(layer[i], 0.0)
        value *= (1 + curve) / (1 + curve * min(value, 2.5))
        layer[i] = min(max(level * (value + glare) + grain * noise[start + i], 0.0), 255.0)
