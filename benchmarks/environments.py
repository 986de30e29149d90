"""Random legal play with an observation and a mask at every step. A ply is one player's move."""

import functools
import random

import gymnasium as gym
import jax
import numba
import numpy as np
import pgx
import pyspiel
from open_spiel.python import rl_environment
from pgx.experimental import auto_reset

from benchmarks.measure import Measurement, at_most, figure, rates, versus
from ptt_env.envs.stepping import OPPONENT
from ptt_env.games import get_game

BATCH = 4096


@numba.njit
def pick(masks, draws):
    """The learner's stand-in, compiled as pgx's is."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        count, passed, action = 0, 0, 0
        for cell in range(masks.shape[1]):
            count += masks[row, cell]
        wanted = int(draws[row] * count)
        for cell in range(masks.shape[1]):
            passed += masks[row, cell]
            action += passed <= wanted
        actions[row] = action
    return actions


def plies_of_last_step(env):
    slots = env.unwrapped._batch.slots
    return int((slots["moves"][:, 0] >= 0).sum() + (slots["last_mover"] == OPPONENT).sum())


def vector(game, count=BATCH, steps=100, opponent="random"):
    """A job that returns its plies. They are counted in an untimed replay of the same games."""
    envs = gym.make_vec(get_game(game).env_id, num_envs=count, opponent=opponent)
    envs.reset(seed=0)
    state = envs.get_state()

    def play(counting=False):
        (_, info), rng, plies = envs.set_state(state), np.random.default_rng(0), 0
        for _ in range(steps):
            _, _, _, _, info = envs.step(pick(info["action_mask"], rng.random(count)))
            plies += counting and plies_of_last_step(envs)
        return plies

    plies = play(counting=True)
    return lambda: play() + plies


def single(game, games=5000):
    env = gym.make(get_game(game).env_id)

    def play(counting=False):
        choice, plies = random.Random(0).choice, 0
        env.reset(seed=0)
        for _ in range(games):
            (_, info), over = env.reset(), False
            plies += counting and plies_of_last_step(env)
            while not over:
                _, _, over, _, info = env.step(choice(info["action_mask"].nonzero()[0]))
                plies += counting and plies_of_last_step(env)
        return plies

    plies = play(counting=True)
    return lambda: play() + plies


def pgx_classic(steps=100):
    env = pgx.make("tic_tac_toe")

    @jax.jit
    def step(state, key):
        key, for_actions, for_resets = jax.random.split(key, 3)
        noise = jax.random.uniform(for_actions, state.legal_action_mask.shape)
        actions = (noise + state.legal_action_mask).argmax(axis=1)
        keys = jax.random.split(for_resets, BATCH)
        return jax.vmap(auto_reset(env.step, env.init))(state, actions, keys), key

    first = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), BATCH))

    def play():
        state, key = first, jax.random.PRNGKey(1)
        for _ in range(steps):
            state, key = step(state, key)
        state.observation.block_until_ready()
        return steps * BATCH

    return play


def open_spiel_env(games=2000):
    env, plies = rl_environment.Environment("tic_tac_toe"), 0
    for _ in range(games):
        step = env.reset()
        while not step.last():
            seen = step.observations
            step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            plies += 1
    return plies


def open_spiel_states(games=500):
    """Its choice of a board is counted as a ply too, which flatters it a little."""
    game, plies = pyspiel.load_game("ultimate_tic_tac_toe"), 0
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(random.choice(state.legal_actions()))
            plies += 1
    return plies


def rows():
    classic, odds, peer = rates(vector("classic"), vector("probabilistic"), pgx_classic())
    yield versus("Vector `classic`, plies a second", classic, "pgx", peer, 3)
    yield versus("Vector `probabilistic`", odds, "pgx's classic", peer, 2)
    *speeds, peer = rates(vector("ultimate"), vector("probabilistic-ultimate"), open_spiel_states)
    for game, speed in zip(("ultimate", "probabilistic-ultimate"), speeds, strict=True):
        yield versus(f"Vector `{game}`", speed, "OpenSpiel's bare states", peer, 5)
    *speeds, peer = rates(single("classic"), single("probabilistic"), open_spiel_env)
    for game, speed in zip(("classic", "probabilistic"), speeds, strict=True):
        yield versus(f"One `{game}` env", speed, "OpenSpiel's `rl_environment`", peer, 3)
    (speed,) = rates(vector("probabilistic", steps=10, opponent="optimal"), rounds=3)
    yield Measurement("Vector `probabilistic` against `optimal`", figure(speed))
    for game in ("probabilistic", "classic", "ultimate", "probabilistic-ultimate"):
        job = functools.partial(vector, game, steps=40)
        small, large = rates(job(BATCH), job(10 * BATCH), rounds=3)
        yield at_most(f"`{game}`: time a step at 40,960 envs over 4,096", small / large, 2, "×")
