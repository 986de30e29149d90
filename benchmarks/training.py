"""The trainers' commands, and TD's inner loop beside OpenSpiel's tabular Q-learner."""

import sys
import time

from open_spiel.python import rl_environment
from open_spiel.python.algorithms import tabular_qlearner

from benchmarks.measure import at_most, rates, run, versus
from train.td import Config, TDTrainer

TRAIN_TD = (sys.executable, "-m", "train.td", "--quiet", "--episodes")


def ours(game, episodes=500_000):
    trainer = TDTrainer(Config(game=game))
    while trainer.done < episodes:
        trainer.advance(episodes)
    return episodes


def open_spiel(episodes=1000):
    env = rl_environment.Environment("tic_tac_toe")
    learners = [tabular_qlearner.QLearner(player, num_actions=9) for player in range(2)]
    for _ in range(episodes):
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.observations["current_player"]].step(step).action])
        for learner in learners:
            learner.step(step)
    return episodes


def ppo_env_share(rollouts=10):
    from train import ppo
    from train.ppo.trainer import PPOTrainer

    trainer, spent = PPOTrainer(ppo.Config()), []

    def time_calls(owner, name, sign):
        method = getattr(owner, name)

        def timed(*arguments):
            began = time.perf_counter()
            result = method(*arguments)
            spent.append(sign * (time.perf_counter() - began))
            return result

        setattr(owner, name, timed)

    trainer.advance(1)
    time_calls(trainer.env, "step", 1)
    time_calls(trainer.env, "action_masks", 1)
    time_calls(trainer.past_self, "policy", -1)
    began = time.perf_counter()
    for _ in range(rollouts):
        trainer.advance(1)
    return 100 * sum(spent) / (time.perf_counter() - began)


def rows():
    classic, odds, peer = rates(lambda: ours("classic"), lambda: ours("probabilistic"), open_spiel)
    for game, speed in ("classic", classic), ("probabilistic", odds):
        yield versus(f"TD self-play on `{game}`, episodes a second", speed, "OpenSpiel", peer, 1000)
    first, first_memory = run(*TRAIN_TD, "1e6", cold=True)
    seconds, memory = run(*TRAIN_TD, "1e6", rounds=3)
    yield at_most("`python -m train.td --episodes 1e6`, with compiling", first, 45, " s")
    yield at_most("The same, already compiled", seconds, 8, " s")
    yield at_most("Its peak memory", max(memory, first_memory), 500, " MB")
    yield at_most(
        "Its memory at 2e7 episodes, relative to 1e6", run(*TRAIN_TD, "2e7")[1] / memory, 1.1, "×"
    )
    odds, _ = run(*TRAIN_TD, "1e6", "--features", "odds", rounds=3)
    yield at_most(
        "Its time with `--features odds`, relative to the plain table", odds / seconds, 3, "×"
    )
    network, _ = run(sys.executable, "-m", "train.td_net", "--quiet", cold=True)
    yield at_most("`python -m train.td_net`, with compiling", network, 180, " s")
    yield at_most(
        "The share of PPO's time that goes to the env, without the opponent",
        ppo_env_share(),
        10,
        "%",
    )
