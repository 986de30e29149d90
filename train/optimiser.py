"""Adam whose steps for the square hidden layers are orthogonalised, as in Muon (Jordan, 2024)."""

from collections.abc import Iterable
from typing import Any

import torch

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_MOMENTUM = 0.9
_SCALE = 0.3  # gives an orthogonal step about the size of one of Adam's


class OrthogonalAdam(torch.optim.Adam):
    """All square layers share one batched iteration, where `torch.optim.Muon` takes one each."""

    def __init__(self, parameters: Iterable[torch.nn.Parameter], width: int) -> None:
        every = list(parameters)
        super().__init__(every, betas=(_MOMENTUM, 0.99), fused=True)
        self.square = [parameter for parameter in every if parameter.shape == (width, width)]

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        directions = []
        for layer in self.square:
            assert layer.grad is not None
            state = self.state[layer]
            state.setdefault("step", torch.zeros(()))  # which Adam expects of every saved state
            average = state.setdefault("average", torch.zeros_like(layer))
            average.lerp_(layer.grad, 1 - _MOMENTUM)
            directions.append(layer.grad.lerp(average, _MOMENTUM))
            layer.grad = None  # so that Adam passes it by
        super().step()
        if not directions:
            return
        a, b, c = _NEWTON_SCHULZ
        x = torch.stack(directions)
        x /= x.norm(dim=(1, 2), keepdim=True) + 1e-12
        for _ in range(5):
            gram = x @ x.mT
            x = a * x + (b * gram + c * gram @ gram) @ x
        size = self.param_groups[0]["lr"] * _SCALE * x.shape[1] ** 0.5
        for layer, direction in zip(self.square, x, strict=True):
            layer.sub_(direction, alpha=size)
