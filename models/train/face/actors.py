"""People for the validation clips: portraits that turn and talk, and real turns joined by optical flow."""

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from models.train.face import layers, props
from models.train.face.corpus import Photo, Picture, Random, similarity
from models.train.face.props import blur

WIDTH = 120  # pixels across the face on an actor's card
CARD = 400, 620
CENTRE = 200 + 170j
_HEAD = np.s_[50:290, 100:300]
_YS, _XS = ((np.mgrid[_HEAD] - np.array([CENTRE.imag, CENTRE.real])[:, None, None]) / WIDTH).astype(np.float32)
_FADE = np.clip(5 * (1 - np.hypot(_XS / 0.83, _YS)), 0, 1)  # so that the warped head joins the body
RIM_DEPTH = -0.22  # of `layers.depths`: the head turns about its rim
FLOW_STEPS = 6  # frames from one still to the next


def paste(picture: Picture, card: Picture, origin: complex, centre: complex, gain: complex) -> Picture:
    """Draw an RGBA card with its `origin` at `centre`, scaled and rolled by `gain`. Returns its opacity there."""
    placed = cv2.warpAffine(card, similarity(origin, centre, gain), picture.shape[1::-1])
    alpha = cv2.extractChannel(placed, 3)
    opacity: Picture = alpha / np.float32(255)
    left, top, width, height = cv2.boundingRect(alpha)
    if width:  # only this part is blended, for speed
        part = np.s_[top : top + height, left : left + width]
        colours = cv2.cvtColor(placed[part], cv2.COLOR_RGBA2RGB)
        picture[part] = cv2.blendLinear(colours, picture[part], opacity[part], 1 - opacity[part])
    return opacity


def paste_sprite(picture: Picture, sprite: Picture, colour: Picture, centre: complex, across: complex) -> Picture:
    card = np.dstack([np.minimum(sprite[0, ..., None] / 128 * colour, 255), sprite[1]]).astype(np.uint8)
    return paste(picture, card, props.MIDDLE * (1 + 1j), centre, across / props.WIDTH)


class Sitter:
    """A portrait, cut out."""

    def __init__(self, photo: Photo, exposure: float, shirt: Picture) -> None:
        colour = photo.read().astype(np.float32)
        white = (colour.min(axis=2) > 150) & (np.ptp(colour, axis=2) < 25)
        white[: int(photo.centre.imag + 0.6 * abs(photo.across))] = False
        colour *= 1 + blur(white.astype(np.float32), 1)[..., None] * (shirt - 1)
        opacity = blur(cv2.erode(photo.mask("person"), np.ones((5, 5), np.uint8)), 1)
        rgba = np.pad(np.dstack([colour * exposure, opacity]).astype(np.uint8), ((0, 900), (0, 0), (0, 0)), "edge")
        self._card = cv2.warpAffine(rgba, photo.placing(CENTRE, WIDTH), CARD)
        self.skin = np.median(self._card[150:190, 170:230, :3], axis=(0, 1))

    def draw(self, picture: Picture, pivot: complex, across: complex, turn: complex, jaw: float) -> Picture:
        """Returns the opacity. The face's centre is then `centre(pivot, across, turn)`."""
        card, nose = self._card.copy(), layers.direction(turn)
        if turn or jaw:
            xs, ys = layers.moved(_XS.ravel(), _YS.ravel(), -RIM_DEPTH * nose, 1 + 0j)
            relief = layers.depths(xs, ys, nose)
            mouth = layers.MOUTH_Y * 1j + layers.MOUTH_DEPTH * nose
            gap = np.clip(
                3 - 3 * np.hypot((xs - mouth.real) / 0.17, (ys - mouth.imag - jaw / 2) / (jaw / 2 + 1e-4)), 0, 1
            )
            ys -= np.clip(ys - mouth.imag, 0, jaw) * np.clip(1 - ((xs - mouth.real) / 0.55) ** 2, 0, 1)
            layers.unturn(xs, ys, relief, turn)
            columns = CENTRE.real + WIDTH * (_XS + _FADE * (xs.reshape(_XS.shape) - _XS))
            rows = CENTRE.imag + WIDTH * (_YS + _FADE * (ys.reshape(_YS.shape) - _YS))
            head = cv2.remap(self._card, columns, rows, cv2.INTER_LINEAR)
            head[..., :3] = head[..., :3] * (1 - 0.7 * gap.reshape(*_XS.shape, 1))
            card[_HEAD] = head
        return paste(picture, card, CENTRE, pivot, across / WIDTH)

    @staticmethod
    def centre(pivot: complex, across: complex, turn: complex) -> complex:
        return pivot - RIM_DEPTH * layers.direction(turn) * across


def real_turn(rng: Random, stills: list[Photo]) -> Iterator[tuple[Picture, complex, float, complex]]:
    """Frames that pass through the stills and rest on each, with the face's centre, width and turn."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    for first, second in pairwise(stills):
        pictures = first.read(), second.read()
        greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures]
        motions = flow.calc(greys[0], greys[1], None), flow.calc(greys[1], greys[0], None)
        points = np.indices(greys[0].shape, np.float32)[::-1].transpose(1, 2, 0)
        for share in (0.0,) * int(rng.integers(1, 6)) + tuple(step / FLOW_STEPS for step in range(1, FLOW_STEPS)):
            a, b = (
                cv2.remap(picture, points - part * motion, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                for picture, motion, part in zip(pictures, motions, (share, 1 - share), strict=True)
            )
            centre = first.centre + share * (second.centre - first.centre)
            turn = first.turn if share == 0 and first.turn_trust == 1 else cmath.rect(math.nan, 0)
            yield cv2.addWeighted(a, 1 - share, b, share, 0), centre, abs(first.across), turn
