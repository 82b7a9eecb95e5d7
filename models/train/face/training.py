"""Trains the finder, then the reader, and then refines the reader on softer masks and on profiles that it labels."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edge.frame import Frame
from edge.kernels.crops import Crops, FaceBox
from edge.models import open_network, write_model
from edge.tracking.networks import DOUBT, MIN_DOUBT, TURN
from models.train.face import scenes
from models.train.face.corpus import Photo
from models.train.face.examples import FINDER, READER, Course, Design
from models.train.face.network import Learner
from models.train.face.props import softened
from models.train.face.scenes import TRAINING_MIX
from models.train.face.stock import SPRITES, Stock, load_stock

log = logging.getLogger(__name__)

REPORT_EVERY = 1000  # steps
REVIEW_BATCHES = 400  # that a trained network sees, to give a new course its false faces and mean looks
RANGE_BATCHES = 10  # that set the ranges of the integer activations
REFINING_STEPS = 8000
REFINING_RATE = 0.3  # of the full learning rate
SOFT_COPIES = 3  # of each drawn cloth mask
PROFILE_DOUBT = 0.2  # radians, beyond which the reader's doubt of an unlabelled face shows a profile
MAX_YAW = 1.5  # radians
SELF_LABEL_TRUST = 0.5


def train(data: Path, out: Path, seed: int, effort: float = 1.0) -> None:
    """Write both networks into `out`, from the corpus `data` less its held-out part."""
    rng = np.random.default_rng(seed)
    scenes.seed(seed)
    photos, stock = load_stock(data, False, rng, min(round(SPRITES * effort * 10) + 1, SPRITES))
    _fit(FINDER, Learner(FINDER, seed), Course(photos, stock, rng), out, FINDER.steps * effort)

    learner = Learner(READER, seed)
    _fit(READER, learner, _reviewed(photos, stock, [FINDER], out, seed, effort), out, READER.steps * effort)

    reader = _open(READER, out)
    photos = [_self_labelled(photo, reader) if photo.turn == photo.turn_trust == 0 else photo for photo in photos]
    stock = stock._replace(turns=np.where(stock.turns == 0, [photo.turn for photo in photos], stock.turns))
    rng = np.random.default_rng([seed, 3])
    soft = [softened(rng, mask) for mask in stock.cloth_masks for _ in range(SOFT_COPIES)]
    stock = stock._replace(cloth_masks=np.concatenate([stock.cloth_masks, soft]))
    course = _reviewed(photos, stock, [FINDER, READER], out, seed, effort)
    _fit(READER, learner, course, out, REFINING_STEPS * effort, REFINING_RATE)


def _open(design: Design, folder: Path) -> Any:
    file, side, _, outputs = design.shape
    return open_network(file, folder, (1, side, side), (outputs,))


def _reviewed(photos: list[Photo], stock: Stock, trained: list[Design], out: Path, seed: int, effort: float) -> Course:
    """A new course that knows what troubles the networks trained so far."""
    scenes.seed(seed + len(trained) - 1)
    course = Course(photos, stock, np.random.default_rng([seed, len(trained)]))
    for design in trained:
        network = _open(design, out)
        for _ in range(round(REVIEW_BATCHES * min(effort, 1))):
            batch = course.batch(design, TRAINING_MIX)
            course.review(batch, network.run(None, {"crops": batch.crops})[0])
    return course


def _self_labelled(photo: Photo, reader: Any) -> Photo:
    """Face Mesh fails on profiles, so the reader learns to fall short on them, by just as much as it doubts."""
    frame, crops, turns, doubt = Frame.from_rgb(photo.read()), Crops(1, READER.shape.side, READER.shape.span), [], 0.0
    for view in frame, frame.turned(0, mirror=True):
        crops.cut(view, [FaceBox(photo.centre, complex(photo.across))])
        row = reader.run(None, {"crops": crops.pixels})[0][0].tolist()
        turns.append(complex(*row[TURN : TURN + 2]))
        doubt += max(row[DOUBT], MIN_DOUBT) / 2
    plain, mirrored = turns
    turn = (plain - mirrored.conjugate()) / 2
    if doubt > PROFILE_DOUBT:
        if plain.real * mirrored.real > 0:  # it cannot tell which way
            return photo
        turn = complex(math.copysign(min(abs(turn.real) + 1.2 * doubt, MAX_YAW), turn.real), turn.imag)
    return replace(photo, turn=turn, turn_trust=SELF_LABEL_TRUST)


def _fit(design: Design, learner: Learner, course: Course, out: Path, work: float, peak_rate: float = 1.0) -> None:
    """`work` is the number of steps."""
    steps, losses = max(round(work), 1), []
    learner.begin()
    for step in range(1, steps + 1):
        batch, progress = course.batch(design, TRAINING_MIX), step / steps
        outputs, loss = learner.step(batch, peak_rate * min(0.1 + progress * 80, 1, 0.005 + (1 - progress) * 1.25))
        course.review(batch, outputs)
        losses.append(loss)
        if step % REPORT_EVERY == 0:
            means = np.mean(losses[-REPORT_EVERY:], axis=0).round(3)
            log.info("%s: step %d of %d, losses %s", design.shape.file, step, steps, means)
    crops = np.concatenate([course.batch(design, TRAINING_MIX).crops for _ in range(RANGE_BATCHES)])
    write_model(design.shape.file, out, learner.export(crops))
