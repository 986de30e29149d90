"""`ptt bench --game hidden-odds`."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from evaluate import Tracker
from ptt_env import PttError
from ptt_env.bench.tasks import Task
from ptt_env.codes import Winner
from tests.support import ROOT

GAME = "hidden-odds"
LEARNER = '''"""Learns how much each kind of draw speaks for a cell."""
import numpy as np
from ptt_env import as_agent

def learn(task):
    envs = task.make_vec(100)
    observation, info = envs.reset()
    seen, paid = [], []
    while task.samples + 100 <= task.budget:
        actions = (np.random.random((100, 9)) * info["action_mask"]).argmax(axis=1)
        seen.append(observation.reshape(100, 9, 6)[range(100), actions, 2:])
        observation, rewards, _, _, info = envs.step(actions)
        paid.append(rewards)
    weights = np.linalg.lstsq(np.concatenate(seen), np.concatenate(paid))[0]

    @as_agent(batched=True)
    def agent(positions):
        worth = positions.observation.reshape(-1, 9, 6)[..., 2:] @ weights
        return np.where(positions.legal, worth, -np.inf).argmax(axis=1)

    return agent
'''


def test_our_trainers_say_that_they_do_not_play_it(refused):
    assert "the trainer td does not play hidden-odds" in refused("bench", "td", "--game", GAME)


def test_a_learner_is_measured_by_game_with_shifts_and_a_control(ptt):
    Path("shares.py").write_text(LEARNER)
    ptt("bench", "shares.py", "--game", GAME, "--budgets", 10**5, "--seeds", 0, "--out", "entry")
    entry = json.loads(Path("entry/entry.json").read_text())
    (run,) = entry["runs"]
    assert (entry["track"], entry["uses"], entry["failures"]) == ("model-free", [], [])
    assert run["regret"] < 0.28 < entry["random"] < entry["control"]
    assert np.mean(run["regret_by_game"]) == pytest.approx(run["regret"])
    assert run["regret_by_game"][19] < run["regret_by_game"][0] - 0.05
    assert set(run["shifts"]) == {"traps", "sticky", "sharp", "wild"}
    assert "shares" in ptt("scoreboard", "entry", "--out", "board")


def test_the_recurrent_example_learns_to_remember():
    pytest.importorskip("torch").set_num_threads(1)
    task = Task(GAME, 0, 20_000, "model-free")
    learn = runpy.run_path(str(ROOT / "examples/recurrent.py"))["learn"]
    learn.__globals__.update(BATCH=4, UPDATES=4, WEIGHT_DECAY=0)  # to suit so short a run
    agent = learn(task)
    assert 0.9 * task.budget < task.samples <= task.budget
    # With no memory, the best is the 0.19 of `prior-mean`.
    assert Tracker(GAME, grids=100).record(0, agent)["regret"] < 0.18


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_sample_is_a_move_and_the_control_pays_for_each_lost_game(mode):
    tasks = [Task(GAME, 0, 10**4, "model-free", is_control) for is_control in (False, True)]
    real, control = (task.make_vec(8, games=3, autoreset_mode=mode) for task in tasks)
    control.reset()
    _, info = real.reset()
    moves = 0
    over = np.zeros(8, bool)
    for _ in range(40):
        moves += 8 if mode == "SameStep" else 8 - over.sum()
        actions = info["action_mask"].argmax(axis=1)
        _, rewards, over, _, info = real.step(actions)
        _, flipped, _, _, told = control.step(actions)
        assert (flipped == -rewards).all()
        assert ((info["winner"] == Winner.AGENT) == (told["winner"] == Winner.OPPONENT)).all()
    assert tasks[0].samples == moves
    with pytest.raises(PttError, match="`feedback` needs the track"):
        tasks[0].make(feedback=True)
