"""Fits one face network with torch, and hands it to the integer export."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from models.train.face_corpus import Picture, Random
from models.train.face_examples import COVERED, FACE, POSE, Design, Examples
from models.train.integer_onnx import Layer, export
from models.train.muon import Muon

ZERO, SCALE = 128, 1 / 48  # a crop's levels, as the first layer reads them
BATCH = 384
OUTPUT_UNITS = (2.0, 0.2, 0.2, 0.2, 0.4, 2.0)
LOGIT_IMPORTANCE, POSE_IMPORTANCE = (4.0, 0.7), (4.0, 4.0, 2.0, 1.0)
STEADINESS = 2.5
CONVOLUTION_RATE, OTHER_RATE, DECAY = 0.009, 0.003, 0.03


def as_input(crops: Picture) -> Any:
    return ((torch.from_numpy(crops).float() - ZERO) * SCALE).contiguous(memory_format=torch.channels_last)


class Learner:
    """A network in training. Calling it gives the outputs for crops, as the exported file will."""

    def __init__(self, design: Design, seed: int) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        self.design = design
        blocks, inputs = [], 1
        for channels, kernel, stride in design.layers:
            convolution = nn.Conv2d(inputs, channels, kernel, stride, bias=False)
            blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)))
            inputs = channels
        self.blocks = nn.Sequential(*blocks).to(memory_format=torch.channels_last)
        self.head = nn.Linear(inputs, 6, bias=False)
        self.muon = Muon([block[0].weight for block in blocks], momentum=0.92, weight_decay=DECAY, iterations=4)
        others = [self.head.weight, *(parameter for block in blocks for parameter in block[1].parameters())]
        self.optimiser = torch.optim.AdamW(others, weight_decay=DECAY, fused=True)

    def forward(self, crops: Picture) -> Any:
        return self.head(self.blocks(as_input(crops)).flatten(1)) * torch.tensor(OUTPUT_UNITS)

    def __call__(self, crops: Picture) -> Picture:
        self.blocks.eval()
        with torch.no_grad():
            return np.concatenate([self.forward(crops[i : i + BATCH]).numpy() for i in range(0, len(crops), BATCH)])

    def loss(self, batch: Examples) -> Any:
        outputs, targets, weights = self.forward(batch.crops), torch.tensor(batch.targets), torch.tensor(batch.weights)
        logits = [FACE, COVERED]
        wrong = functional.binary_cross_entropy_with_logits(outputs[:, logits], targets[:, logits], reduction="none")
        misses, trust = outputs[:, POSE] - targets[:, POSE], weights[:, POSE] * torch.tensor(POSE_IMPORTANCE)
        off = functional.smooth_l1_loss(outputs[:, POSE], targets[:, POSE], reduction="none", beta=0.01)
        # Twins share their label's error, so their difference teaches steadiness free of that noise.
        unsteady = functional.smooth_l1_loss(misses[::2], misses[1::2], reduction="none", beta=0.005)
        return (
            (wrong * weights[:, logits] * torch.tensor(LOGIT_IMPORTANCE)).sum()
            + (off * trust).sum()
            + STEADINESS * (unsteady * torch.minimum(trust[::2], trust[1::2])).sum()
        ) / len(outputs)

    def fit(self, rng: Random, examples: Examples, start: float, end: float) -> float:
        """One pass, which is the part of the whole training from `start` to `end` (0 to 1). Gives the mean loss."""
        self.blocks.train()
        pairs = rng.permutation(len(examples.crops) // 2)[: len(examples.crops) // BATCH * BATCH // 2]
        batches = (2 * pairs[:, None] + (0, 1)).reshape(-1, BATCH)
        total = 0.0
        for batch, progress in zip(batches, np.linspace(start, end, len(batches)), strict=True):
            schedule = float(min(0.1 + progress * 50, 1, 0.01 + (1 - progress) * 1.4))
            self.blocks.zero_grad()
            self.head.zero_grad()
            loss = self.loss(Examples(*(part[batch] for part in examples)))
            loss.backward()
            total += loss.item()
            self.optimiser.param_groups[0]["lr"] = OTHER_RATE * schedule
            self.optimiser.step()
            self.muon.step(CONVOLUTION_RATE * schedule)
        return total / len(batches)

    def export(self, crops: Picture) -> bytes:
        """The integer network. `crops` set the range of each channel, which is folded into the weights."""
        self.blocks.eval()
        layers, ranges = [], torch.ones(1)
        with torch.no_grad():
            activations = as_input(crops)
            for block in self.blocks:
                convolution, norm = block[0], block[1]
                activations = block(activations)
                gain = norm.weight / torch.sqrt(norm.running_var + norm.eps)
                weights = convolution.weight * ranges[None, :, None, None]
                peaks = activations.amax(dim=(0, 2, 3))
                # Evening the ranges out only halfway keeps the next layer's few weight levels in use too.
                ranges = peaks.clamp(min=0.1 * peaks.max()).sqrt()
                weights = weights * (gain / ranges)[:, None, None, None]
                bias = (norm.bias - norm.running_mean * gain) / ranges
                layers.append(Layer(weights.numpy(), bias.numpy(), convolution.stride[0], float(ranges.max())))
            head = self.head.weight * ranges * torch.tensor(OUTPUT_UNITS)[:, None]
        return export(layers, head.numpy(), self.design.side, ZERO, SCALE)
