"""Each library makes our envs by id in its own way, and some try arguments that we do not take."""

import pytest

from ptt_env import PttError

IDS = [f"ptt_env:ptt/ProbabilisticTicTacToe-v{version}" for version in (0, 1)]

pytestmark = pytest.mark.filterwarnings("ignore:.*is out of date")


@pytest.mark.parametrize(
    ("module", "function", "words"),
    [
        ("gymnasium", "make", IDS[:1]),
        ("gymnasium", "make_vec", IDS[:1]),
        ("ptt_env.aec", "env", []),
        ("ptt_env.sb3", "make_vec_env", []),
    ],
)
def test_an_unknown_argument_is_pythons_error_and_ours(module, function, words):
    make = getattr(pytest.importorskip(module, exc_type=ImportError), function)
    wording = "got an unexpected keyword argument 'grids'; did you mean 'grid'"
    with pytest.raises(TypeError, match=wording) as caught:
        make(*words, grids=3)
    assert isinstance(caught.value, PttError)


@pytest.mark.parametrize("id_", IDS)
def test_torchrl(id_):
    env = pytest.importorskip("torchrl.envs").GymEnv(id_, first="agent")
    env.set_seed(0)
    steps = env.rollout(30, break_when_any_done=False)
    assert steps["observation"].shape == (30, 54)
    over, rewards = steps["next", "terminated"], steps["next", "reward"]
    assert rewards[over].any()
    assert not rewards[~over].any()


@pytest.mark.parametrize("id_", IDS)
def test_stable_baselines3(id_):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_util import make_vec_env

    for env in (id_, make_vec_env(id_, 2, seed=0, env_kwargs={"first": "agent"})):
        model = sb3.PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(32)
        assert {episode["r"] for episode in model.ep_info_buffer} & {-1, 1}
        assert model.get_env().render().shape[-1] == 3
