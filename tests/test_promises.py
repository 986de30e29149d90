"""What a release stored still opens, and what it computed stays the same.

`data/format-N` was written by the release that brought in format N. Never write it again.
"""

import hashlib
import json
import shutil
from pathlib import Path

import gymnasium as gym
import pytest

import agents
import evaluate
import ptt_env
from ptt_support.storage import FORMAT_VERSION
from tests.support import DATA, ENV_IDS

TRAJECTORIES = {
    "probabilistic": "4765ba521d2bc445",
    "classic": "bde52a62c55a5ba6",
    "ultimate": "bc2a3ce7281aefef",
    "probabilistic-ultimate": "126e317c053e28f3",
}


def trajectory(game):
    env, digest = gym.make(ENV_IDS[game]), hashlib.sha256()
    observation, info = env.reset(seed=2026)
    for turn in range(300):
        legal = info["action_mask"].nonzero()[0]
        observation, reward, over, _, info = env.step(legal[turn % len(legal)])
        digest.update(observation.astype("<f4").tobytes() + repr((reward, over)).encode())
        if over:
            observation, info = env.reset()
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("game", TRAJECTORIES)
def test_v0_trajectories_are_pinned(game):
    assert trajectory(game) == TRAJECTORIES[game]


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request):
    shutil.copytree(DATA / f"format-{request.param}", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(("algorithm", "more"), [("td", "--episodes"), ("ppo", "--steps")])
def test_old_runs_play_as_they_did_and_train_on(algorithm, more, stored, ptt):
    recorded = json.loads(Path(algorithm, "run.json").read_text())["results"][0]
    assert evaluate.analyse(algorithm + "/", game="classic").regret == pytest.approx(
        recorded["regret"]
    )
    if algorithm == "ppo":
        pytest.importorskip("sb3_contrib")
    ptt(f"train {algorithm}", "--resume", "--out", algorithm, more, 2048)
    assert json.loads(Path(algorithm, "run.json").read_text())["done"] == 2048


def test_an_old_tournament_opens_whole(stored, ptt, monkeypatch):
    def read(text):
        return json.loads(text, parse_float=lambda number: round(float(number), 6))

    recorded = read(Path("tournament/results.json").read_text())
    monkeypatch.setattr(
        "evaluate.tournament.running.run_tasks", None
    )  # nothing may be played again
    found = read(ptt("tournament", "--resume", "--out", "tournament", "--json"))
    assert found["pairings"] == recorded["pairings"]
    for now, then in zip(found["agents"], recorded["agents"], strict=True):
        assert {key: now[key] for key in then} == then


def test_a_newer_format_is_refused_by_name(stored, refused):
    for name, words in (
        ("td/run.json", ["exact", "td/"]),
        ("tournament/tournament.json", ["tournament", "--resume", "--out", "tournament"]),
    ):
        Path(name).write_text(json.dumps(json.loads(Path(name).read_text()) | {"version": 99}))
        assert f"{name} has format version 99" in refused(*words)


def test_the_public_names():
    names = "Agent Position Positions PttError as_agent "
    names += "read_grids sample_grids solve symmetries tabular transitions"
    for package, promised in (
        (ptt_env, names),
        (agents, "make names"),
        (evaluate, "Tracker analyse plot_curves run_tournament"),
    ):
        assert package.__all__ == promised.split()
        assert all(callable(getattr(package, name)) for name in package.__all__)
