"""Stable-Baselines3's MaskablePPO with a plain perceptron, on the totals of the draws."""

from sb3_contrib import MaskablePPO
from torch import nn

from ptt_env import as_agent

STEPS = 16  # of each env in a rollout
MINIBATCHES = 8
ENVS = 0.25  # times the square root of the budget, so that a large budget has large, cheap batches
EPOCHS = 2000  # divided by the square root of the budget, so that a small one is replayed more


def learn(task, rate=5e-3, gamma=0.8, gae_lambda=0.3, entropy=0.01):
    """The learning `rate` falls linearly to 0. A low `gamma` damps the luck of later games."""
    count = max(int(ENVS * task.budget**0.5), 1)
    rollout = count * STEPS
    model = MaskablePPO(
        "MlpPolicy",
        task.make_sb3(count),
        learning_rate=lambda remaining: rate * remaining,
        n_steps=STEPS,
        batch_size=rollout // MINIBATCHES,
        n_epochs=max(round(EPOCHS / task.budget**0.5), 1),
        gamma=gamma,
        gae_lambda=gae_lambda,
        ent_coef=entropy,
        policy_kwargs={"activation_fn": nn.ReLU},
        seed=task.seed,
    )
    policy = model.learn(task.budget // rollout * rollout).policy

    def agent(positions):
        shown, masks = positions.observation.copy(), positions.legal.copy()
        return policy.predict(shown, deterministic=True, action_masks=masks)[0]

    return as_agent(agent, batched=True)
