"""What each network is, and batches of crops with the answers that it should give."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.kernels.sizes import LOOKS_SIZE
from edge.tracking import networks
from models.train.face.corpus import Photo, Picture, Random
from models.train.face.scenes import Mix, stage_empties, stage_faces
from models.train.face.stock import TILE_SIDE, Stock

MAX_HIDDEN = 0.38  # of a face that must still be accepted
MIN_COVERED = 0.62  # of a face that must be refused. Between the two, no answer is taught.
# How often a photo is drawn, against one of FairFace. Real turns, whole heads and profiles are scarce.
POPULARITY = {"fairface": 1.0, "pointing": 1.6, "street": 0.8, "portraits": 2.5}
HARD_SLOTS = 6  # for each face-free picture, so that a portrait on one wall cannot fill the store
HARD_LOGIT = -2.5
STRANGERS = 4096  # people that each batch's faces must be told from
MEMORY = 0.6  # of a person's mean looks that outlasts a batch


@dataclass(frozen=True)
class Design:
    """A network. Each misframing is an offset in face widths, a log of scale and a roll in radians."""

    shape: networks.Shape
    layers: tuple[tuple[int, int, int], ...]  # channels, kernel and stride
    reach: tuple[float, float, float]  # a face misframed by up to this is accepted, and framed
    beyond: tuple[float, float, float]  # one misframed by over this in any way is refused
    framed_share: float  # of the faces, that are shown almost framed
    pairs: int  # a batch has this many faces twice over
    misframed: int
    empties: int
    steps: int


FINDER = Design(
    networks.FINDER,
    layers=((32, 4, 2), (32, 3, 2), (64, 3, 1), (128, 3, 1)),
    reach=(0.42, 0.42, 0.95),
    beyond=(0.75, 0.8, 1.6),
    framed_share=0.25,
    pairs=128,
    misframed=24,
    empties=232,
    steps=14000,
)
READER = Design(
    networks.READER,
    layers=((32, 4, 2), (48, 3, 2), (64, 3, 1), (128, 3, 2), (320, 3, 1), (320, 1, 1)),
    reach=(0.24, 0.28, 0.5),
    beyond=(0.48, 0.6, 1.1),
    framed_share=0.75,
    pairs=128,
    misframed=16,
    empties=48,
    steps=46000,
)


class Batch(NamedTuple):
    """First the pairs, each face followed by its twin. Only `crops` goes on to the crops with no face in reach."""

    crops: Picture
    boxes: Picture  # each face's centre and across, in the window's face widths
    turns: Picture  # of the upright face
    hidden: Picture
    box_trust: Picture
    turn_trust: Picture
    photos: Picture
    people: Picture
    strangers: Picture
    mean_looks: Picture  # of every person, as the network has lately seen them


class Course:
    """Deals batches. It remembers the false faces and the lookalikes that gave trouble, and deals them again."""

    def __init__(self, photos: list[Photo], stock: Stock, rng: Random) -> None:
        self._stock, self._rng = stock, rng
        self._box_trust, self._turn_trust = np.array([(photo.box_trust, photo.turn_trust) for photo in photos]).T
        self._people = np.unique([photo.person for photo in photos], return_inverse=True)[1]
        odds = np.array([POPULARITY[photo.kind] for photo in photos]) * np.where(self._box_trust < 1, 1.8, 1)
        self._cumulative = np.cumsum(odds) / odds.sum()
        self._twins = [self._other_photos(index) for index in range(len(photos))]
        self._looks = _unit(rng.standard_normal((len(photos), LOOKS_SIZE), np.float32))
        self._hard = np.zeros((len(stock.tiles) * HARD_SLOTS, 2), complex)
        self._dealt = np.empty(0, int), self._hard[:0]

    def batch(self, design: Design, mix: Mix) -> Batch:
        rng, stock, shape = self._rng, self._stock, design.shape
        firsts, strangers = self._pick(design.pairs), np.empty(0, int)
        if design is READER:
            others = self._pick(STRANGERS)
            firsts, strangers = self._with_lookalikes(firsts[: design.pairs // 2], others), self._people[others]
        twins = [rng.choice(others) if len(others := self._twins[i]) and rng.random() < 0.6 else i for i in firsts]
        photos = np.concatenate([np.stack([firsts, twins], axis=1).ravel(), self._pick(design.misframed)])
        mirrors = np.repeat(rng.random(len(photos) // 2) < 0.5, 2)
        count = 2 * design.pairs
        boxes = np.vstack([boxes_in_reach(rng, design, count), boxes_beyond(rng, design, design.misframed)])
        crops = np.empty((len(photos) + design.empties, 1, shape.side, shape.side), np.uint8)
        turns, hidden = stage_faces(stock, mix, photos, mirrors, boxes, shape.span, crops[: len(photos)])
        self._dealt = self._empty_windows(design)
        stage_empties(stock, mix, *self._dealt, shape.span, crops[len(photos) :])
        photos = photos[:count]
        trust = self._box_trust[photos], self._turn_trust[photos]
        who = photos, self._people[photos], strangers, self._looks
        return Batch(crops, boxes[:count], turns[:count], hidden[:count], *trust, *who)

    def review(self, batch: Batch, outputs: Picture) -> None:
        """Note what the network made of the batch last dealt."""
        tiles, windows = self._dealt
        answers = outputs[len(outputs) - len(tiles) :]
        hard = answers[:, networks.FACE] > HARD_LOGIT
        slots = tiles[hard] * HARD_SLOTS + self._rng.integers(HARD_SLOTS, size=hard.sum())
        framed = corrected(windows[hard], answers[hard])
        self._hard[slots] = np.where((np.abs(framed[:, 1:]) > 6) & (np.abs(framed[:, 1:]) < TILE_SIDE), framed, 0)
        if outputs.shape[1] > networks.LOOKS:
            looks = _unit(outputs[: len(batch.photos), networks.LOOKS :]) * (batch.hidden < MAX_HIDDEN)[:, None]
            people, seen = batch.people[::2], (looks[::2] + looks[1::2]) / 2
            self._looks[people] = _unit(MEMORY * self._looks[people] + (1 - MEMORY) * seen)

    def _pick(self, count: int) -> Picture:
        return np.minimum(np.searchsorted(self._cumulative, self._rng.random(count)), len(self._cumulative) - 1)

    def _other_photos(self, index: int) -> Picture:
        """Those of the same person within about 35°."""
        if self._stock.tight[index]:
            return np.empty(0, int)
        turns = self._stock.turns
        return np.flatnonzero((self._people == self._people[index]) & (np.abs(turns - turns[index]) < 0.6))

    def _with_lookalikes(self, photos: Picture, others: Picture) -> Picture:
        """Add a lookalike for each. Pose and expression make lookalikes too, so this teaches that they tell nothing."""
        similarity = self._looks[self._people[photos]] @ self._looks[self._people[others]].T
        similarity[self._people[photos, None] == self._people[others]] = -2
        return np.concatenate([photos, others[similarity.argmax(axis=1)]])

    def _empty_windows(self, design: Design) -> tuple[Picture, Picture]:
        rng, count = self._rng, design.empties
        tiles = rng.integers(len(self._stock.tiles), size=count)
        centres = rng.uniform(10, TILE_SIDE - 10, (count, 2)) @ (1, 1j)
        windows = np.stack([centres, 9 * 11 ** rng.random(count) * np.exp(1j * rng.normal(0, 0.4, count))], axis=1)
        if len(filled := np.flatnonzero(self._hard[:, 1])):
            again = rng.choice(filled, min(count * 3 // 5, len(filled)))
            jitter = boxes_in_reach(rng, design, len(again))
            (centres, across), tiles[: len(again)] = self._hard[again].T, again // HARD_SLOTS
            windows[: len(again)] = np.stack(
                [centres + across * jitter[:, 0] / 2, across * np.sqrt(jitter[:, 1])], axis=1
            )
        return tiles, windows


def _unit(rows: Picture) -> Picture:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))


def corrected(boxes: Picture, outputs: Picture) -> Picture:
    """The boxes that a network's outputs give for these windows."""
    right, down, log_scale, roll = outputs[:, networks.FACE + 1 : networks.TURN].T
    centres, across = boxes.T
    return np.stack([centres + across * (right + 1j * down), across * np.exp(log_scale + 1j * roll)], axis=1)


def boxes_in_reach(rng: Random, design: Design, count: int) -> Picture:
    offset, log_scale, roll = design.reach
    share = np.where(rng.random(count) < design.framed_share, 0.27, 1)
    centres = offset * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    zoom = rng.uniform(-log_scale, log_scale, count) + 1j * rng.triangular(-roll, 0, roll, count)
    return np.stack([share * centres, np.exp(share * zoom)], axis=1)


def boxes_beyond(rng: Random, design: Design, count: int) -> Picture:
    offset, log_scale, roll = design.beyond
    boxes, fault, sign = boxes_in_reach(rng, design, count), rng.integers(3, size=count), rng.choice([-1, 1], count)
    away = (offset + rng.uniform(0, 0.5, count)) * np.exp(2j * np.pi * rng.random(count))
    wrong_size, on_its_side = sign * (log_scale + rng.uniform(0, 0.3, count)), sign * rng.uniform(roll, np.pi, count)
    boxes[:, 0] = np.where(fault == 0, away, boxes[:, 0])
    boxes[:, 1] = np.choose(fault, [boxes[:, 1], np.exp(wrong_size), np.exp(1j * on_its_side)])
    return boxes
