"""Makes endless small training pictures from the photos, varied in framing, skin tone, exposure and white balance."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Pixels
from models.train.labelling import OTHER, SKIN
from models.train.photos import Photo, Photos

SIDE = 128
Floats = NDArray[Any]  # float32, with 1 for white

_RAMP = np.linspace(-1, 1, SIDE, dtype=np.float32)


class Views:
    """A seeded stream of (SIDE, SIDE, 3) pictures with their labels.

    Parameters:
        strict: whether skin-coloured decoys are added. Otherwise there is more skin of no telling shape.
    """

    def __init__(self, photos: Photos, seed: int, strict: bool = True) -> None:
        self.strict = strict
        self._photos, self._random = photos, np.random.default_rng(seed)
        self._noise = self._random.standard_normal((2 * SIDE, 2 * SIDE, 3), np.float32)
        #: False if the last view shows some of a scene, whose mask may leave out passers-by.
        self.fully_labelled = True
        self._hands = photos.plain_hands + 2 * photos.boxed_hands
        kinds = [
            (self.empty, 0.15, True),
            (self.scene, 0.27 if strict else 0.5, photos.scenes),
            (self.portrait, 0.16 if strict else 0.24, photos.portraits),
            (self.faces, 0.14 if strict else 0.24, photos.faces),
            (self.pasted_hand, 0.18 if strict else 0.1, self._hands),
            (self.boxed_hand, 0.07, photos.boxed_hands),
            (self.drawn_hand, 0.03 if strict else 0.12, True),
        ]
        self._kinds = [kind for kind, share, possible in kinds if possible for _ in range(round(100 * share))]

    def draw(self) -> tuple[Pixels, Pixels]:
        """One of every kind of view, in the proportions that the models learn from."""
        self.fully_labelled = True
        rgb, labels = self._pick(self._kinds)()
        return self.photograph(rgb), labels

    def empty(self) -> tuple[Floats, Pixels]:
        """Most often a room with nobody in it."""
        return self._backdrop(self.skin_colour() if self._random.random() < 0.3 and self.strict else None)

    def scene(self) -> tuple[Floats, Pixels]:
        """From a whole photo to a close-up of some of its skin."""
        photo = self._pick(self._photos.scenes)
        height, width = photo.labels.shape
        span = math.sqrt(height * width) * self._between(0.12, 0.95)
        centre = self._pick(photo.spots) + self._random.uniform(-0.35, 0.35, 2) * span
        margin = np.minimum(0.45 * span, [width / 2, height / 2])
        rgba, labels = self._cut(photo, np.clip(centre, margin, [width, height] - margin), span, cv2.BORDER_REFLECT)
        return self._retone(rgba[..., :3], labels), labels

    def portrait(self) -> tuple[Floats, Pixels]:
        """One sitter, or a small group, before another background."""
        rgb, labels = self._backdrop()
        count = self._pick([1, 1, 1, 2, 4])
        for _ in range(count):
            photo = self._pick(self._photos.portraits)
            face_width = max(np.ptp(photo.spots[:, 0]), 8)
            span = face_width * (self._between(1.1, 4.5) if count == 1 else self._between(3, 8))
            centre = photo.spots.mean(axis=0) + self._random.uniform(-1, 1, 2) * span * (0.17 if count == 1 else 0.4)
            rgba, own = self._cut(photo, centre, span, cv2.BORDER_CONSTANT)
            sitter = self._dress(self._retone(rgba[..., :3], own), own)
            rgb = _over(rgb, sitter, rgba[..., 3])
            labels = np.where(rgba[..., 3] > 0.5, own, labels)
        return rgb, labels

    def faces(self) -> tuple[Floats, Pixels]:
        """Faces of many people in everyday light, from one close-up to a group."""
        rgb, labels = self._backdrop()
        count = self._pick([1, 1, 1, 2, 4] if self.strict else [1, 1, 1, 4, 8])
        for _ in range(count):
            photo = self._pick(self._photos.faces)
            nearest, furthest = (1.1, 5) if count == 1 else (3, 9) if count < 8 else (7, 16)
            span = max(np.ptp(photo.spots[:, 1]), 8) * self._between(nearest, furthest)
            centre = photo.spots.mean(axis=0) + self._random.uniform(-1, 1, 2) * span * (0.25 if count == 1 else 0.42)
            rgba, own = self._cut(photo, centre, span, cv2.BORDER_CONSTANT)
            rgb = _over(rgb, rgba[..., :3], rgba[..., 3])
            labels = np.where(rgba[..., 3] > 0.3, own, labels)
        return rgb, labels

    def boxed_hand(self) -> tuple[Floats, Pixels]:
        """A hand where it was photographed, with its true light and shadows."""
        photo = self._pick(self._photos.boxed_hands)
        size = np.array(photo.labels.shape[::-1])
        span = size.min() * self._between(0.7, 2.2)
        centre = size / 2 + self._random.uniform(-0.12, 0.12, 2) * span
        rgba, labels = self._cut(photo, centre, span, cv2.BORDER_REFLECT, spin=0.6)
        return self._retone(rgba[..., :3], labels), labels

    def pasted_hand(self) -> tuple[Floats, Pixels]:
        """A real hand in anyone's colour, at times before a background of that same colour."""
        random, photo = self._random, self._pick(self._hands)
        span = np.ptp(photo.spots, axis=0).max() * self._between(1.2, 7.5) + 1
        centre = photo.spots.mean(axis=0) + random.uniform(-0.33, 0.33, 2) * span
        # Repeating the bottom row of a hand that is held up gives it a forearm.
        forearm = photo.kind == "plain_hands" and random.random() < 0.4
        rgba, _ = self._cut(photo, centre, span, cv2.BORDER_REPLICATE if forearm else cv2.BORDER_CONSTANT, spin=0.6)
        cover, own = rgba[..., 3], np.asarray(rgba[..., 3] > 0.5, np.uint8)
        if not own.any():
            return self.empty()
        skin, mean = np.ascontiguousarray(rgba[..., :3]), np.array(cv2.mean(rgba, own)[:3], np.float32) + 0.01
        colour = self.skin_colour() if random.random() < 0.7 else mean * self._between(0.35, 1.1)
        skin = cv2.pow(skin / mean, self._between(0.45, 1.25)) * colour
        skin *= (1 + 0.07 * self._blotches(6))[..., None]
        rgb, labels = self._backdrop(colour if random.random() < 0.3 and self.strict else None)
        if random.random() < 0.04 and self.strict:  # so that the outline alone is not taken for skin
            return _over(rgb, self._backdrop(people=False)[0], cover), np.where(own, np.uint8(OTHER), labels)
        return _over(rgb, skin, cover), np.where(own, own, labels)

    def drawn_hand(self) -> tuple[Floats, Pixels]:
        """A drawn hand and forearm in someone's colour: photos of people seldom show a limb from close by."""
        random, (rgb, labels) = self._random, self._backdrop()
        palm, turn = SIDE * self._between(0.08, 0.24), random.uniform(0, 2 * math.pi)
        centre = SIDE * complex(*random.uniform(0.3, 0.7, 2))
        relief = np.zeros((SIDE, SIDE), np.float32)

        def limb(start: complex, end: complex, radius: float) -> None:
            ends = [centre + point * palm * complex(math.cos(turn), math.sin(turn)) for point in (start, end)]
            for depth in (0.0, 0.45, 0.7, 0.87):
                layer = np.zeros_like(relief)
                thickness = max(round(2 * radius * palm * math.sqrt(1 - depth**2)), 1)
                cv2.line(layer, *((round(p.real), round(p.imag)) for p in ends), 0.2 + depth, thickness)
                np.maximum(relief, layer, out=relief)

        limb(-1, -random.uniform(1, 6) + 1j * random.normal(0, 0.5), random.uniform(0.55, 0.8))
        limb(-0.2, 0.2, random.uniform(0.7, 1))
        for across in (-1.2, -0.65, -0.22, 0.22, 0.65):
            direction = np.exp(1j * (across * random.uniform(0.1, 0.8) + random.normal(0, 0.08)))
            root = complex(0.8 if across > -1 else -0.1, max(across, -0.8))
            limb(root, root + direction * self._pick([0.4, 1.3, 1.6]), random.uniform(0.17, 0.24))

        colour = self.skin_colour()
        cover = cv2.GaussianBlur(np.asarray(relief > 0, np.float32), (3, 3), 0.6)[..., None]
        relief = cv2.GaussianBlur(relief, (0, 0), 1 + palm / 15)
        light = random.normal(0, 1.2, 2)
        shade = random.uniform(0.1, 0.7) * (relief - 0.8) + 0.08 * self._blotches(8) + 0.03 * self._blotches(32)
        shade += float(light[0]) * np.gradient(relief, axis=0) + float(light[1]) * np.gradient(relief, axis=1)
        # Skin is redder in its shadows and on knuckles.
        skin = colour * np.exp(shade[..., None] * np.array([0.85, 1.05, 1.15], np.float32))
        skin[..., 0] *= 1 + 0.03 * self._blotches(8)
        own = np.asarray(cover[..., 0] > 0.5, np.uint8)
        rgb *= (
            1 - random.uniform(0, 0.5) * np.roll(cv2.blur(cover, (9, 9)), random.integers(-8, 9, 2), (0, 1))[..., None]
        )
        label = SKIN
        if random.random() < 0.2:  # a glove, so that the shape alone is not taken for skin
            cloth = self._pick([[2, 1, 0], [1, 0, 2], [2, 0, 1], [1, 2, 0], [1, 1, 0], [1, 1, 1]])
            skin, label = skin[..., cloth] * random.uniform(0.5, 1.4), OTHER
        return rgb + cover * (skin - rgb), np.where(own, np.uint8(label), labels)

    def photograph(self, rgb: Floats) -> Pixels:
        """Vary the light and the camera: exposure, white balance, contrast, saturation, focus and noise."""
        random = self._random
        strength = self._pick([0.4, 1.0, 1.0, 1.6])
        warmth, tint = random.normal(0, [0.075 * strength, 0.03 * strength])
        exposure = self._between(0.25, 0.8) if random.random() < 0.25 else self._between(0.75, 1.25)
        saturation = math.exp(random.normal(-0.05, 0.18 * strength))
        mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.55, 0.15])
        rgb = cv2.transform(rgb, exposure * np.exp([[warmth], [tint], [-warmth]]) * mixing)
        slope = random.normal(0, 0.13 * strength, 2).astype(np.float32)
        rgb *= np.exp(slope[0] * _RAMP[:, None] + slope[1] * _RAMP)[..., None]
        rgb = cv2.pow(np.clip(rgb, 1e-4, 1), math.exp(random.normal(0, 0.13 * strength)))
        if not self.strict and random.random() < 0.25:  # as phones smooth skin
            rgb = cv2.bilateralFilter(np.asarray(rgb, np.float32), 5, 0.12, 3)
        if random.random() < 0.2:
            rgb = cv2.GaussianBlur(rgb, (5, 5), random.uniform(0.4, 1.1))
        x, y = random.integers(SIDE, size=2)
        rgb += self._between(0.001, 0.012) * self._noise[y : y + SIDE, x : x + SIDE]
        return np.asarray(np.clip(255 * rgb + 0.5, 0, 255), np.uint8)

    def _backdrop(self, colour: Floats | None = None, people: bool = True) -> tuple[Floats, Pixels]:
        """A plain wall, a room or some of a scene; if it shows no skin, dyed to about this colour."""
        random, kind = self._random, self._random.random()
        photos = self._photos.skinless if kind < 0.68 else self._photos.scenes if kind < 0.84 and people else []
        if photos and (self.strict or random.random() < 0.85):
            photo = self._pick(photos)
            size = np.array(photo.labels.shape[::-1])
            span = size.min() * self._between(0.3 if kind >= 0.68 else 0.25, 1.2)
            centre = size / 2 + random.uniform(-0.5, 0.5, 2) * np.maximum(size - 0.8 * span, 0)
            rgba, labels = self._cut(photo, centre, span, cv2.BORDER_REFLECT)
            rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        else:
            tint = random.normal(0, self._pick([0.03, 0.1, 0.35]), 3)
            paint = np.float32(random.uniform(0.1, 1.05 if self.strict else 1.5) * np.exp(tint - tint.max()))
            rgb, labels = paint * (1 + 0.06 * self._blotches(3))[..., None], np.zeros((SIDE, SIDE), np.uint8)
        if colour is not None and not labels.any():
            gains = (colour * self._between(0.7, 1.5) / (np.array(cv2.mean(rgb)[:3]) + 0.01)) ** random.uniform(0.6, 1)
            rgb = cv2.transform(rgb, np.diag(gains))
        if people and self._photos.skinless and random.random() < 0.25:
            rgb, labels = self._add_thing(rgb, labels)
        return rgb, labels

    def _add_thing(self, rgb: Floats, labels: Pixels) -> tuple[Floats, Pixels]:
        """Paste in a piece of a room, often skin-coloured, so that being pasted in is no sign of skin."""
        random, outline = self._random, np.zeros((SIDE, SIDE), np.uint8)
        centre, size = random.uniform(0, SIDE, 2), self._between(8, 40)
        if random.random() < 0.5:
            cv2.ellipse(
                outline, (tuple(centre), tuple(size * random.uniform(0.6, 2, 2)), random.uniform(0, 180)), 1, -1
            )
        else:
            cv2.fillPoly(outline, [np.asarray(centre + size * random.normal(0, 0.7, (5, 2)), np.int32)], 1)
        thing, _ = self._backdrop(self.skin_colour() if random.random() < 0.6 and self.strict else None, people=False)
        return _over(rgb, thing, cv2.GaussianBlur(outline.astype(np.float32), (3, 3), 0.5)), labels * (1 - outline)

    def skin_colour(self) -> Floats:
        """Someone's, as it was photographed."""
        photos = self._photos
        photo = self._pick(
            self._pick([each for each in (photos.faces, photos.faces, photos.scenes, photos.portraits) if each])
        )
        x, y = photo.spots[self._random.integers(len(photo.spots), size=15)].T
        return np.asarray(photo.colours[0][y, x, :3].mean(axis=0) / 255 + 0.01, np.float32)

    def _cut(self, photo: Photo, centre: Floats, span: float, border: int, spin: float = 0.1) -> tuple[Floats, Pixels]:
        """A square of about `span` pixels, stretched, perhaps mirrored, and any way up with the chance `spin`."""
        random = self._random
        self.fully_labelled &= photo.kind != "scenes"
        turn = random.uniform(-math.pi, math.pi) if random.random() < spin else random.normal(0, 0.12)
        stretch = math.exp(random.normal(0, 0.07))
        axes = np.array([[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]])
        axes *= np.array([self._pick([-1, 1]) * stretch, 1 / stretch]) * span / SIDE
        to_photo = np.c_[axes, centre - axes @ [SIDE / 2, SIDE / 2]]
        # The tracker samples a frame without averaging, so some views are left to alias.
        level = min(max(int(math.log2(span / SIDE) + random.uniform(-0.7, 0.4)), 0), len(photo.colours) - 1)
        rgba, labels = (
            cv2.warpAffine(source, matrix, (SIDE, SIDE), flags=cv2.WARP_INVERSE_MAP | flags, borderMode=border)
            for source, matrix, flags in (
                (photo.colours[level], to_photo / 2**level, cv2.INTER_LINEAR),
                (photo.labels, to_photo, cv2.INTER_NEAREST),
            )
        )
        return rgba * np.float32(1 / 255), labels

    def _retone(self, rgb: Floats, labels: Pixels) -> Floats:
        """Change the skin's tone, mostly to a darker one, since light skin is what most photo sets have.

        The change follows the skin's colour and not the mask, whose outline the network must not be shown.
        """
        random, skin, rgb = self._random, labels == SKIN, np.ascontiguousarray(rgb)
        if random.random() < 0.5 or not skin.any():
            return rgb
        own = rgb[skin].mean(axis=0) + 0.02
        gain = min(random.uniform(0.22, 0.85) / own[0], 1.2)
        redder = random.normal(-0.08 * math.log(gain), 0.05)
        change = np.float32(gain * np.exp([0, -redder, -1.3 * redder + random.normal(0, 0.04)]))
        # Dark skin keeps its highlights, so it has more contrast.
        toned = change * rgb * (np.minimum(rgb[..., 1:2] / own[1], 2) + 0.01) ** np.float32(0.6 * max(1 - gain, 0))
        relative = (rgb + 0.02) / own
        hue = np.abs(relative[..., 0] / relative[..., 1] - 1) + 0.7 * np.abs(relative[..., 2] / relative[..., 1] - 1)
        alike = np.clip(2 - hue / (1.5 * hue[skin].mean() + 0.02), 0, 1)
        body = np.asarray(labels != OTHER, np.float32)
        inside = cv2.erode(body, np.ones((3, 3), np.uint8))
        share = np.maximum(alike * np.minimum(2.5 * cv2.blur(body, (5, 5)), 1), cv2.blur(inside, (3, 3)))
        return _over(rgb, toned, share)

    def _dress(self, rgb: Floats, labels: Pixels) -> Floats:
        """Dye pale clothes, so that a studio's white shirts are not all that a neck is seen against."""
        pale = np.clip(8 * (rgb[..., 2] - 0.45), 0, 1) * np.clip(2 - 16 * np.abs(rgb[..., 0] - rgb[..., 2]), 0, 1)
        dye = self._random.uniform(0.05, 1, 3) * self._between(0.3, 1) if self._random.random() < 0.7 else np.ones(3)
        return np.asarray(rgb * (1 + (pale * (labels != SKIN))[..., None] * np.float32(dye - 1)))

    def _blotches(self, count: int) -> Floats:
        coarse = self._random.standard_normal((count, count), np.float32)
        return np.asarray(cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))

    def _between(self, low: float, high: float) -> float:
        """Evenly spread in ratio."""
        return low * math.pow(high / low, self._random.random())

    def _pick(self, choices: Any) -> Any:
        return choices[self._random.integers(len(choices))]


def _over(below: Floats, above: Floats, opacity: Floats) -> Floats:
    above, below, weights = (np.ascontiguousarray(each, np.float32) for each in (above, below, opacity))
    return np.asarray(cv2.blendLinear(above, below, weights, 1 - weights))
