"""Distils the solver's move values into a perceptron, from self-play with exact feedback.

A learner for the track `solver-assisted`. The policy's target is a softmax of the exact values, so
that it is not made to tell nearly tied moves apart. Each env holds its grid's solution, which suits
boards of up to 12 cells.
"""

import numpy as np
import torch

from ptt_env import as_agent, symmetries

ENVS = 256  # a step of these is followed by one update
KEPT_STEPS = 4096
BATCH = 512
WIDTH = 128
LEARNING_RATE = 3e-3
EPSILON = 0.2  # the share of random moves in training
TEMPERATURE = 0.02  # of the target


def learn(task):
    torch.set_num_threads(1)
    torch.manual_seed(task.seed)
    rng, turns = np.random.default_rng(task.seed), symmetries(task.game)
    envs = task.make_vec(ENVS, opponent=None, feedback=True, autoreset_mode="SameStep")
    inputs, cells = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    net = torch.nn.Sequential(
        torch.nn.Linear(inputs, WIDTH),
        torch.nn.SiLU(),
        torch.nn.Linear(WIDTH, WIDTH),
        torch.nn.SiLU(),
        torch.nn.Linear(WIDTH, WIDTH),
        torch.nn.SiLU(),
        torch.nn.Linear(WIDTH, cells),
    )
    optimiser = torch.optim.Adam(net.parameters())

    def logits(observations):
        seen = torch.tensor(observations)
        return net(4 * seen - 1).masked_fill(seen[:, 2::6] == 0, -1e9)  # [2::6] is the mask

    steps = task.budget // ENVS
    kept_observations = np.empty((KEPT_STEPS, ENVS, inputs), np.float32)
    kept_values = np.empty((KEPT_STEPS, ENVS, cells), np.float32)
    observations, info = envs.reset(seed=task.seed)
    for step in range(steps):
        kept_observations[step % KEPT_STEPS] = observations
        kept_values[step % KEPT_STEPS] = np.where(info["action_mask"], info["move_values"], -np.inf)

        # Play: mostly the network's own moves, so that it learns where it will be.
        with torch.no_grad():
            greedy = logits(observations).argmax(dim=1).numpy()
        random = (info["action_mask"] + rng.random((ENVS, cells))).argmax(axis=1)
        actions = np.where(rng.random(ENVS) < EPSILON, random, greedy)
        observations, _, _, _, info = envs.step(actions)

        # Learn: from a batch of what was seen, turned by one of the board's symmetries.
        rows = rng.integers(min(step + 1, KEPT_STEPS), size=BATCH), rng.integers(ENVS, size=BATCH)
        turn = turns[step % len(turns)]
        target = torch.softmax(torch.tensor(turn.board(kept_values[rows])) / TEMPERATURE, dim=1)
        guessed = logits(turn.observation(kept_observations[rows]))
        loss = torch.nn.functional.cross_entropy(guessed, target)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    @as_agent(batched=True, exact=True)
    @torch.no_grad()
    def distilled(positions):
        return logits(positions.observation).argmax(dim=1)

    return distilled
