"""Stable-Baselines3's MaskablePPO with a plain perceptron, playing against itself."""

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from ptt_env import as_agent

ENVS, STEPS = 128, 16


def learn(task):
    envs = task.make_sb3(ENVS)
    settings = {"batch_size": 256, "n_epochs": 3, "gae_lambda": 0.3, "ent_coef": 0.02}
    settings["learning_rate"] = lambda _: 3e-3 * (1 - task.samples / task.budget)
    model = MaskablePPO("MlpPolicy", envs, n_steps=STEPS, gamma=1.0, seed=task.seed, **settings)
    model.set_logger(Logger(None, []))  # or each call of learn() leaves a temporary folder

    def player(greedy):
        def move(positions):
            shown, masks = positions.observation.copy(), positions.legal.copy()
            return model.predict(shown, deterministic=greedy, action_masks=masks)[0]

        return as_agent(move, batched=True)

    envs.set_opponent(player(greedy=False))  # its moves are samples too
    while task.samples + 2 * ENVS * STEPS <= task.budget:
        model.learn(ENVS * STEPS, reset_num_timesteps=False)
    return player(greedy=True)
