"""`agents.ppo.networks` as a Stable-Baselines3 policy, and as an opponent in self-play."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from agents.ppo.networks import MATRICES, Backend, Network, Tensor
from ptt_env.agent import Agent
from ptt_env.arrays import Floats
from ptt_env.positions import Positions
from ptt_env.storage import Arrays
from train.ppo_optimiser import OrthogonalAdam

_SMALL_AT_FIRST = ("logits", "value")


class TorchNetwork(torch.nn.Module, Backend):
    """Its layers are made by a first pass, which finds their sizes."""

    def __init__(self, network: Network, inputs: int) -> None:
        super().__init__()
        self.network = network
        for name, matrix in MATRICES.items():
            self.register_buffer(name, torch.tensor(matrix), persistent=False)
        self(torch.zeros(1, inputs))

    def dense(self, name: str, x: Tensor, size: int) -> Tensor:
        if not hasattr(self, name):
            layer = torch.nn.Linear(x.shape[-1], size)
            gain = 0.01 if name in _SMALL_AT_FIRST else 1.0
            torch.nn.init.normal_(layer.weight, std=gain / x.shape[-1] ** 0.5)
            torch.nn.init.constant_(layer.bias, 0.5 * name.endswith("factors"))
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


class Policy(MaskableActorCriticPolicy):
    """The network gives logits and values itself, so SB3's own last layers are left out."""

    def __init__(self, *arguments: Any, network: Network, **settings: Any) -> None:
        self.network = network
        super().__init__(*arguments, **settings)

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor: Any = TorchNetwork(self.network, self.features_dim)
        self.action_net: Any = torch.nn.Identity()
        self.value_net: Any = torch.nn.Identity()
        self.optimizer = OrthogonalAdam(self.parameters(), self.network.width)


class PastSelf(Agent):
    """Draws its moves from a snapshot's policy, as the learner does from its own."""

    name = "self"

    def __init__(self, network: TorchNetwork, device: torch.device) -> None:
        self.network, self.device = network.to(device), device

    @torch.inference_mode()
    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        logits = self.network.forward_actor(torch.tensor(positions.observation, device=self.device))
        masked = logits.cpu().masked_fill(torch.tensor(~positions.legal), -torch.inf)
        return masked.double().softmax(dim=1).numpy()  # type: ignore[no-any-return]
