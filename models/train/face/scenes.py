"""Stages faces and face-free scenes at random, and gives the crops that the tracker would cut from them."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.random import normal, randint, random, uniform

from edge.kernels.source.crops import LOG_Q10, TAPS, normalise
from models.train.face import layers
from models.train.face.corpus import Picture
from models.train.face.layers import f32, jit, log_uniform
from models.train.face.stock import BLUE, LUMA, RED, Stock

MAX_SWUNG_TURN = 0.75  # radians. The average head's relief is too crude to turn a face that is nearly in profile.


class Chances(NamedTuple):
    """How often each condition is met."""

    swing: float = 0.6  # the head is turned in 3-D from its pose in the photo
    talking: float = 0.5
    blink: float = 0.08
    cloth_mask: float = 0.14
    ventilator_mask: float = 0.13
    glasses: float = 0.07
    hat: float = 0.06
    hand_or_thing: float = 0.14
    person_in_front: float = 0.08
    person_behind: float = 0.08
    cut_off: float = 0.06  # by the edge of the frame
    side_light: float = 0.4
    stripes: float = 0.22
    coloured_light: float = 0.15
    dim: float = 0.15
    overexposed: float = 0.05
    motion_blur: float = 0.12
    out_of_focus: float = 0.15


Mix = tuple[Chances, ...]  # each crop draws one of them
CALM = Chances(*(0.0,) * len(Chances._fields))._replace(
    swing=0.6, talking=0.5, blink=0.08, side_light=0.2, out_of_focus=0.1
)
TRAINING_MIX = Chances(), Chances(), CALM


@jit
def seed(value: int) -> None:
    np.random.seed(value)


@jit
def crop_points(side: int, span: float) -> tuple[Picture, Picture]:
    """Each pixel's place in a window's own face widths."""
    cells, pitch = np.arange(side * side), span / side
    return ((cells % side - (side - 1) / 2) * pitch).astype(f32), ((cells // side - (side - 1) / 2) * pitch).astype(f32)


@jit
def paint_person(stock: Stock, layer: Picture, xs: Picture, ys: Picture, pitch: float, centre: complex) -> Picture:
    """Someone else. Returns their opacity."""
    index = stock.hosts[randint(len(stock.hosts))] if random() < 0.7 else randint(len(stock.heads))
    across = cmath.rect(log_uniform(0.8, 1.35), normal(0, 0.15))
    xs, ys = layers.moved(xs, ys, centre, across)
    opacity, gain = layers.head_opacity(stock, index, xs, ys), log_uniform(0.4, 2.5) / stock.skin[index, LUMA]
    layers.paint(layer, xs, ys, stock.heads[index, LUMA], gain, opacity, pitch / abs(across))
    return opacity


@jit
def paint_obstacle(stock: Stock, layer: Picture, xs: Picture, ys: Picture, pitch: float) -> Picture:
    """A hand or a thing, anywhere near the face. Returns its opacity."""
    hand = random() < 0.6
    sprites, albedo = (stock.hands, log_uniform(0.6, 1.7)) if hand else (stock.obstacles, log_uniform(0.1, 4))
    across = cmath.rect(uniform(0.7, 1.5), uniform(-2, 2))
    xs, ys = layers.moved(xs, ys, complex(normal(0, 0.4), normal(0.2, 0.4)), across)
    return layers.paint_sprite(layer, xs, ys, sprites[randint(len(sprites))], albedo, pitch / abs(across))


@jit
def paint_surroundings(stock: Stock, index: int, layer: Picture, xs: Picture, ys: Picture, pitch: float) -> None:
    """A room, and for a tight photo at times another's hair and shoulders."""
    tile, place = stock.tiles[randint(len(stock.tiles))], complex(uniform(30, 160), uniform(30, 160))
    layers.paint_tile(layer, xs, ys, tile, place, complex(log_uniform(4, 50)))
    layer *= log_uniform(0.3, 5)
    if stock.tight[index] and random() < 0.55:
        host = stock.hosts[randint(len(stock.hosts))]
        opacity, gain = layers.head_opacity(stock, host, xs, ys), log_uniform(0.7, 1.3) / stock.skin[host, LUMA]
        layers.paint(layer, xs, ys, stock.heads[host, LUMA], gain, opacity, pitch)


