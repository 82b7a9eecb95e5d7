"""Pastes hands into finished views. It costs a twentieth of a new view, so every use of a view can have new hands."""

import cmath
import math

import cv2
import numpy as np

from edge.frame import Pixels
from models.train.labelling import OTHER, SKIN
from models.train.photos import Photo, Photos
from models.train.views import Views

DECOY_SHARE = 0.2  # of what is pasted: a skin-coloured piece of a room, so that being pasted is no sign of skin
LIMB_SHARE = 0.3  # where views are not strict: an arm, leg or face from a scene
FOREARM_SHARE = 0.35  # of the hands before a plain wall
MIN_SIZE = 15  # pixels along a hand
MAX_SIZE = 62

_LEVELS = np.arange(256, dtype=np.float32)[:, None] + 2


class Paster:
    """A seeded source of real hands in anyone's colour."""

    def __init__(self, photos: Photos, views: Views, seed: int) -> None:
        self._views, self._rooms, self._random = views, photos.skinless, np.random.default_rng(seed)
        self._scenes = photos.scenes
        self._hands = [(photo, *_extent(photo)) for photo in photos.plain_hands + 2 * photos.boxed_hands]

    def paste(self, rgb: Pixels, labels: Pixels) -> None:
        """Add one hand or decoy to a square view, in place."""
        if not self._hands:
            return
        random, side = self._random, len(labels)
        size = MIN_SIZE * (min(MAX_SIZE, 0.8 * side) / MIN_SIZE) ** (random.random() ** 0.8)
        strict = self._views.strict
        decoy = strict and bool(self._rooms) and random.random() < DECOY_SHARE
        if strict:
            layer = self._decoy(size) if decoy else self._hand(size)
        else:
            layer = self._limb(size) if self._scenes and random.random() < LIMB_SHARE else self._hand(size)
            layer = self._reshaded(layer)
        x, y = (random.integers(side, size=2) - len(layer) // 2).tolist()
        part = np.s_[max(y, 0) : y + len(layer), max(x, 0) : x + len(layer)]
        own = cv2.compare(cv2.extractChannel(layer, 3), 127, cv2.CMP_GT)
        colours = cv2.LUT(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), self._tones(cv2.mean(layer, own), cv2.mean(rgb)))
        shown = np.s_[max(-y, 0) : side - y, max(-x, 0) : side - x]
        opacity = layer[shown][..., 3] * np.float32(1 / 255)
        rgb[part] = cv2.blendLinear(colours[shown], rgb[part], opacity, 1 - opacity)
        labels[part][own[shown] > 0] = OTHER if decoy else SKIN

    def _hand(self, size: float) -> Pixels:
        random = self._random
        photo, centre, length = self._hands[random.integers(len(self._hands))]
        level = min(max(int(math.log2(length / size) + random.uniform(-0.6, 0.6)), 0), len(photo.colours) - 1)
        turn = random.uniform(-math.pi, math.pi) if random.random() < 0.6 else random.normal(0, 0.4)
        down = cmath.rect(length / size, turn) * 1j
        right = down * -1j * random.uniform(0.85, 1.2) * (1 if random.random() < 0.5 else -1)
        side = round(size * random.uniform(1.3, 2))
        corner = centre - (right + down) * side / 2
        matrix = np.array([[right.real, down.real, corner.real], [right.imag, down.imag, corner.imag]]) / 2**level
        forearm = photo.kind == "plain_hands" and random.random() < FOREARM_SHARE
        border = cv2.BORDER_REPLICATE if forearm else cv2.BORDER_CONSTANT
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return np.asarray(cv2.warpAffine(photo.colours[level], matrix, (side, side), flags=flags, borderMode=border))

    def _limb(self, size: float) -> Pixels:
        """Whatever skin a scene has round one spot, any way up."""
        random, side = self._random, round(1.3 * size)
        photo = self._scenes[random.integers(len(self._scenes))]
        x, y = photo.spots[random.integers(len(photo.spots))].tolist()
        matrix = cv2.getRotationMatrix2D((x, y), random.uniform(0, 360), side / random.uniform(60, 170))
        matrix[:, 2] += side / 2 - np.array([x, y])
        layer, labels = (cv2.warpAffine(each, matrix, (side, side)) for each in (photo.colours[0], photo.labels))
        layer[..., 3] = cv2.GaussianBlur(255 * labels, (3, 3), 0.5)
        return np.asarray(layer)

    def _reshaded(self, layer: Pixels) -> Pixels:
        """Smoother and in another light, since each of the few sets of hands has a light to be known by."""
        random, side = self._random, len(layer)
        colours = layer[..., :3].astype(np.float32)
        weights = (layer[..., 3] * np.float32(1 / 255)) ** 2 + np.float32(1e-4)
        sigma = random.uniform(0.6, 2.5)
        smooth = cv2.GaussianBlur(colours * weights[..., None], (0, 0), sigma)
        smooth /= cv2.GaussianBlur(weights, (0, 0), sigma)[..., None]
        colours += min(random.uniform(0, 1.2), 0.9) * (smooth - colours)
        light = random.normal(0, 0.17, (3, 3, 1)) + random.normal(0, 0.025, (3, 3, 3))
        layer[..., :3] = np.minimum(colours * cv2.resize(np.exp(light).astype(np.float32), (side, side)), 255)
        return layer

    def _decoy(self, size: float) -> Pixels:
        random, side = self._random, round(size * 1.2)
        room = self._rooms[random.integers(len(self._rooms))].colours[random.integers(2)]
        top, left = (random.integers(max(length - side, 1)) for length in room.shape[:2])
        layer = cv2.resize(room[top : top + side, left : left + side], (side, side))
        outline = np.zeros((side, side), np.uint8)
        if random.random() < 0.5:
            ellipse = (side / 2, side / 2), (size, size * random.uniform(0.3, 1)), 180 * random.random()
            cv2.ellipse(outline, ellipse, 255, -1)
        else:
            cv2.fillConvexPoly(outline, cv2.convexHull(random.integers(side, size=(6, 2), dtype=np.int32)), 255)
        layer[..., 3] = cv2.GaussianBlur(outline, (3, 3), 0.5)
        return np.asarray(layer)

    def _tones(self, own: tuple[float, ...], view: tuple[float, ...]) -> Pixels:
        """A table that takes this mean colour to someone's skin, partly in the view's light."""
        random, mean, light = self._random, np.array(own[:3]) + 2, np.array(view[:3]) + 8
        colour = 255 * self._views.skin_colour() if random.random() < 0.7 else mean * random.uniform(0.3, 1.15)
        colour = colour * (light / light.mean()) ** random.uniform(0, 0.4) * min(light.mean() / 90, 1.1) ** 0.6
        table = (_LEVELS / mean) ** random.uniform(0.4, 1.2) * colour
        return np.asarray(np.minimum(table, 255), np.uint8)[:, None]


def _extent(photo: Photo) -> tuple[complex, float]:
    """The centre and length of a hand, in pixels."""
    return complex(*photo.spots.mean(axis=0)), float(np.ptp(photo.spots, axis=0).max()) + 1
