"""Trains the finder and then the reader, which begins with the false faces that the finder met."""

import logging
from pathlib import Path

import numpy as np

from edge.models import open_network, write_model
from models.train.face import scenes
from models.train.face.examples import FINDER, READER, Course, Design
from models.train.face.network import Learner
from models.train.face.scenes import TRAINING_MIX
from models.train.face.stock import SPRITES, load_stock

log = logging.getLogger(__name__)

REPORT_EVERY = 1000  # steps
MINING_BATCHES = 400  # that the finder sees, to give the reader its first false faces
RANGE_BATCHES = 10  # that set the ranges of the integer activations


def train(data: Path, out: Path, seed: int, effort: float = 1.0) -> None:
    """Write both networks into `out`, from the corpus `data` less its held-out part."""
    rng = np.random.default_rng(seed)
    scenes.seed(seed)
    photos, stock = load_stock(data, False, rng, min(round(SPRITES * effort * 10) + 1, SPRITES))
    _fit(FINDER, Course(photos, stock, rng), out, seed, effort)

    scenes.seed(seed)
    course, shape = Course(photos, stock, np.random.default_rng([seed, 1])), FINDER.shape
    finder = open_network(shape.file, out, (1, shape.side, shape.side), (shape.outputs,))
    for _ in range(round(MINING_BATCHES * min(effort, 1))):
        batch = course.batch(FINDER, TRAINING_MIX)
        course.review(batch, finder.run(None, {"crops": batch.crops})[0])
    _fit(READER, course, out, seed, effort)


def _fit(design: Design, course: Course, out: Path, seed: int, effort: float) -> None:
    learner, steps, losses = Learner(design, seed), max(round(design.steps * effort), 1), []
    for step in range(1, steps + 1):
        batch = course.batch(design, TRAINING_MIX)
        outputs, loss = learner.step(batch, step / steps)
        course.review(batch, outputs)
        losses.append(loss)
        if step % REPORT_EVERY == 0:
            means = np.mean(losses[-REPORT_EVERY:], axis=0).round(3)
            log.info("%s: step %d of %d, losses %s", design.shape.file, step, steps, means)
    crops = np.concatenate([course.batch(design, TRAINING_MIX).crops for _ in range(RANGE_BATCHES)])
    write_model(design.shape.file, out, learner.export(crops))
