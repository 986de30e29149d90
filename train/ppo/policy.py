"""`agents.networks` as a Stable-Baselines3 policy, and as an opponent in self-play."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from agents.networks import Network
from ptt_env.agent.base import Agent
from ptt_env.positions.base import Positions
from ptt_support.arrays import Floats
from train.networks import TorchNetwork
from train.optimiser import OrthogonalAdam


class Policy(MaskableActorCriticPolicy):
    """The network gives logits and values itself, so SB3's own last layers are left out."""

    def __init__(self, *arguments: Any, network: Network, **settings: Any) -> None:
        self.network = network
        super().__init__(*arguments, **settings)

    def _build(self, lr_schedule: Any) -> None:
        self.mlp_extractor: Any = TorchNetwork(self.network)
        self.action_net: Any = torch.nn.Identity()
        self.value_net: Any = torch.nn.Identity()
        self.optimizer = OrthogonalAdam(self.parameters(), self.network.width)


class PastSelf(Agent):
    """Draws its moves from a snapshot's policy, as the learner does from its own."""

    name = "self"

    def __init__(self, network: TorchNetwork, device: torch.device) -> None:
        self.network = network.to(device)
        self.device = device
        self.moves = 0  # which are the learner's samples too

    @torch.inference_mode()
    def policy(self, positions: Positions, rng: np.random.Generator) -> Floats:
        self.moves += len(positions)
        logits = self.network.forward_actor(torch.tensor(positions.observation, device=self.device))
        masked = logits.cpu().masked_fill(torch.tensor(~positions.legal), -torch.inf)
        return masked.double().softmax(dim=1).numpy()  # type: ignore[no-any-return]
