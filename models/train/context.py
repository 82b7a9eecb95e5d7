"""Trains the context network, on whole views and on second looks at skin and at what it mistook for skin."""

import logging
import math
from collections import deque
from typing import NamedTuple, SupportsIndex

import cv2
import numpy as np
import torch
from torch.nn import functional

from edge.frame import Frame, Pixels
from edge.kernels.context import NetworkInput
from edge.kernels.grid import Grid
from edge.kernels.probability import ProbabilityMap
from edge.kernels.sizes import DIM, PATCH, PRESENCE, SCORE
from edge.skin.table import SkinTable
from models.train.context_network import ContextNetwork
from models.train.convolution import Tensor
from models.train.labelling import SKIN, UNKNOWN
from models.train.pasting import Paster
from models.train.photos import Photos
from models.train.views import SIDE, Views

log = logging.getLogger(__name__)

BATCH = 17  # whole views
FRESH = 4  # of them newly drawn: drawing a view costs as much as learning from it
REPLAYED = 3  # more views in each batch, in which something was mistaken for skin
MISTAKEN_LOGIT = -0.8  # of presence where there is no skin, above which a view is remembered
MAX_SKIN_FOR_HANDS = 0.07  # of a view
POOL = 6000  # recent views that are used again
CROP = 64  # pixels across a second look
CROP_BATCH = 64  # second looks
CROPS_EVERY = 5  # steps
MAX_MISTAKES = 1500  # recent mistakes that are kept
HARDEST = 6  # patches of a view that are punished most for seeming to be skin
SKIN_WEIGHT = 1.5  # F1 is highest at a threshold of about half of itself, 0.4: this moves that to a score of 0
FROZEN_FROM = 0.8  # of the steps; from then on the batch normalisation is as it will be in use
MATRIX_RATE = 0.012  # the learning rate of the convolutions, with Muon
OTHER_RATE = 0.006  # of everything else, with AdamW
DECAY = 0.025  # of the convolutions' weights
# As in the kernel `make_rules`: brightness and two colour differences, which are much the smaller.
RULE_AXES = [[0.6, 1.0, 0.4], [4.0, -4.0, 0.0], [0.0, 4.0, -4.0]]


class View(NamedTuple):
    rgb: Pixels
    labels: Pixels
    fully_labelled: bool


class Batch(NamedTuple):
    planes: Tensor
    rgb: Tensor  # (n, 3, rows, columns)
    labels: Tensor  # (n, 1, rows, columns)
    fully_labelled: Tensor  # (n,)


