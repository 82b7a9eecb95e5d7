"""The Muon optimiser (Jordan et al., 2024). PyTorch's own takes no convolutions."""

from collections.abc import Iterable
from typing import Any

import torch


class Muon:
    """Nesterov momentum, with each weight's update orthogonalised. Biases and norms need another optimiser.

    Parameters:
        weights: of two or more axes, the first being the outputs.
        weight_decay: decoupled, as in AdamW.
        iterations: of Newton–Schulz.
    """

    def __init__(self, weights: Iterable[Any], momentum: float, weight_decay: float, iterations: int = 5) -> None:
        self._weights = [(weight, torch.zeros_like(weight)) for weight in weights]
        self._momentum, self._weight_decay, self._iterations = momentum, weight_decay, iterations

    def step(self, learning_rate: float) -> None:
        """Move the weights by their gradients. The caller zeroes those."""
        with torch.no_grad():
            for weight, average in self._weights:
                average.lerp_(weight.grad, 1 - self._momentum)
                update = orthogonalised(weight.grad.lerp(average, self._momentum), self._iterations)
                weight.mul_(1 - learning_rate * self._weight_decay).sub_(update, alpha=learning_rate)


def orthogonalised(update: Any, iterations: int) -> Any:
    """The update with its singular values near 1, by the Newton–Schulz iteration."""
    matrix = update.flatten(1)
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(iterations):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix.reshape(update.shape)
