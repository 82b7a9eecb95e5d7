"""The network behind `auto`: a small U-Net that gives each patch of a picture its own linear rule on R, G and B."""

import io
import logging
import math
import warnings
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from edge.kernels.probability import TABLE_SHAPE
from edge.skin.table import PARTNER_KEY, SkinTable
from models.train.muon import Muon
from models.train.photos import SKIN, UNKNOWN
from models.train.views import SIDE, Views

log = logging.getLogger(__name__)

BATCH = 16
PATCH = 4  # pixels across the patch that shares a rule
SKIN_WEIGHT = 1.5  # F1 is highest at a threshold of about half of itself, 0.4: this moves that to a score of 0
# A rule is learnt on brightness and on two colour differences, which are much the smaller.
RULE_AXES = [[0.6, 1.0, 0.4], [8.0, -8.0, 0.0], [0.0, 8.0, -8.0]]
TONE_AXES = [[5.0, -5.0, 0.0], [0.0, 5.0, -5.0], [0.45, 0.8, 0.25]]

Tensor = Any


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> Any:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs))


def _mix(axes: list[list[float]], planes: Tensor) -> Tensor:
    return functional.conv2d(planes, torch.tensor(axes)[..., None, None])


class ContextNetwork(nn.Module):  # type: ignore[misc]
    """Takes planes of R, G, B and probability level, and gives for each patch the weights of R, G and B and a bias."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(4, 16, 2)
        self.down = nn.ModuleList([_layer(16, 24, 2), _layer(24, 48, 2), _layer(48, 64, 2)])
        self.across = nn.ModuleList([_layer(24, 24), _layer(48, 48), _layer(64, 64)])
        self.bottom, self.whole = _layer(64, 64), nn.Conv2d(64, 64, 1)
        self.narrow = nn.ModuleList([_layer(64, 48, size=1), _layer(48, 24, size=1)])
        self.up = nn.ModuleList([_layer(48, 48), _layer(24, 24)])
        self.guess, self.likeness = nn.Conv2d(24, 1, 1), _layer(6, 24, size=1)
        self.last, self.rules = _layer(24, 24), nn.Conv2d(24, 4, 1)
        nn.init.zeros_(self.rules.weight)

    def forward(self, planes: Tensor) -> Tensor:
        return self.rules_and_guess(planes)[0]

    def rules_and_guess(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        rgb, levels = planes.float().split([3, 1], dim=1)
        tones = _mix(TONE_AXES, torch.log(rgb + 6))
        # Less the mean brightness, so that exposure drops out.
        tones = tones - tones.mean((2, 3), keepdim=True) * torch.tensor([0.0, 0.0, 1.0])[:, None, None]
        features = self._context(torch.cat([tones, levels / 64], dim=1))
        guess = self.guess(features)
        likeness = self.likeness(_fit_person(functional.avg_pool2d(tones, PATCH), guess.detach()))
        slopes, score = self.rules(self.last((features + likeness).relu()).relu()).split([3, 1], dim=1)

        mean = functional.avg_pool2d(rgb, PATCH)
        weights = _mix(np.transpose(RULE_AXES).tolist(), slopes) / (mean.mean(1, keepdim=True) + 24)
        return torch.cat([weights, score + guess - (weights * mean).sum(1, keepdim=True)], dim=1), guess

    def _context(self, planes: Tensor) -> Tensor:
        x, skips = self.stem(planes).relu(), []
        for down, across in zip(self.down, self.across, strict=True):
            x = down(x).relu()
            x = (x + across(x)).relu()
            skips.append(x)
        x = (x + self.bottom(x) + self.whole(x.mean((2, 3), keepdim=True))).relu()
        for narrow, up, skip in zip(self.narrow, self.up, skips[1::-1], strict=True):
            x = up((functional.interpolate(narrow(x), scale_factor=2.0) + skip).relu()).relu()
        return x


def _fit_person(tones: Tensor, guess: Tensor) -> Tensor:
    """Fit a Gaussian to the patches that are surely skin, and say how each patch lies against it."""
    sure = torch.sigmoid(2 * guess - 2) + 1e-4
    share = sure / sure.mean((2, 3), keepdim=True)
    offsets = tones - (share * tones).mean((2, 3), keepdim=True)
    squares = offsets * offsets
    spread = (share * squares).mean((2, 3), keepdim=True) + 0.02
    return torch.cat([torch.tanh(offsets), spread / (spread + 0.25 * squares)], dim=1)


def apply_rules(rules: Tensor, planes: Tensor) -> Tensor:
    """Each pixel's score, as the kernel finds it."""
    spread = functional.interpolate(rules, planes.shape[2:], mode="bilinear")
    return (spread * torch.cat([planes[:, :3], torch.ones_like(planes[:, 3:])], dim=1)).sum(1, keepdim=True)


