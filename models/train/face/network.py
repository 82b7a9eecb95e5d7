"""Fits one face network with torch, and hands it to the integer export."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from edge.tracking.networks import DOUBT, FACE, HIDDEN, LOOKS, TURN
from models.train.convolution import Convolution
from models.train.face.corpus import Picture
from models.train.face.examples import MAX_HIDDEN, MIN_COVERED, Batch, Design
from models.train.integer_onnx import Layer, export

ZERO, SCALE = 128, 1 / 48  # a crop's levels, as the first layer reads them
BOX = slice(FACE + 1, TURN)
# About the spread of each output before the looks, so that all learn at one rate.
OUTPUT_UNITS = (2.0, 0.1, 0.1, 0.1, 0.3, 0.3, 0.3, 0.02, 0.2)
# The weights of the losses. Twins share their label's error, so their difference teaches steadiness free of that noise.
FACE_WEIGHT = 3.0
BOX_WEIGHTS = (3.0, 3.0, 1.5, 0.8)
BOX_STEADINESS = 0.7
TURN_WEIGHT = 4.0
TURN_STEADINESS = 4.0
DOUBT_WEIGHT = 10.0
HIDDEN_WEIGHT = 0.5
LOOKS_WEIGHT = 0.11
TEMPERATURE = 0.06
MARGIN = 0.15  # of similarity, by which a face must be nearer its own mean looks than a stranger's
CONVOLUTION_RATE = 0.008
OTHER_RATE = 0.003
DECAY = 0.025


def as_input(crops: Picture) -> Any:
    return ((torch.from_numpy(crops).float() - ZERO) * SCALE).view(len(crops), *crops.shape[2:], 1).permute(0, 3, 1, 2)


class Block(Convolution):
    """Unpadded, so that a crop shrinks to one cell."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__(inputs, outputs, kernel, stride, padding=0, gain=0.6, momentum=0.1)

    def convolve(self, x: Any) -> Any:
        count, side = len(x), x.shape[2]
        cells = torch.arange(side * side).view(side, side)
        cells = cells.unfold(0, self.kernel, self.stride).unfold(1, self.kernel, self.stride)
        if len(cells) <= 5:  # torch's own convolution learns several times more slowly on so few cells
            patches = x.permute(0, 2, 3, 1).flatten(1, 2).index_select(1, cells.flatten())
            return functional.linear(patches.view(count, len(cells), len(cells), -1), self.matrix).permute(0, 3, 1, 2)
        return super().convolve(x)


def distance(misses: Any) -> Any:
    """A length with a rounded tip, so that its gradient is defined at 0."""
    return torch.sqrt(misses.real**2 + misses.imag**2 + 1e-5)


def face_and_box_loss(outputs: Any, batch: Batch, weights: Any) -> Any:
    count, hidden = len(batch.hidden), torch.tensor(batch.hidden)
    is_face, taught = torch.zeros(len(outputs)), torch.ones(len(outputs))
    is_face[:count], taught[:count] = hidden < MAX_HIDDEN, (hidden < MAX_HIDDEN) | (hidden > MIN_COVERED)
    loss = FACE_WEIGHT * functional.binary_cross_entropy_with_logits(outputs[:, FACE], is_face, taught)
    centres, zooms = batch.boxes[:, 0], np.log(batch.boxes[:, 1])
    misses = (
        outputs[:count, BOX] - torch.tensor(np.stack([centres.real, centres.imag, zooms.real, zooms.imag], 1)).float()
    )
    trust = (weights * torch.tensor(batch.box_trust).float())[:, None] * torch.tensor(BOX_WEIGHTS)
    unsteady = (misses[::2] - misses[1::2]).abs() * torch.minimum(trust[::2], trust[1::2])
    return loss + (misses.abs() * trust).sum(1).mean() + BOX_STEADINESS * unsteady.sum(1).mean()


def turn_loss(outputs: Any, batch: Batch, weights: Any) -> Any:
    """The turn is given in the crop's axes, and judged in the face's. The doubt learns how far it will be off."""
    upright = torch.tensor(np.exp(-1j * np.angle(batch.boxes[:, 1])).astype(np.complex64))
    misses = torch.complex(outputs[:, TURN], outputs[:, TURN + 1]) * upright - torch.tensor(
        batch.turns.astype(np.complex64)
    )
    trust, errors = weights * torch.tensor(batch.turn_trust).float(), distance(misses)
    same_photo = torch.tensor(batch.photos[::2] == batch.photos[1::2])
    unsteady = distance(misses[::2] - misses[1::2]) * torch.minimum(weights[::2], weights[1::2]) * same_photo
    doubt = (outputs[:, DOUBT] - errors.detach()).square() * trust
    return TURN_WEIGHT * (errors * trust).mean() + TURN_STEADINESS * unsteady.mean() + DOUBT_WEIGHT * doubt.mean()


