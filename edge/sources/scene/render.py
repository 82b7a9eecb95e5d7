"""A room with people in it, drawn at run time for the demo and for tests.

    scene = Scene()
    frame = scene.frame(Person(320, 220, tone=0.1, turn=20), Hand(450, 300), light=0.5)

The same calls give the same frames. Positions are pixels, and later figures stand in front of earlier ones.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image

from edge.frame import Frame, Pixels
from edge.sources.scene import painting
from edge.sources.scene.painting import Box, Colour

WHITE: Colour = (1.0, 1.0, 1.0)
_RGB_TO_YUV = np.array([(0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)])
_NOISE_OFFSETS = 4099
_MESH_LINES = 17  # each way across a head: enough to give the nose a depth of its own


class Person(NamedTuple):
    """A head on a neck and shoulders."""

    x: float  # the middle of the face, just above the tip of the nose
    y: float
    width: float = 150  # of the face, without the ears
    tone: float = 0.5  # 0 is very dark skin, 1 very light
    tilt: float = 0  # degrees clockwise
    turn: float = 0  # degrees towards the picture's right, up to about 40
    nod: float = 0  # degrees downwards, up to about 30
    mouth: float = 0  # 0 is shut, 1 wide open
    shirt: Colour = (44, 98, 132)


class Hand(NamedTuple):
    """An open hand on a bare forearm."""

    x: float  # the palm
    y: float
    width: float = 150  # of its owner's face; about 1.5 times a face's width hides that face
    tone: float = 0.5


class Scene:
    """Draws frames of one even size, with sensor noise of the standard deviation `noise`."""

    def __init__(self, width: int = 640, height: int = 480, *, noise: float = 1.5, seed: int = 0) -> None:
        self.width, self.height = width, height
        self._random = np.random.default_rng(seed)
        grain = self._random.standard_normal(width * height * 3 // 2 + _NOISE_OFFSETS, np.float32)
        self._noise = np.rint(grain * noise).astype(np.int16)

    def frame(self, *figures: Person | Hand, light: float = 1.0, colour: Colour = WHITE) -> Frame:
        """The scene in full-range YUV420. `light` scales every pixel, and `colour` red, green and blue."""
        luma, *chroma = self._compose(figures, _lamp(light, colour, yuv=True)).split()
        planes = b"".join([luma.tobytes(), *(plane.reduce(2).tobytes() for plane in chroma)])
        array = self._add_noise(np.frombuffer(planes, np.uint8)).reshape(-1, self.width)
        return Frame.from_yuv420(array, self.width, self.height)

    def rgb(self, *figures: Person | Hand, light: float = 1.0, colour: Colour = WHITE) -> Pixels:
        """The scene as an H×W×3 array."""
        bands = self._compose(figures, _lamp(light, colour, yuv=False)).split()
        return np.dstack([self._add_noise(np.asarray(band)) for band in bands])

    def _compose(self, figures: tuple[Person | Hand, ...], lamp: tuple[float, ...]) -> Image.Image:
        picture = _room(self.width, self.height, lamp).copy()
        for figure in figures:
            if isinstance(figure, Hand):
                _place(picture, _hand(figure.tone, round(figure.width), lamp), figure, painting.HAND)
                continue
            _place(picture, _body(figure.tone, figure.shirt, round(figure.width), lamp), figure, painting.BODY)
            left, top = math.floor(figure.x), math.floor(figure.y)
            head, (right, down) = _posed_head(figure._replace(x=figure.x - left, y=figure.y - top), lamp)
            picture.paste(head, (left + right, top + down), head)
        return picture

    def _add_noise(self, pixels: Pixels) -> Pixels:
        start = self._random.integers(_NOISE_OFFSETS)
        noisy = self._noise[start : start + pixels.size].reshape(pixels.shape) + pixels
        result: Pixels = noisy.clip(0, 255, out=noisy).astype(np.uint8)
        return result


def _lamp(light: float, colour: Colour, yuv: bool) -> tuple[float, ...]:
    """The gains of red, green and blue, and whether the result is wanted in YUV. Lit parts are cached by it."""
    return (*(light * gain for gain in colour), yuv)


def _lit(picture: Image.Image, lamp: tuple[float, ...]) -> Image.Image:
    """A part under the lamp, in the frame's own colour space, so that drawing a frame converts nothing."""
    *gains, yuv = lamp
    straight = picture.convert("RGBA")
    table = np.minimum(np.outer(gains, np.arange(256)) + 0.5, 255).astype(int).ravel().tolist()
    colours = straight.convert("RGB").point(table)
    if yuv:
        colours = colours.convert("RGB", tuple(np.column_stack([_RGB_TO_YUV, (0, 128, 128)]).ravel()))
    return Image.merge("RGBA", [*colours.split(), straight.getchannel("A")])


