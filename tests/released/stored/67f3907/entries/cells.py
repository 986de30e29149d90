"""Learns which cells pay, and nothing else."""

import numpy as np

from ptt_env import as_agent


def learn(task):
    envs = task.make_vec(100, autoreset_mode="SameStep")
    worth = np.zeros(9)
    rng = np.random.default_rng(task.seed)
    _, info = envs.reset()
    while task.samples + 100 <= task.budget:
        actions = (rng.random((100, 9)) * info["action_mask"]).argmax(axis=1)
        _, rewards, _, _, info = envs.step(actions)
        np.add.at(worth, actions, rewards)
    return as_agent(lambda p: np.where(p.legal, worth, -np.inf).argmax(axis=1), batched=True)