@jit
def paint_face(
    stock: Stock, chances: Chances, index: int, layer: Picture, xs: Picture, ys: Picture, pitch: float, whole: bool
) -> tuple[complex, Picture]:
    """The head itself, or if `whole` all of its photo. Returns its turn and its relief."""
    turn, swing = stock.turns[index], 0j
    if abs(turn) < MAX_SWUNG_TURN and turn != 0 and random() < chances.swing:
        swing = complex(normal(0, 0.17), normal(-0.02, 0.17))
        nose = layers.rotated(layers.direction(turn), math.cos(abs(turn)), swing)
        turn = nose * math.asin(min(abs(nose), 0.999)) / abs(nose)
    nose = layers.direction(turn)
    relief, photo_xs, photo_ys = layers.depths(xs, ys, nose), xs.copy(), ys.copy()
    talking = abs(turn) < MAX_SWUNG_TURN and random() < chances.talking
    jaw = max(uniform(-0.08, 0.13), 0.0) if talking else 0.0
    if talking:
        layers.grimace(photo_xs, photo_ys, nose, jaw)
    layers.unturn(photo_xs, photo_ys, relief, swing)
    plane = (RED, BLUE)[randint(2)] if random() < chances.coloured_light else LUMA
    opacity = np.ones_like(xs) if whole else layers.head_opacity(stock, index, photo_xs, photo_ys)
    layers.paint(layer, photo_xs, photo_ys, stock.heads[index, plane], 1 / stock.skin[index, plane], opacity, pitch)
    if jaw > 0.015:
        layers.open_mouth(layer, xs, ys, nose, jaw)
    if abs(turn) < MAX_SWUNG_TURN and random() < chances.blink:
        layers.close_eyes(layer, xs, ys, nose)
    return turn, relief


@jit
def mask_albedo() -> float:
    """Against the skin's. Most masks are pale, and on dark skin a white one is many times as bright."""
    return log_uniform(1, 3) if random() < 0.55 else log_uniform(0.1, 7)


@jit
def wear(
    sprites: Picture,
    albedo: float,
    layer: Picture,
    xs: Picture,
    ys: Picture,
    relief: Picture,
    nose: complex,
    pitch: float,
) -> None:
    """A prop that follows the head's relief. It sits a little askew, so that it does not give the pose away."""
    lift = relief + f32(uniform(0, 0.15))
    worn_xs, worn_ys = xs - lift * f32(nose.real), ys - lift * f32(nose.imag)
    askew = complex(normal(0, 0.02), normal(0, 0.025)), cmath.rect(uniform(0.92, 1.1), normal(0, 0.04))
    worn_xs, worn_ys = layers.moved(worn_xs, worn_ys, *askew)
    layers.paint_sprite(layer, worn_xs, worn_ys, sprites[randint(len(sprites))], albedo, pitch)


@jit
def photograph(
    stock: Stock,
    chances: Chances,
    layer: Picture,
    xs: Picture,
    ys: Picture,
    relief: Picture,
    pitch: float,
    crop: Picture,
) -> None:
    """Light the layer, pass it through a camera, and finish it as `cut_crops` does."""
    side = len(crop)
    layers.light_unevenly(layer, xs, ys, random() ** 2)
    if random() < chances.stripes:
        layers.cast_stripes(layer, xs, ys, relief)
    if random() < chances.motion_blur:
        layers.smear(layer, side, cmath.rect(log_uniform(0.06, 0.32) / pitch, uniform(0, math.pi)))
    if random() < chances.out_of_focus:
        for _ in range(1 + int(uniform(0, 0.11) / pitch)):
            layers.soften(layer, side, uniform(0.1, 0.3))
    else:
        layers.soften(layer, side, uniform(-0.2, 0.05))
    level = log_uniform(6, 40) if random() < chances.dim else uniform(40, 190)
    if random() < chances.overexposed:
        level = uniform(190, 300)
    layers.expose(layer, level, min(log_uniform(0.2, 3), level / 18), stock.noise)
    normalise(LOG_Q10[(layer * TAPS * TAPS).astype(np.int32)], side, crop.reshape(-1))


