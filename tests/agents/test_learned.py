"""Which weights a learned agent plays with on each game, and what it says of them."""

import gymnasium as gym
import numpy as np
import pytest

import agents
from agents.learned import SHIPPED
from evaluate import analyse, run_tournament
from ptt_env.games import get_game
from ptt_env.loading.registry import make_player
from ptt_support.flags import read_toml
from ptt_support.storage import read_arrays
from tests.support import ROOT
from train import td


def prepared(spec, game, rule="standard"):
    player = make_player(spec)
    player.prepare(get_game(game, rule))
    return player


def test_td_cannot_be_beaten_on_classic():
    assert analyse("td", game="classic").exploitability == 0


def test_the_table_for_classic_comes_from_its_config(ptt):
    config = ROOT / "configs" / "td-classic.toml"
    ptt("train td", "--config", config, "--out", "run")
    record, shipped = read_arrays(SHIPPED / "td-classic.npz", "td weights")
    assert td.Config(**record["config"]) == td.Config(**read_toml(config))
    np.testing.assert_allclose(agents.make("run").values, shipped["values"].reshape(1, -1))


def test_one_td_plays_each_game_with_that_games_table():
    agent = agents.make("td")
    for game in "probabilistic", "classic", "probabilistic":
        table = f"td:run={SHIPPED}/td-{game}.npz"
        settings = {"game": game, "grids": 2} if game == "probabilistic" else {"game": game}
        assert analyse(agent, **settings).regret == analyse(table, **settings).regret


def test_envs_move_for_td_by_the_table_of_their_game():
    envs = gym.make_vec("ptt/TicTacToe-v1", 2000, opponent="td")
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    rewards = []
    for _ in range(30):
        actions = (rng.random((2000, 9)) * info["action_mask"]).argmax(axis=1)
        _, reward, _, _, info = envs.step(actions)
        rewards.append(reward)
    assert np.unique(rewards).tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("spec", "game", "file"),
    [
        ("td", "classic", "td-classic.npz"),
        ("td", "probabilistic", "td-probabilistic.npz"),
        ("ppo", "classic-4x4", "ppo-probabilistic-4x4.npz"),
        ("ppo", "ultimate", "ppo-ultimate.npz"),
        ("td-net", "classic", "td-net-classic.npz"),
        ("mcts:evaluator=td-net", "probabilistic-3x4", "td-net-probabilistic-3x4.npz"),
    ],
)
def test_stored_games_rest_on_the_weights_that_played_them(spec, game, file):
    assert prepared(spec, game).files == (SHIPPED / file,)


@pytest.mark.parametrize(
    ("spec", "game", "rule", "learned_on"),
    [
        ("ppo", "classic", "standard", "probabilistic"),
        ("ppo", "ultimate", "free", "ultimate with the standard rule"),
        ("td-net", "classic-3x4", "standard", "probabilistic-3x4"),
        ("alphabeta:evaluator=td-net", "classic-4x4", "standard", "probabilistic-4x4"),
        (f"td:run={SHIPPED}/td-classic.npz", "probabilistic", "standard", "classic"),
    ],
    ids=["ppo", "another rule", "td-net", "an evaluator", "a run"],
)
def test_borrowed_weights_say_where_they_were_learned(spec, game, rule, learned_on):
    assert prepared(spec, game, rule).detail == f"weights learned on {learned_on}"


def test_only_the_rows_of_borrowed_weights_say_so():
    rows = run_tournament(["ppo", "td", "td-net"], game="classic", games=4, workers=1).agents
    details = {row.name: row.detail for row in rows}
    assert details == {"ppo": "weights learned on probabilistic", "td": "", "td-net": ""}
