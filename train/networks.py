"""The networks of `agents.networks` under torch, for any learner to train."""

import torch

from agents.networks import Backend, Network, Tensor, line_matrices
from ptt_env.rules.moves import FEATURES
from ptt_support.errors import PttError, describe
from ptt_support.storage import Arrays

_SMALL_AT_FIRST = ("logits", "value")


class TorchNetwork(torch.nn.Module, Backend):
    """Its layers are made by a first pass, which finds their sizes."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        for name, matrix in line_matrices(network.game).items():
            self.register_buffer(name, torch.tensor(matrix), persistent=False)
        self(torch.zeros(1, network.game.cells * FEATURES))

    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        if not hasattr(self, name):
            layer = torch.nn.Linear(x.shape[-1], size)
            gain = 0.01 if name in _SMALL_AT_FIRST else 1.0
            torch.nn.init.normal_(layer.weight, std=gain / x.shape[-1] ** 0.5)
            torch.nn.init.constant_(layer.bias, 0.5 if name.endswith("factors") else 0.0)
            self.add_module(name, layer)
        return getattr(self, name)(x.contiguous())

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def matrix(self, name: str) -> Tensor:
        return getattr(self, name)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(self, observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]

    def arrays(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def usable_device(name: str) -> torch.device:
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(1, device=name).device
    except Exception as error:  # torch raises several kinds
        raise PttError(f"the device {name!r} cannot be used: {describe(error)[:100]}") from None
