"""Games and agents that another package registers. Each runs in a process with that package."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from ptt_env import PttError
from ptt_env.games import Drawing, get_game, register_game
from tests.support import PTT, ROOT

BOTS = """
from ptt_env import Agent

def lowest(position):
    return position.legal.argmax()

def frail(position):
    return position.legal / int(position.board[4] == 0 or None)

class Unready(Agent):
    def __init__(self):
        raise RuntimeError("no weights")

    def policy(self, positions, rng): ...
"""


@pytest.fixture
def install():
    """Lay out a distribution with these entry points, and return a way to run beside it."""

    def lay_out(entry_points):
        info = Path("site/other-1.0.dist-info")
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: other\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        shutil.copy(ROOT / "tests/toy_game.py", "site")
        Path("site/bots.py").write_text(BOTS)
        Path("site/broken.py").write_text("1 / 0")
        path = os.pathsep.join([str(Path("site").resolve()), str(ROOT)])

        def run(*words):
            environment = os.environ | {"PYTHONPATH": path}
            done = subprocess.run(words, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return done

        return run

    return lay_out


def test_a_toy_game_plays_everywhere_by_registration_alone(install):
    pytest.importorskip("pettingzoo")
    pytest.importorskip("stable_baselines3")
    script = """
        import gymnasium as gym, toy_game
        from gymnasium.utils.env_checker import check_env
        from pettingzoo.test import api_test
        import agents, evaluate, ptt_env
        from ptt_env import aec, sb3

        certain, options = [[1, 0, 0]] * 10, {"board": "xx... ....o"}
        check_env(gym.make("toy/Avoid-v0", opponent="mcts:simulations=20"))
        env = gym.make("toy/Avoid-v0", grid=certain, render_mode="ansi")
        assert env.reset(options=options)[0].shape == (60,)
        assert env.step(2)[1:3] == (-1, True)
        assert [row.count("│") for row in env.render().splitlines() if "│" in row] == [6] * 4

        envs = gym.make_vec("toy/Avoid-v0", 3, grid=certain)
        envs.reset(options=options)
        assert envs.step([2, 8, 9])[1].tolist() == [-1, 0, -1]
        envs = sb3.make_vec_env("avoid", 2, grid=certain)
        envs.set_options(options)
        envs.reset()
        assert envs.step([2, 8])[1].tolist() == [-1, 0]
        api_test(aec.env("avoid"), num_cycles=50)
        assert len(ptt_env.symmetries("avoid")) == 4

        assert {"mcts", "td", "optimal", "sun"} & set(agents.names("avoid")) == {"mcts"}
        roster = ["mcts", "random", lambda position: position.legal.argmax()]
        board = evaluate.run_tournament(roster, game="avoid", games=200, workers=2)
        assert board.agents[0].name == "mcts" and board.agents[0].score > 0.6
        assert not any(agent.reasons for agent in board.agents)
    """
    install("")(sys.executable, "-c", textwrap.dedent(script))


def test_an_entry_point_brings_a_game_to_the_commands_and_it_can_be_solved(install):
    run = install("[ptt.games]\navoid = toy_game\n")
    words = (
        "exact",
        "optimal",
        "random",
        "--game",
        "avoid-solved",
        "--grids",
        "2",
        "--json",
        "--exploitability",
    )
    optimal, random = json.loads(run(*PTT, *words).stdout)
    assert optimal["exploitability"] == pytest.approx(0, abs=1e-12)
    assert random["regret"] > 0.1


def test_a_third_partys_agent_joins_the_zoo_and_a_broken_one_stops_nothing(install):
    entries = "lowest = bots:lowest\nunready = bots:Unready\nbroken = broken:agent\n"
    run = install(f"[ptt.agents]\n{entries}")
    done = run(*PTT, "tournament", "--game", "classic", "--games", "4", "--workers", "1", "--json")
    names = {agent["name"] for agent in json.loads(done.stdout)["agents"]}
    assert {"lowest", "td"} <= names
    assert not names & {"unready", "broken"}
    assert "broken cannot be loaded: ZeroDivisionError" in done.stderr
    assert "unready cannot be made: RuntimeError: no weights" in done.stderr
    assert "lowest" in run(*PTT, "agents").stdout


def test_a_third_partys_agent_that_raises_in_play_only_forfeits(install):
    run = install("[ptt.agents]\nfrail = bots:frail\n")
    done = run(*PTT, "tournament", "frail", "random", "--games", "40", "--workers", "1", "--json")
    frail = json.loads(done.stdout)["agents"][1]
    assert 0 < frail["errors"] < 40
    assert "TypeError" in frail["reasons"][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "classic"}, "already registered"),
        ({"cells": 81}, "differ in size"),
        ({"drawing": Drawing(3, 3, nested=True)}, "differ in size"),
        ({"lines": ((7, 8, 9),)}, "leaves the board"),
        ({"symmetries": ((0,) * 9,)}, "each cell once"),
        ({"start": (0, 0)}, "no method load"),
        ({"rule": "odd"}, "standard rule first"),
    ],
)
def test_a_description_that_does_not_hold_together_is_refused(change, cause):
    with pytest.raises(PttError, match=cause):
        register_game(replace(get_game("classic"), **{"name": "faulty"} | change))
