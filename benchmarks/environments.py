"""Random legal play with an observation and a mask at every step. A ply is one player's move."""

import functools
import random

import gymnasium as gym
import jax
import numpy as np
import pgx
import pyspiel
from open_spiel.python import rl_environment
from pgx.experimental import auto_reset

from benchmarks.measure import (
    FIRST_RELEASE,
    ROOT,
    Measurement,
    at_most,
    figure,
    rates,
    since,
    source_of,
    step_rates,
    versus,
)
from benchmarks.step_timer import BATCH, pick
from ptt_env.games import get_game

SMALL = ("classic", "probabilistic")


def env_id(game):
    return get_game(game).env_id


def plies_in(info):
    return int(np.sum(info["agent_action"] >= 0) + np.sum(info["opponent_action"] >= 0))


def vector(game, count=BATCH, steps=100, **arguments):
    """A job that returns its plies. They are counted in an untimed replay of the same games."""
    envs = gym.make_vec(env_id(game), num_envs=count, **arguments)
    envs.reset(seed=0)
    state = envs.get_state()

    def play(counting=False):
        _, info = envs.set_state(state)
        rng = np.random.default_rng(0)
        plies = 0
        for _ in range(steps):
            _, _, _, _, info = envs.step(pick(info["action_mask"], rng.random(count)))
            if counting:
                plies += plies_in(info)
        return plies

    plies = play(counting=True)
    return lambda: play() + plies


def single(game, games=5000):
    env = gym.make(env_id(game))

    def play(counting=False):
        choice = random.Random(0).choice
        plies = 0
        env.reset(seed=0)
        for _ in range(games):
            _, info = env.reset()
            over = False
            if counting:
                plies += plies_in(info)
            while not over:
                _, _, over, _, info = env.step(choice(info["action_mask"].nonzero()[0]))
                if counting:
                    plies += plies_in(info)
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
        state = first
        key = jax.random.PRNGKey(1)
        for _ in range(steps):
            state, key = step(state, key)
        state.observation.block_until_ready()
        return steps * BATCH

    return play


def open_spiel_env(games=2000):
    env = rl_environment.Environment("tic_tac_toe")
    plies = 0
    for _ in range(games):
        step = env.reset()
        while not step.last():
            seen = step.observations
            step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            plies += 1
    return plies


def open_spiel_states(games=500):
    """Its choice of a board is counted as a ply too, which flatters it a little."""
    game = pyspiel.load_game("ultimate_tic_tac_toe")
    plies = 0
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(random.choice(state.legal_actions()))
            plies += 1
    return plies


def step_alone():
    """The rate of `step` beside the first release's, and beside that of only copying its arrays."""
    with source_of(FIRST_RELEASE) as release:
        for game in SMALL:
            now = ROOT, env_id(game)
            first = release, env_id(game).replace("-v1", "-v0")  # that release's only id
            ours, then, limit = step_rates(now, first, (*now, "--copy"))
            what = f"`step` alone on `{game}`, steps a second"
            yield since(FIRST_RELEASE, what, figure(ours), ours / then, 2)
            share = f"{ours / limit:.0%} of {figure(limit)}"
            yield Measurement(
                "That rate, as a share of the rate of only copying a step's arrays", share
            )


def rows():
    for opponent, times in ("random", 6), (None, 3), ("td", 2.5):
        jobs = [vector(game, opponent=opponent) for game in SMALL]
        *speeds, peer = rates(*jobs, pgx_classic(), rounds=9)
        for game, speed in zip(SMALL, speeds, strict=True):
            played = f"against `{opponent}`" if opponent else "in self-play"
            what = f"Vector `{game}` {played}, moves a second"
            yield versus(what, speed, "pgx's classic", peer, times)
    yield from step_alone()
    *speeds, peer = rates(vector("ultimate"), vector("probabilistic-ultimate"), open_spiel_states)
    for game, speed in zip(("ultimate", "probabilistic-ultimate"), speeds, strict=True):
        yield versus(f"Vector `{game}`, moves a second", speed, "OpenSpiel's bare states", peer, 5)
    *speeds, peer = rates(single("classic"), single("probabilistic"), open_spiel_env)
    for game, speed in zip(("classic", "probabilistic"), speeds, strict=True):
        yield versus(
            f"One `{game}` env, moves a second", speed, "OpenSpiel's `rl_environment`", peer, 3
        )
    large, small = rates(vector("probabilistic-4x4"), vector("probabilistic"), rounds=9)
    yield versus("Vector `probabilistic-4x4`, moves a second", large, "3×3", small, 0.4)
    (speed,) = rates(vector("probabilistic", steps=10, opponent="optimal"), rounds=3)
    yield Measurement("Vector `probabilistic` against `optimal`, moves a second", figure(speed))
    for game in ("probabilistic", "classic", "ultimate", "probabilistic-ultimate"):
        job = functools.partial(vector, game, steps=40)
        small, large = rates(job(BATCH), job(10 * BATCH), rounds=3)
        yield at_most(
            f"Time for each `{game}` env in a batch of 40,960, relative to 4,096",
            small / large,
            2,
            "×",
        )