def draw_batch(views: Views, table: SkinTable, count: int) -> tuple[Tensor, Tensor]:
    rgb, labels = map(np.stack, zip(*(views.draw() for _ in range(count)), strict=True))
    levels = np.frombuffer(table.levels, np.uint8).reshape(TABLE_SHAPE)[tuple(np.moveaxis(rgb >> 2, 3, 0))]
    planes = np.concatenate([rgb, levels[..., None]], axis=3)
    return torch.from_numpy(planes).permute(0, 3, 1, 2), torch.from_numpy(labels)[:, None]


def _loss(network: ContextNetwork, planes: Tensor, labels: Tensor) -> Tensor:
    rules, guess = network.rules_and_guess(planes)
    skin, known = (labels == SKIN).float(), (labels != UNKNOWN).float()
    weights = known + (SKIN_WEIGHT - 1) * skin
    patch_skin, patch_known = (functional.avg_pool2d(plane, PATCH) for plane in (skin, known))
    entropy = functional.binary_cross_entropy_with_logits
    fine = entropy(apply_rules(rules, planes), skin, weights)
    return fine + 0.3 * entropy(guess, patch_skin / (patch_known + 1e-6), patch_known)


def train_network(views: Views, table: SkinTable, steps: int, seed: int) -> Any:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # sums split between threads would differ from machine to machine
    network = ContextNetwork().to(memory_format=torch.channels_last)
    filters = [weight for weight in network.parameters() if weight.shape[2:] == (3, 3)]
    muon = Muon(filters, momentum=0.9, weight_decay=0.03)
    rest = torch.optim.AdamW([weight for weight in network.parameters() if weight.shape[2:] != (3, 3)])
    average = 0.0
    for step in range(1, steps + 1):
        schedule = min(step / 30, 1, 1.4 * (1 - step / steps) + 0.01)
        rest.param_groups[0]["lr"] = 0.005 * schedule
        network.zero_grad()
        loss = _loss(network, *draw_batch(views, table, BATCH))
        loss.backward()
        rest.step()
        muon.step(0.02 * schedule)
        average += (loss.item() - average) / min(step, 100)
        if step % math.ceil(steps / 20) == 0:
            log.info("context network: step %d of %d, loss %.3f", step, steps, average)
    return network.eval()


def export_network(network: ContextNetwork, table: SkinTable) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # only the older exporter writes opset 13
        torch.onnx.export(
            network.to(memory_format=torch.contiguous_format),
            (torch.zeros((1, 4, SIDE, SIDE), dtype=torch.uint8),),
            stream,
            input_names=["planes"],
            output_names=["rules"],
            dynamic_axes={"planes": {2: "rows", 3: "columns"}},
            opset_version=13,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    model.ir_version = 8
    shape = [1, 4, "patch_rows", "patch_columns"]
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("rules", onnx.TensorProto.FLOAT, shape))
    onnx.helper.set_model_props(model, {PARTNER_KEY: table.fingerprint})
    return bytes(model.SerializeToString())
