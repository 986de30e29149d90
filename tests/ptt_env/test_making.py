"""Each library makes our envs by id in its own way, and some try arguments that we do not take."""

import functools

import gymnasium as gym
import pytest

from ptt_env import PttError

ID = "ptt_env:ptt/ProbabilisticTicTacToe-v1"


@pytest.fixture(params=["make", "make_vec", "aec", "sb3"])
def make(request):
    if request.param == "aec":
        return pytest.importorskip("ptt_env.aec", exc_type=ImportError).env
    if request.param == "sb3":
        return pytest.importorskip("ptt_env.sb3", exc_type=ImportError).make_vec_env
    return functools.partial(getattr(gym, request.param), ID)


@pytest.mark.parametrize("version", [0, 2, True, "1"])
def test_version_1_is_the_only_one(version, make):
    make(version=1)
    with pytest.raises(PttError, match=r"version must be 1, not .*ptt_env\.codes"):
        make(version=version)


@pytest.mark.parametrize("make_by_id", [gym.make, gym.make_vec])
def test_a_v0_id_is_refused_with_the_id_to_use(make_by_id):
    with pytest.raises(gym.error.DeprecatedEnv, match="use `ptt/TicTacToe-v1`"):
        make_by_id("ptt_env:ptt/TicTacToe-v0")


def test_so_it_is_by_our_vec_env():
    sb3 = pytest.importorskip("ptt_env.sb3", exc_type=ImportError)
    with pytest.raises(PttError, match="did you mean 'ptt/TicTacToe-v1'"):
        sb3.make_vec_env("ptt_env:ptt/TicTacToe-v0")


def test_an_unknown_argument_is_pythons_error_and_ours(make):
    wording = "got an unexpected keyword argument 'grids'; did you mean 'grid'"
    with pytest.raises(TypeError, match=wording) as caught:
        make(grids=3)
    assert isinstance(caught.value, PttError)


def test_torchrl():
    env = pytest.importorskip("torchrl.envs").GymEnv(ID, first="agent")
    env.set_seed(0)
    steps = env.rollout(30, break_when_any_done=False)
    assert steps["observation"].shape == (30, 54)
    over, rewards = steps["next", "terminated"], steps["next", "reward"]
    assert rewards[over].any()
    assert not rewards[~over].any()


def test_stable_baselines3():
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_util import make_vec_env

    for env in (ID, make_vec_env(ID, 2, seed=0, env_kwargs={"first": "agent"})):
        model = sb3.PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(32)
        assert {episode["r"] for episode in model.ep_info_buffer} & {-1, 1}
        assert model.get_env().render().shape[-1] == 3
