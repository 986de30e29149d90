"""Self-play Q-learning with replay, weights shared over cells and lines, and Muon."""

import copy

import numpy as np
import torch
from torch import nn

from ptt_env import as_agent

ENVS = 256
EPSILON = 0.25  # the share of random moves
CAPACITY = 2**22  # moves in the replay buffer
BATCH = 384
UPDATES = 1.3  # times the budget to the power 0.65, so that a small budget is replayed more
LEARNING_RATE = 3e-3  # at first; it falls linearly to 0
WEIGHT_DECAY = 0.02
AVERAGED = 0.02  # the share of the run over which the weights are averaged
WIDTH = 32
ROUNDS = 3

FEATURES, LEGAL = 6, 2  # a cell is shown as mine, theirs, legal, good, neutral, bad


class LineNetwork(nn.Module):
    """Features pass to and fro between the cells and the lines that they lie on."""

    def __init__(self, task, cells):
        super().__init__()
        # [place on a line, line, cell]: 1 if that cell is there
        self.members = torch.eye(cells)[torch.tensor(task.lines.T)]
        self.crossing = self.members.mean(dim=0)
        self.factors, self.cells = nn.Linear(FEATURES, WIDTH), nn.Linear(FEATURES, WIDTH)
        nn.init.constant_(self.factors.bias, 0.5)
        self.rounds = nn.ModuleList(
            nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2 + bool(number)))
            for number in range(ROUNDS)
        )
        self.weights = nn.Linear(WIDTH, FEATURES)

    def forward(self, observations):
        inputs = observations.unflatten(1, (-1, FEATURES)).transpose(0, 1).contiguous()
        first, *others = self.factors(torch.tensordot(self.members, inputs, 1))
        lines, cells = first, self.cells(inputs)
        for factor in others:  # a product over its cells, as the chance of completing it is
            lines = lines * factor
        for to_board, to_cells, *to_lines in self.rounds:
            for layer in to_lines:  # which the first round lacks
                lines = lines + layer(torch.tensordot(self.crossing, cells, 1)).relu()
            heard = torch.tensordot(self.crossing.T, lines, 1) + to_board(lines.mean(dim=0))
            cells = to_cells(cells + heard).relu()
        return (self.weights(cells) * inputs).sum(dim=2).T


class Muon:
    """Momentum that is orthogonalised by Newton-Schulz steps (Jordan, 2024), for square layers."""

    def __init__(self, layers):
        self.layers, self.momentum = layers, torch.zeros(len(layers), WIDTH, WIDTH)

    @torch.no_grad()
    def step(self, rate):
        gradients = torch.stack([layer.grad for layer in self.layers])
        x = gradients.lerp(self.momentum.lerp_(gradients, 0.1), 0.9)
        x /= x.norm(dim=(1, 2), keepdim=True) + 1e-12
        for _ in range(5):
            gram = x @ x.mT
            x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
        for layer, direction in zip(self.layers, x, strict=True):
            layer.mul_(1 - rate * WEIGHT_DECAY).sub_(direction, alpha=0.3 * rate * WIDTH**0.5)
            layer.grad = None  # so that Adam passes it by


@torch.no_grad()
def legal_values(network, observations):
    """Each move's Q for the player who is to move, and −2 where it is illegal."""
    values = network(torch.tensor(observations)).numpy()
    return np.where(observations[:, LEGAL::FEATURES], values, -2)


def learn(task):
    torch.manual_seed(task.seed)
    rng = np.random.default_rng(task.seed)
    # With no opponent we move for both sides, and each sees the board from its own.
    envs = task.make_vec(ENVS, opponent=None, autoreset_mode="SameStep")
    observation, info = envs.reset(seed=task.seed)

    network = LineNetwork(task, envs.single_action_space.n)
    average = copy.deepcopy(network)  # it gives the targets, and plays in the end
    updates = int(UPDATES * task.budget**0.65)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    muon = Muon([each for each in network.parameters() if each.shape == (WIDTH, WIDTH)])

    # A move's next observation lies ENVS rows on.
    observations = np.zeros((CAPACITY, observation.shape[1]), np.float32)
    actions, rewards = np.zeros(CAPACITY, np.int64), np.zeros(CAPACITY, np.float32)
    over, updated = np.zeros(CAPACITY, bool), 0

    while task.samples + ENVS <= task.budget:
        greedy = legal_values(average, observation).argmax(axis=1)
        random = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
        rows = (task.samples + np.arange(ENVS)) % CAPACITY
        observations[rows] = observation
        actions[rows] = np.where(rng.random(ENVS) < EPSILON, random, greedy)
        observation, rewards[rows], over[rows], _, info = envs.step(actions[rows])
        observations[(rows + ENVS) % CAPACITY] = observation

        while updated < updates * task.samples / task.budget:
            oldest = max(task.samples + ENVS - CAPACITY, 0)
            rows = rng.integers(oldest, task.samples, BATCH) % CAPACITY
            # The opponent moves next, so what is good for them is bad for us.
            theirs = legal_values(average, observations[(rows + ENVS) % CAPACITY]).max(axis=1)
            targets = torch.tensor(np.where(over[rows], rewards[rows], -theirs))
            values = network(torch.tensor(observations[rows]))
            loss = nn.functional.mse_loss(values[range(BATCH), actions[rows]], targets)

            optimiser.param_groups[0]["lr"] = rate = LEARNING_RATE * (1 - updated / updates)
            optimiser.zero_grad()
            loss.backward()
            muon.step(rate)
            optimiser.step()
            updated += 1
            for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
                slow.data.lerp_(fast.data, min(1 / (AVERAGED * updates), 1))

    def agent(positions):
        return legal_values(average, positions.observation).argmax(axis=1)

    return as_agent(agent, batched=True)
