"""The layer that the context network and the face networks are built of."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

Tensor = Any


class Convolution(nn.Module):  # type: ignore[misc]
    """With batch normalisation and ReLU. Its weights are kept as a matrix, which is what torch's Muon takes.

    Parameters:
        gain: of the orthogonal weights that it starts with.
        momentum: of the normalisation's running statistics.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int, *, padding: int, gain: float, momentum: float
    ) -> None:
        super().__init__()
        self.kernel, self.stride, self.padding = kernel, stride, padding
        self.matrix = nn.Parameter(nn.init.orthogonal_(torch.empty(outputs, kernel * kernel * inputs), gain))
        self.norm = nn.BatchNorm2d(outputs, momentum=momentum)

    @property
    def weights(self) -> Tensor:
        return self.matrix.view(len(self.matrix), self.kernel, self.kernel, -1).permute(0, 3, 1, 2)

    def convolve(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.weights, None, self.stride, self.padding)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.convolve(x)).relu_()

    def folded(self, input_units: Tensor, output_units: Tensor) -> tuple[Tensor, Tensor]:
        """Weights and a bias that include the normalisation, for channels that are counted in these units."""
        gain = self.norm.weight / torch.sqrt(self.norm.running_var + self.norm.eps)
        weights = self.weights * input_units[:, None, None] * (gain / output_units)[:, None, None, None]
        return weights, (self.norm.bias - self.norm.running_mean * gain) / output_units
