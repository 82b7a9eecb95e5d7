"""Trains the two face networks: one that finds and follows a face, and a larger one that confirms it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from edge.models import write_model
from models.train.face_corpus import Random
from models.train.face_examples import (
    CONFIRM,
    NEAR,
    TRACK,
    Design,
    Examples,
    empty_examples,
    face_examples,
    false_faces,
    join,
    likeliest,
)
from models.train.face_network import Learner
from models.train.face_scenes import Scene, Stock, empty_scene, twin_scenes

log = logging.getLogger(__name__)

ROUNDS = 110
NEW_TWINS, NEW_EMPTIES, NEW_HARD = 700, 2400, 150  # scenes a round
ANYWHERE = np.array([0.45, 0.45, 0.25, 0.3])

Item = TypeVar("Item")


def some(rng: Random, items: Sequence[Item], count: int) -> list[Item]:
    return [items[index] for index in rng.integers(len(items), size=count)]


class Course:
    """One network, with the false faces that have troubled it so far. `twins` is how many it studies a round."""

    def __init__(self, design: Design, seed: int, twins: int) -> None:
        self.learner, self.design, self.twins = Learner(design, seed), design, twins
        self.hard: list[Scene] = []

    def lesson(
        self, rng: Random, faces: Sequence[tuple[Scene, Scene]], empties: Sequence[Scene], found: Sequence[Scene]
    ) -> Examples:
        """Fresh crops of faces, of new face-free scenes, of the false faces `found` in those, and of earlier ones."""
        newest = likeliest(self.learner, self.design, found, NEW_HARD * len(found) // len(empties))
        self.hard += newest
        hardest = likeliest(self.learner, self.design, some(rng, self.hard, self.twins // 2), self.twins // 6)
        return join(
            [
                face_examples(rng, some(rng, faces, self.twins), self.design, 3),
                empty_examples(rng, some(rng, empties, self.twins // 2), self.design, ANYWHERE, 2),
                empty_examples(rng, some(rng, found, self.twins // 4), self.design, NEAR, 2),
                empty_examples(rng, newest + hardest, self.design, NEAR, 4),
            ]
        )


def train(data: Path, out: Path, seed: int, rounds: int = ROUNDS) -> None:
    """Write both networks into `out`, from the corpus `data` less its held-out part."""
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    stock = Stock.load(data, False, rng)
    track, confirm = Course(TRACK, seed, 7500), Course(CONFIRM, seed, 2400)
    faces: list[tuple[Scene, Scene]] = []
    for index in range(rounds):
        faces += [twin_scenes(rng, stock, head) for head in stock.pick_heads(rng, NEW_TWINS)]
        empties = [empty_scene(rng, stock) for _ in range(NEW_EMPTIES)]
        starts, ends = false_faces(rng, track.learner, empties)
        for course, found in ((track, starts + ends), (confirm, ends)):
            examples = course.lesson(rng, faces, empties, found)
            loss = course.learner.fit(rng, examples, index / rounds, (index + 1) / rounds)
            log.info("%s: round %d of %d, loss %.3f", course.design.name, index + 1, rounds, loss)
            if index == rounds - 1:
                write_model(course.design.name, out, course.learner.export(rng.permutation(examples.crops)[:4000]))
