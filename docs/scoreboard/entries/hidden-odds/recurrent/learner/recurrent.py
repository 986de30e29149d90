"""Recurrent Q-learning on hidden odds, with a small LSTM that the cells share.

Copy this file, change what you like, and measure it with `ptt bench FILE --game hidden-odds`.
"""

import numpy as np
import torch
from torch import nn

from ptt_env import as_agent, symmetries

STEPS = 80  # that we play of each match, which is about 25 games
ENVS = 0.1  # times the square root of the budget
CAPACITY = 2**14  # matches in the replay buffer
BATCH = 12  # matches
UPDATES = 3  # times the square root of the budget, so that a small budget is replayed more
WEIGHT_DECAY = 300  # divided by the square root of the budget
MEMORY = 8  # numbers for each cell
POINTS = 4  # of the learning curve

CELLS, FEATURES = 9, 6  # a cell is shown as mine, theirs, legal, and its latest draws
LEGAL, DRAWS = 2, 3


class QNetwork(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.memory = nn.LSTM(FEATURES - DRAWS, MEMORY)
        nn.init.constant_(self.memory.bias_hh_l0[MEMORY : 2 * MEMORY], 3)  # forget little at first
        self.summary = nn.Linear(MEMORY, FEATURES - DRAWS)
        size = CELLS * FEATURES
        hidden = nn.Linear(size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(width, size))

    def recall(self, history, state=None):
        """Observations (steps, matches, 54), with each cell's draws replaced by their summary."""
        cells = history.reshape(len(history), -1, FEATURES)
        remembered, state = self.memory(cells[..., DRAWS:], state)
        recalled = torch.cat([cells[..., :DRAWS], self.summary(remembered)], dim=2)
        return recalled.view(history.shape), state

    def forward(self, recalled):
        """Each move's Q, and −2 where it is illegal. Odds act by multiplying, so these do too."""
        weighted = self.layers(recalled) * recalled
        values = weighted.unflatten(-1, (CELLS, FEATURES)).sum(dim=-1)
        return values.where(recalled[..., LEGAL::FEATURES] > 0, -2)


@torch.no_grad()
def play(envs, network, epsilon, rng):
    """The first STEPS moves of a new match in each env, as arrays of (steps, matches, ...)."""
    observation, info = envs.reset()
    observations, moves, state = [observation], [], None
    for _ in range(STEPS):
        recalled, state = network.recall(torch.tensor(observation)[None], state)
        greedy = network(recalled[0]).numpy().argmax(axis=1)
        random = (rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
        actions = np.where(rng.random(envs.num_envs) < epsilon, random, greedy)
        observation, rewards, _, _, info = envs.step(actions)
        observations.append(observation)
        moves.append(np.stack([actions, rewards, info["winner"] >= 0], axis=1))
    return observations, moves


def learn(task, rate=5e-3, epsilon=0.25, width=96):
    """The learning `rate` falls linearly to 0, and `epsilon` is the share of random moves."""
    torch.manual_seed(task.seed)
    rng, turns = np.random.default_rng(task.seed), symmetries(task.game)
    # A game takes at least one step, so no match ends early, and none needs padding.
    count = int(ENVS * task.budget**0.5)
    envs = task.make_vec(count, evidence="latest", games=STEPS + 1)

    network = QNetwork(width)
    decay, updates = WEIGHT_DECAY / task.budget**0.5, int(UPDATES * task.budget**0.5)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)

    @as_agent(batched=True)
    @torch.no_grad()
    def agent(positions):
        """The move with the best Q, summed over all ways of turning the board."""
        recalled, _ = network.recall(torch.tensor(positions.history).transpose(0, 1))
        now = recalled.numpy()[positions.steps - 1, range(len(positions))]
        seen = (network(torch.tensor(turn.observation(now))).numpy() for turn in turns)
        summed = sum(q[:, turn.action(range(CELLS))] for q, turn in zip(seen, turns, strict=True))
        return np.where(positions.legal, summed, -np.inf).argmax(axis=1)

    observations = np.zeros((STEPS + 1, CAPACITY, CELLS * FEATURES), np.int8)
    moves, updated = np.zeros((STEPS, CAPACITY, 3), np.int8), 0
    rounds = task.budget // (count * STEPS)

    for played in range(1, rounds + 1):
        rows = (played * count - np.arange(count) - 1) % CAPACITY
        observations[:, rows], moves[:, rows] = play(envs, network, epsilon, rng)

        while updated < updates * played / rounds:
            rows = rng.integers(min(played * count, CAPACITY), size=BATCH)
            turn = turns[rng.integers(len(turns))]
            actions, rewards, ended = torch.tensor(moves[:, rows]).unbind(dim=2)
            history = torch.tensor(turn.observation(observations[:, rows])).float()
            values = network(network.recall(history)[0])
            # A target stops at its game's end, since later games would add little but luck.
            targets = torch.where(ended > 0, rewards, values[1:].detach().amax(dim=2))
            chosen = values[:-1].gather(2, torch.tensor(turn.action(actions))[..., None])
            loss = nn.functional.mse_loss(chosen[..., 0], targets)

            optimiser.param_groups[0]["lr"] = rate * (1 - updated / updates)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            updated += 1
            if updated % max(updates // POINTS, 1) == 0:
                task.record(agent)

    return agent
