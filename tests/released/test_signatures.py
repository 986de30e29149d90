"""Every public function keeps its parameters' names, order and defaults."""

import inspect
import pkgutil

import gymnasium as gym
import pytest

import agents
import ptt_env
from tests.released import interface as held
from tests.released import interface_6a9b8ff as added
from tests.released.interface import REQUIRED

NEEDS = {
    "ptt_env.aec.env": "pettingzoo",
    "ptt_env.sb3.make_vec_env": "stable_baselines3",
    "evaluate.sb3.RegretCallback": "stable_baselines3",
}


def assert_signature(function, by_position, by_name):
    signature = inspect.signature(function)
    assert list(signature.parameters)[: len(by_position)] == list(by_position)
    signature.bind(*by_position, **by_name)
    signature.bind(**by_position, **by_name)
    signature.bind(*(name for name, default in by_position.items() if default is REQUIRED))
    for name, default in (by_position | by_name).items():
        found = signature.parameters[name].default
        assert default == found, name


@pytest.mark.parametrize(
    ("name", "parameters"), [*held.FUNCTIONS.items(), *added.FUNCTIONS.items()]
)
def test_function(name, parameters):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    assert_signature(pkgutil.resolve_name(name), *parameters)


@pytest.mark.parametrize("name", sorted(held.CLASSES | added.CLASSES))
def test_class(name):
    assert isinstance(pkgutil.resolve_name(name), type)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_methods_of_the_environments(make):
    env = make(held.ENV_IDS["classic"]).unwrapped
    assert all(callable(getattr(env, name)) for name in held.MEMBERS["env"])
    assert_signature(env.reset, {}, {"seed": None, "options": None})
    assert_signature(env.get_state, {}, {})
    assert_signature(env.set_state, {"state": REQUIRED}, {"seed": None})
    assert_signature(env.set_opponent, {"opponent": REQUIRED}, {})
    assert_signature(env.action_masks, {}, {})


def test_methods_of_agents_solutions_and_symmetries(grid):
    for name in ("policy", "scores"):
        method = getattr(agents.make("optimal"), name)
        assert_signature(method, {"positions": REQUIRED, "rng": REQUIRED}, {})
    for name in held.MEMBERS["solution"]:
        assert_signature(getattr(ptt_env.solve(grid), name), {"board": held.OPTIONAL}, {})
        method = getattr(ptt_env.solve(grid), name)
        assert method() == pytest.approx(method("." * 9))
    for name in held.MEMBERS["symmetry"]:
        assert_signature(getattr(ptt_env.symmetries()[1], name), {name: REQUIRED}, {})


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("train.td.Config", held.TD_SETTINGS | added.TD_SETTINGS),
        ("train.ppo.Config", held.PPO_SETTINGS),
        ("train.td_net.Config", added.TD_NET_SETTINGS),
    ],
)
def test_config_fields(name, settings):
    config, defaults = pkgutil.resolve_name(name), settings | held.FOLDER_SETTINGS
    assert {key: getattr(config(), key) for key in defaults} == defaults
    assert config(**defaults) == config() != config(seed=1)
