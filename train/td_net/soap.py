"""SOAP (Vyas and others, 2024): Adam, in the eigenbasis of each layer's gradients.

TD's targets hold little noise, so how well they are fitted is limited by the optimiser, and the
features are so correlated that plain Adam crawls.
"""

from collections.abc import Sequence

import torch

_MOMENTUM = 0.9
_MEMORY = 0.99
_STEPS_A_BASIS = 40


class Soap:
    """For layers that are matrices. `state` holds all that it remembers, by name."""

    def __init__(self, layers: Sequence[torch.Tensor]) -> None:
        self.layers = layers
        self.steps = torch.zeros((), dtype=torch.int64)
        self.memories = [_Memory(layer) for layer in layers]
        self.state = {"steps": self.steps} | {
            f"{name}{number}": tensor
            for number, memory in enumerate(self.memories)
            for name, tensor in vars(memory).items()
        }

    @torch.no_grad()
    def step(self, gradients: Sequence[torch.Tensor], learning_rate: float) -> None:
        steps = int(self.steps.add_(1))
        size = learning_rate * (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
        for layer, gradient, memory in zip(self.layers, gradients, self.memories, strict=True):
            memory.rows.addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
            memory.columns.addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
            if steps % _STEPS_A_BASIS == 1:
                memory.renew_bases()
            turned = memory.left.T @ gradient @ memory.right
            memory.mean.lerp_(turned, 1 - _MOMENTUM)
            memory.square.lerp_(turned.square_(), 1 - _MEMORY)
            direction = memory.mean / memory.square.sqrt().add_(1e-9)
            layer.addmm_(memory.left @ direction, memory.right.T, alpha=-size)


class _Memory:
    def __init__(self, layer: torch.Tensor) -> None:
        # Running means of the products of the gradient's rows, and of its columns.
        self.rows, self.columns = (layer.new_zeros(size, size) for size in layer.shape)
        self.left, self.right = (torch.eye(size, device=layer.device) for size in layer.shape)
        # Adam's two moments, in the bases `left` and `right`.
        self.mean = layer.new_zeros(layer.shape)
        self.square = layer.new_zeros(layer.shape)

    def renew_bases(self) -> None:
        left = _eigenvectors(self.rows)
        right = _eigenvectors(self.columns)
        from_left = left.T @ self.left
        from_right = self.right.T @ right
        self.mean.copy_(from_left @ self.mean @ from_right)
        self.square.copy_(from_left.square() @ self.square @ from_right.square())
        self.left.copy_(left)
        self.right.copy_(right)


def _eigenvectors(products: torch.Tensor) -> torch.Tensor:
    """Dead units leave rows of zeros, on which the method can fail without a small ridge."""
    ridge = torch.eye(len(products), device=products.device) * (1e-6 * products.trace() + 1e-20)
    exact = (products + ridge).cpu().double()  # Apple's GPUs have no float64
    vectors: torch.Tensor = torch.linalg.eigh(exact)[1]
    return vectors.float().to(products.device)