def looks_loss(outputs: Any, batch: Batch, weights: Any) -> Any:
    """Each face must pick its twin out of the batch (InfoNCE), and its own mean looks out of thousands (CosFace)."""
    looks, people = functional.normalize(outputs[:, LOOKS:]), torch.tensor(batch.people)
    twins = torch.arange(len(looks)) ^ 1
    ignored = people[:, None] == people
    ignored[torch.arange(len(looks)), twins] = False
    logits = (looks @ looks.T / TEMPERATURE).masked_fill(ignored, -1e4)
    twin_loss = functional.cross_entropy(logits, twins, reduction="none") * weights[twins]
    own = ((looks * torch.from_numpy(batch.mean_looks[batch.people])).sum(1) - MARGIN) / TEMPERATURE
    strangers = torch.from_numpy(batch.mean_looks[np.setdiff1d(batch.strangers, batch.people)] / TEMPERATURE)
    mean_loss = functional.softplus((looks @ strangers.T).logsumexp(1) - own)
    return LOOKS_WEIGHT * ((twin_loss + mean_loss) * weights).mean()


class Learner:
    """A network in training."""

    def __init__(self, design: Design, seed: int) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        self._shape = shape = design.shape
        blocks, inputs = [], 1
        for channels, kernel, stride in design.layers:
            blocks.append(Block(inputs, channels, kernel, stride))
            inputs = channels
        self._blocks = nn.Sequential(*blocks)
        self._head = nn.Linear(inputs, shape.outputs, bias=False)
        self._units = torch.tensor((OUTPUT_UNITS + (1.0,) * shape.outputs)[: shape.outputs])
        self._halved = torch.cpu._is_avx512_bf16_supported()  # twice as fast there, and far slower elsewhere

    def begin(self) -> None:
        """Start the optimisers afresh."""
        self._muon = torch.optim.Muon(
            [block.matrix for block in self._blocks], weight_decay=DECAY, momentum=0.92, ns_steps=4
        )
        others = [self._head.weight, *(parameter for block in self._blocks for parameter in block.norm.parameters())]
        self._adam = torch.optim.AdamW(others, weight_decay=DECAY, fused=True)

    def step(self, batch: Batch, rate: float) -> tuple[Picture, list[float]]:
        """Learn from one batch, at this share of the full learning rate. Returns the outputs and the losses."""
        self._blocks.train().zero_grad()
        self._head.zero_grad()
        with torch.autocast("cpu", enabled=self._halved):
            features = self._blocks(as_input(batch.crops))
        outputs = self._head(features.flatten(1).float()) * self._units
        hidden = torch.tensor(batch.hidden).float()
        weights = ((MIN_COVERED - hidden) / (MIN_COVERED - 0.25)).clamp(0, 1)
        losses = [face_and_box_loss(outputs, batch, weights)]
        if self._shape.outputs > LOOKS:
            faces = outputs[: len(hidden)]
            losses += [turn_loss(faces, batch, weights), looks_loss(faces, batch, weights)]
            losses.append(HIDDEN_WEIGHT * functional.smooth_l1_loss(faces[:, HIDDEN], hidden, beta=0.1))
        torch.stack(losses).sum().backward()
        for optimiser, full_rate in ((self._adam, OTHER_RATE), (self._muon, CONVOLUTION_RATE)):
            optimiser.param_groups[0]["lr"] = full_rate * rate
            optimiser.step()
        return outputs.detach().numpy(), [loss.item() for loss in losses]

    def export(self, crops: Picture) -> bytes:
        """The integer network. `crops` set the range of each channel, which is folded into the weights."""
        self._blocks.eval()
        layers, ranges = [], torch.ones(1)
        with torch.no_grad():
            activations = as_input(crops)
            for block in self._blocks:
                activations = block(activations)
                peaks = activations.amax(dim=(2, 3)).quantile(0.998, dim=0)
                # Evening the ranges out only halfway keeps the next layer's few weight levels in use too.
                previous, ranges = ranges, peaks.clamp(min=0.1 * peaks.max()).sqrt()
                weights, bias = block.folded(previous, ranges)
                layers.append(Layer(weights.numpy(), bias.numpy(), block.stride, float(ranges.max())))
            head = self._head.weight * ranges * self._units[:, None]
        return export(layers, head.numpy(), self._shape.side, ZERO, SCALE)
