"""Self-play Q-learning with replay, the board's symmetries and averaged weights.

Copy this file, change what you like, and measure it with `ptt bench FILE:rate=1e-3`.
"""

import copy

import numpy as np
import torch
from torch import nn

from ptt_env import as_agent, symmetries

ENVS = 64
CAPACITY = 2**20  # moves in the replay buffer
BATCH = 256
UPDATES = 20  # times the square root of the budget, so that a small budget is replayed more
WEIGHT_DECAY = 30  # divided by the square root of the budget
AVERAGED = 0.02  # the share of the run over which the weights are averaged
POINTS = 8  # of the learning curve

FEATURES, LEGAL = 6, 2  # a cell is shown as mine, theirs, legal, good, neutral, bad


class QNetwork(nn.Module):
    """It gives each cell a weight for each of its features, since odds act by multiplying."""

    def __init__(self, cells, width):
        super().__init__()
        size = cells * FEATURES
        hidden = nn.Linear(size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(width, size))

    def forward(self, observations):
        weighted = self.layers(observations) * observations
        return weighted.unflatten(1, (-1, FEATURES)).sum(dim=2)


@torch.no_grad()
def legal_values(network, observations):
    """Each move's Q for the player who is to move, and −2 where it is illegal."""
    values = network(torch.tensor(observations)).numpy()
    return np.where(observations[:, LEGAL::FEATURES], values, -2)


def learn(task, rate=2e-3, epsilon=0.25, width=128):
    """The learning `rate` falls linearly to 0, and `epsilon` is the share of random moves."""
    torch.manual_seed(task.seed)
    rng, turns = np.random.default_rng(task.seed), symmetries(task.game)
    # With no opponent we move for both sides, and each sees the board from its own.
    envs = task.make_vec(ENVS, opponent=None, autoreset_mode="SameStep")
    observation, info = envs.reset(seed=task.seed)

    network = QNetwork(envs.single_action_space.n, width)
    average = copy.deepcopy(network)  # it gives the targets, and plays in the end
    decay, updates = WEIGHT_DECAY / task.budget**0.5, int(UPDATES * task.budget**0.5)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)

    @as_agent(batched=True)
    def agent(positions):
        """The move with the best Q, summed over all ways of turning the board."""
        seen = (legal_values(average, turn.observation(positions.observation)) for turn in turns)
        cells = np.arange(positions.legal.shape[1])
        summed = sum(q[:, turn.action(cells)] for q, turn in zip(seen, turns, strict=True))
        return summed.argmax(axis=1)

    # A move's next observation lies ENVS rows on.
    observations = np.zeros((CAPACITY, observation.shape[1]), np.float32)
    actions, rewards = np.zeros(CAPACITY, np.int64), np.zeros(CAPACITY, np.float32)
    over, updated = np.zeros(CAPACITY, bool), 0

    while task.samples + ENVS <= task.budget:
        greedy = legal_values(average, observation).argmax(axis=1)
        random = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
        rows = (task.samples + np.arange(ENVS)) % CAPACITY
        observations[rows] = observation
        actions[rows] = np.where(rng.random(ENVS) < epsilon, random, greedy)
        observation, rewards[rows], over[rows], _, info = envs.step(actions[rows])
        observations[(rows + ENVS) % CAPACITY] = observation

        while updated < updates * task.samples / task.budget:
            oldest = max(task.samples + ENVS - CAPACITY, 0)
            rows = rng.integers(oldest, task.samples, BATCH) % CAPACITY
            # The opponent moves next, so what is good for them is bad for us.
            theirs = legal_values(average, observations[(rows + ENVS) % CAPACITY]).max(axis=1)
            targets = torch.tensor(np.where(over[rows], rewards[rows], -theirs))
            turn = turns[rng.integers(len(turns))]
            values = network(torch.tensor(turn.observation(observations[rows])))
            loss = nn.functional.mse_loss(values[range(BATCH), turn.action(actions[rows])], targets)

            optimiser.param_groups[0]["lr"] = rate * (1 - updated / updates)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            updated += 1
            for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
                slow.data.lerp_(fast.data, min(1 / (AVERAGED * updates), 1))
            if updated % max(updates // POINTS, 1) == 0:
                task.record(agent)

    return agent