class Batches:
    """Views from a pool that is slowly renewed, each time with new hands, and in a little different light.

    `strict` ones have decoys, and come back more often to what was mistaken for skin.
    """

    def __init__(self, photos: Photos, table: SkinTable, seed: int, strict: bool = True) -> None:
        self.strict, self._table, self._random = strict, table, np.random.default_rng(seed)
        self._views = Views(photos, seed + 1, strict)
        self._paster = Paster(photos, self._views, seed + 2)
        self._pool = deque((self._draw() for _ in range(4 * BATCH)), POOL)
        self._mistakes: deque[tuple[View, int, int]] = deque(maxlen=MAX_MISTAKES)
        self._last: list[View] = []
        self._mirrored = False

    def whole(self) -> Batch:
        random, fresh = self._random, [self._draw() for _ in range(FRESH)]
        self._pool.extend(fresh)
        self._last = fresh + [self._pool[index] for index in random.integers(len(self._pool), size=BATCH - FRESH)]
        self._mirrored = random.random() < 0.5
        again = [self._mistake()[0] for _ in range(REPLAYED if self.strict else 0) if self._mistakes]
        return self._batch(
            [self._with_hands(view, random.integers(5 if self.strict else 4)) for view in self._last + again],
            self._mirrored,
        )

    def note_mistakes(self, presence: Tensor) -> None:
        """Remember where the last whole views seemed to have skin. `presence` is very low wherever they may have."""
        peaks, places = (presence.flip(3) if self._mirrored else presence).flatten(1).max(dim=1)
        for view, peak, place in zip(self._last, peaks.tolist(), places.tolist(), strict=False):
            if peak > MISTAKEN_LOGIT:
                row, column = divmod(place, SIDE // PATCH)
                self._mistakes.append((view, column * PATCH, row * PATCH))

    def crops(self) -> Batch:
        random, crops = self._random, []
        for _ in range(CROP_BATCH):
            if self._mistakes and random.random() < (0.6 if self.strict else 0.2):
                view, x, y = self._mistake()
            else:
                view = self._pool[random.integers(len(self._pool))]
                skin = np.flatnonzero(view.labels == SKIN)
                y, x = divmod(int(random.choice(skin) if len(skin) else random.integers(SIDE * SIDE)), SIDE)
            side = int(random.integers(40, 100))
            left, top = (min(max(at - side // 2 + int(random.integers(-8, 9)), 0), SIDE - side) for at in (x, y))
            window, size = np.s_[top : top + side, left : left + side], (CROP, CROP)
            labels = cv2.resize(view.labels[window], size, interpolation=cv2.INTER_NEAREST_EXACT)
            crop = View(cv2.resize(view.rgb[window], size), labels, view.fully_labelled)
            crops.append(self._with_hands(crop, random.integers(2)))
        return self._batch(crops, random.random() < 0.5)

    def _draw(self) -> View:
        return View(*self._views.draw(), self._views.fully_labelled)

    def _mistake(self) -> tuple[View, int, int]:
        return self._mistakes[self._random.integers(len(self._mistakes))]

    def _with_hands(self, view: View, count: SupportsIndex) -> View:
        """Only a view with little skin gets any, so that portraits stay as they are."""
        if np.count_nonzero(view.labels) > MAX_SKIN_FOR_HANDS * view.labels.size:
            return view
        rgb, labels = view.rgb.copy(), view.labels.copy()
        for _ in range(count):
            self._paster.paste(rgb, labels)
        return View(rgb, labels, view.fully_labelled)

    def _batch(self, views: list[View], mirrored: bool) -> Batch:
        planes, colours = [], []
        for rgb, *_ in views:
            gains = np.exp(self._random.normal(0, 0.025, 3) + self._random.normal(-0.03, 0.1))
            grid = Grid.of(Frame.from_rgb(cv2.transform(cv2.flip(rgb, 1) if mirrored else rgb, np.diag(gains))))
            planes.append(NetworkInput(ProbabilityMap(grid, self._table.levels)).fill())
            colours.append(grid.rgb)
        labels = np.stack([cv2.flip(labels, 1) if mirrored else labels for _, labels, _ in views])[:, None]
        full = np.array([view.fully_labelled for view in views])
        return Batch(*map(torch.from_numpy, (np.stack(planes), np.stack(colours), labels, full)))


def pixel_scores(outputs: Tensor, rgb: Tensor, rows: slice = np.s_[:], columns: slice = np.s_[:]) -> Tensor:
    """The score of these pixels, as the kernels find it."""
    mean = functional.avg_pool2d(rgb.float(), PATCH)
    weights = torch.einsum("naij,ac->ncij", outputs[:, :SCORE], torch.tensor(RULE_AXES))
    weights = weights / (mean.mean(1, keepdim=True) + DIM)
    rules = torch.cat([weights, outputs[:, SCORE, None] - (weights * mean).sum(1, keepdim=True)], dim=1)
    # Bilinear interpolation as two products of matrices, which is far quicker to differentiate.
    down, across = (
        functional.interpolate(torch.eye(count)[None], scale_factor=float(PATCH), mode="linear")[0]
        for count in rules.shape[2:]
    )
    spread = down[:, rows].T @ (rules.contiguous() @ across[:, columns])
    return (spread[:, :3] * rgb[..., rows, columns]).sum(1, keepdim=True) + spread[:, 3:]


def _loss(outputs: Tensor, batch: Batch, step: int, strict: bool) -> tuple[Tensor, Tensor]:
    """The loss, and the presence of skin where there surely is none."""
    entropy = functional.binary_cross_entropy_with_logits
    skin, known = (batch.labels == SKIN).float(), (batch.labels != UNKNOWN).float()
    rows, columns = np.s_[step % 2 :: 2], np.s_[step // 2 % 2 :: 2]  # a quarter of the pixels teaches as much
    some_skin, some_known = skin[..., rows, columns], known[..., rows, columns]
    # Small faces and hands count for more than their area.
    worth = (0.2 / (some_skin.mean((2, 3), keepdim=True) + 0.03)).sqrt().clamp(1, 1.6)
    weights = worth * (some_known + (SKIN_WEIGHT - 1) * some_skin)
    fine = entropy(pixel_scores(outputs, batch.rgb, rows, columns), some_skin, weights)

    patch_skin, patch_known = (functional.avg_pool2d(plane, PATCH) for plane in (skin, known))
    coarse = entropy(outputs[:, SCORE, None], patch_skin / (patch_known + 1e-6), patch_known)

    presence, inside = outputs[:, PRESENCE, None], (patch_skin > 0.6).float()
    clear = functional.max_pool2d(patch_skin + 1 - patch_known, 3, 1, 1) == 0
    clear &= batch.fully_labelled[:, None, None, None]
    missed = ((functional.softplus(-presence) * inside).sum((1, 2, 3)) / (inside.sum((1, 2, 3)) + 12)).mean()
    mistaken = presence.masked_fill(~clear, -20)
    false = functional.softplus(mistaken.flatten(1).topk(HARDEST).values).mean()
    outline = entropy(presence, inside, patch_known * ((patch_skin > 0.6) | (patch_skin < 0.3)))
    return fine + 0.2 * coarse + 0.3 * outline + 0.1 * missed + (0.15 if strict else 0.04) * false, mistaken.detach()


def new_network(seed: int) -> ContextNetwork:
    torch.manual_seed(seed)
    return ContextNetwork()


def train_leg(network: ContextNetwork, batches: Batches, leg: range, steps: int) -> None:
    """Take these of all the steps, which count from 1. Each leg starts the optimisers afresh, and warms them up."""
    torch.set_num_threads(1)  # sums split between threads would differ from machine to machine
    torch.set_flush_denormal(True)
    matrices, others = ([each for each in network.parameters() if (each.ndim == 2) == flat] for flat in (True, False))
    optimisers = (
        torch.optim.Muon(matrices, MATRIX_RATE, DECAY, 0.9, ns_steps=4),
        torch.optim.AdamW(others, OTHER_RATE, fused=True),
    )
    quick = torch.cpu._is_avx512_bf16_supported()  # elsewhere bfloat16 is far slower than float32
    average = 0.0
    for done, step in enumerate(leg, 1):
        gain = min(done / 30, 1, 1.05 * (1 - step / steps) + 0.005)
        whole = step % CROPS_EVERY != 0
        batch = batches.whole() if whole else batches.crops()
        network.train(step < FROZEN_FROM * steps).zero_grad()
        with torch.autocast("cpu", torch.bfloat16, quick):
            outputs = network(batch.planes)
        loss, mistaken = _loss(outputs, batch, step, batches.strict)
        loss.backward()
        if whole:
            batches.note_mistakes(mistaken)
        for optimiser, rate in zip(optimisers, (MATRIX_RATE, OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * gain
            optimiser.step()
        average += (loss.item() - average) / min(done, 300)
        if step % math.ceil(steps / 20) == 0 or step == steps:
            log.info("context network: step %d of %d, loss %.3f", step, steps, average)