@jit
def stage_face(
    stock: Stock,
    chances: Chances,
    index: int,
    mirror: bool,
    centre: complex,
    across: complex,
    span: float,
    crop: Picture,
) -> tuple[complex, float]:
    """Fill `crop` with a face whose box is given in the window's face widths.

    Returns the upright face's turn, and the share of it that is hidden. The eyes count for most, as in a masked face.
    """
    side = len(crop)
    pitch = span / side / abs(across)
    xs, ys = crop_points(side, span)
    xs, ys = layers.moved(xs, ys, centre, across)
    if mirror:
        xs = -xs
    seen, weights = np.ones_like(xs), np.empty_like(xs)
    for i in range(len(xs)):
        weights[i] = layers.bump(xs[i], ys[i], 0.7, 0.85) + 2 * layers.bump(xs[i], ys[i] - layers.EYE_Y, 0.65, 0.25)
    if random() < chances.cut_off:  # the crop kernel repeats the frame's edge
        outwards, edge = cmath.rect(1.0, randint(4) * math.pi / 2 + normal(0, 0.1)), uniform(-0.35, 0.6)
        beyond = np.maximum(xs * f32(outwards.real) + ys * f32(outwards.imag) - f32(edge), f32(0))
        xs, ys, seen = xs - beyond * f32(outwards.real), ys - beyond * f32(outwards.imag), (beyond == 0).astype(f32)

    layer, whole, aside = np.zeros_like(xs), random() < 0.3, (-1, 1)[randint(2)]
    nearest = 0.5 * span - 0.15  # another face must lie beyond the network's reach
    if not whole:
        paint_surroundings(stock, index, layer, xs, ys, pitch)
        if random() < chances.person_behind:
            paint_person(stock, layer, xs, ys, pitch, complex(aside * uniform(0.7, 1.3), normal(0, 0.25)))
    turn, relief = paint_face(stock, chances, index, layer, xs, ys, pitch, whole)
    nose, mask = layers.direction(turn), random()
    if random() < chances.hat:
        wear(stock.hats, log_uniform(0.08, 2), layer, xs, ys, relief, nose, pitch)
    if random() < chances.glasses:
        wear(stock.glasses, log_uniform(0.15, 1.5), layer, xs, ys, np.minimum(relief, f32(0.2)), nose, pitch)
    if mask < chances.cloth_mask + chances.ventilator_mask:
        masks = stock.cloth_masks if mask < chances.cloth_mask else stock.ventilator_masks
        wear(masks, mask_albedo(), layer, xs, ys, relief, nose, pitch)
    if random() < chances.side_light:
        layers.shade(layer, relief, side, pitch, uniform(0.2, 1.3))
    if random() < chances.hand_or_thing:
        for _ in range(1 + (random() < 0.3)):
            seen *= 1 - paint_obstacle(stock, layer, xs, ys, pitch)
    if random() < chances.person_in_front:
        place = complex(aside * (abs(centre) + uniform(nearest, 1.2)), normal(0, 0.2))
        seen *= 1 - paint_person(stock, layer, xs, ys, pitch, place)
    photograph(stock, chances, layer, xs, ys, relief, pitch, crop)
    hidden = 1 - np.sum(weights * seen) / (np.sum(weights) + 1e-6)
    return -turn.conjugate() if mirror else turn, hidden


@jit
def stage_faces(
    stock: Stock, mix: Mix, indices: Picture, mirrors: Picture, boxes: Picture, span: float, crops: Picture
) -> tuple[Picture, Picture]:
    """`stage_face` for each of the crops."""
    turns, hidden = np.empty(len(crops), np.complex128), np.empty(len(crops))
    for i in range(len(crops)):
        (centre, across), chances = boxes[i], mix[randint(len(mix))]
        turns[i], hidden[i] = stage_face(stock, chances, indices[i], mirrors[i], centre, across, span, crops[i, 0])
    return turns, hidden


@jit
def stage_empties(stock: Stock, mix: Mix, tiles: Picture, boxes: Picture, span: float, crops: Picture) -> None:
    """Fill the crops from windows on face-free pictures, at times with a hand, a thing or an empty mask in them."""
    side = crops.shape[-1]
    pitch, (xs, ys) = span / side, crop_points(side, span)
    layer, flat = np.empty_like(xs), np.zeros_like(xs)
    for i in range(len(crops)):
        chances = mix[randint(len(mix))]
        layers.paint_tile(layer, xs, ys, stock.tiles[tiles[i]], boxes[i, 0], boxes[i, 1])
        if random() < chances.hand_or_thing:
            paint_obstacle(stock, layer, xs, ys, pitch)
        if random() < chances.cloth_mask / 2:
            masks = stock.cloth_masks if randint(2) else stock.ventilator_masks
            wear(masks, mask_albedo(), layer, xs, ys, flat, 0j, pitch)
        photograph(stock, chances, layer, xs, ys, flat, pitch, crops[i, 0])