def _place(picture: Image.Image, part: Image.Image, figure: Person | Hand, box: Box) -> None:
    picture.paste(part, (round(figure.x + box[0] * figure.width), round(figure.y + box[1] * figure.width)), part)


_painted_room = lru_cache(maxsize=2)(painting.room)
_painted_head = lru_cache(maxsize=8)(painting.head)
_painted_body = lru_cache(maxsize=4)(painting.body)
_painted_hand = lru_cache(maxsize=2)(painting.hand)
_SOFT_SCALE = 80  # pixels to the face width for bodies and hands, which have no fine detail


@lru_cache(maxsize=2)
def _room(width: int, height: int, lamp: tuple[float, ...]) -> Image.Image:
    return _lit(_painted_room(width, height), lamp).convert("RGB")


def _resized(part: Image.Image, width: int) -> Image.Image:
    size = (max(1, round(side * width / _SOFT_SCALE)) for side in part.size)
    return part.resize((next(size), next(size)), Image.Resampling.BILINEAR)


@lru_cache(maxsize=4)
def _body(tone: float, shirt: Colour, width: int, lamp: tuple[float, ...]) -> Image.Image:
    return _resized(_lit(_painted_body(tone, shirt, _SOFT_SCALE), lamp), width)


@lru_cache(maxsize=2)
def _hand(tone: float, width: int, lamp: tuple[float, ...]) -> Image.Image:
    return _resized(_lit(_painted_hand(tone, _SOFT_SCALE), lamp), width)


@lru_cache(maxsize=8)
def _head(tone: float, mouth: float, scale: int, lamp: tuple[float, ...]) -> Image.Image:
    return _lit(_painted_head(tone, mouth, scale), lamp).convert("RGBa")


@lru_cache(maxsize=4)
def _posed_head(person: Person, lamp: tuple[float, ...]) -> tuple[Image.Image, tuple[int, int]]:
    """The head tilted, turned and nodded, and where its top left corner goes."""
    scale = min(40 * math.ceil(person.width / 40), 240)
    flat = _head(person.tone, round(person.mouth * 4) / 4, scale, lamp)
    to_picture = person.width * np.exp(1j * math.radians(person.tilt))
    swing = complex(math.sin(math.radians(person.turn)), math.sin(math.radians(person.nod)))
    centre = complex(person.x, person.y)

    left, top, right, bottom = painting.HEAD
    corners = centre + to_picture * (np.array([left, right]) + 1j * np.array([[top], [bottom]]))
    xs, ys = (np.linspace(axis.min(), axis.max(), _MESH_LINES).astype(int) for axis in (corners.real, corners.imag))
    grid = (xs + 1j * ys[:, None] - centre) / to_picture
    # The features stand out from the head's outline, and the nose from them, so a turn or nod carries them further.
    dome, nose = grid - 0.35 * swing, grid - 0.7 * swing
    depth = 0.55 * np.clip(1 - (dome.real / 0.6) ** 2 - (dome.imag / 0.85) ** 2, 0, 1)
    depth += 0.2 * np.clip(1 - np.abs(nose / 0.26) ** 2, 0, 1) ** 2
    source = (grid - swing * depth - complex(left, top)) * scale
    quads = np.dstack([source[:-1, :-1], source[1:, :-1], source[1:, 1:], source[:-1, 1:]]).view(float)
    boxes = [
        (x0, y0, x1, y1) for y0, y1 in pairwise((ys - ys[0]).tolist()) for x0, x1 in pairwise((xs - xs[0]).tolist())
    ]
    mesh = [(box, quad) for box, quad in zip(boxes, quads.reshape(-1, 8).tolist(), strict=True) if _has_area(box)]
    posed = flat.transform(boxes[-1][2:], Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
    return posed, (int(xs[0]), int(ys[0]))


def _has_area(box: tuple[int, int, int, int]) -> bool:
    return box[0] < box[2] and box[1] < box[3]
