"""Trains the two face networks: one that finds and follows a face, and a larger one that confirms it."""

import logging
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from edge.models import write_model
from models.train.face_corpus import Random
from models.train.face_examples import (
    CONFIRM,
    NEAR,
    TRACK,
    empty_examples,
    face_examples,
    false_faces,
    join,
    likeliest,
)
from models.train.face_network import Learner
from models.train.face_scenes import Scene, Stock, draw_conditions, empty_scene, face_scene

log = logging.getLogger(__name__)

ROUNDS = 120
NEW_FACES, NEW_EMPTIES, NEW_HARD = 2000, 3000, 250  # scenes a round
ANYWHERE = np.array([0.45, 0.45, 0.25, 0.3])


def some(rng: Random, scenes: Sequence[Scene], count: int) -> list[Scene]:
    listed = list(scenes)
    return [listed[index] for index in rng.integers(len(listed), size=count)]


def train(corpus: Path, out: Path, seed: int, rounds: int = ROUNDS) -> None:
    """Write both networks into `out`, from the training corpus less its held-out part.

    Each round draws new scenes, searches the face-free ones for what now looks most like a face, and fits both networks
    to fresh crops of old and new scenes.
    """
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    stock = Stock.load(corpus, False, rng)
    track, confirm = Learner(TRACK, seed), Learner(CONFIRM, seed)
    faces: deque[Scene] = deque(maxlen=60 * NEW_FACES)
    hard_to_track: list[Scene] = []
    hard_to_confirm: list[Scene] = []
    for index in range(rounds):
        faces += [face_scene(rng, stock, head, draw_conditions(rng)) for head in stock.pick_heads(rng, NEW_FACES)]
        empties = [empty_scene(rng, stock) for _ in range(NEW_EMPTIES)]
        starts, ends = false_faces(rng, track, empties)
        hard_to_track += likeliest(track, TRACK, starts, NEW_HARD) + likeliest(track, TRACK, ends, NEW_HARD)
        hard_to_confirm += likeliest(confirm, CONFIRM, ends, NEW_HARD)
        for learner, hard, count in ((track, hard_to_track, 16000), (confirm, hard_to_confirm, 5000)):
            design = learner.design
            examples = join(
                [
                    face_examples(rng, some(rng, faces, count), design, 3),
                    empty_examples(rng, empties, design, ANYWHERE, count // 5000),
                    empty_examples(rng, ends, design, NEAR, 1),
                    empty_examples(rng, some(rng, hard, count // 3), design, NEAR, 2),
                ]
            )
            loss = learner.fit(rng, examples, index / rounds, (index + 1) / rounds)
            log.info("%s: round %d of %d, loss %.3f", design.name, index + 1, rounds, loss)
            if index == rounds - 1:
                write_model(design.name, out, learner.export(rng.permutation(examples.crops)[:4000]))
