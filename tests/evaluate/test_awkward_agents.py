"""What the routes say and do about agents with memory, faults, namesakes and known grids."""

import json
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import agents
from evaluate import Tracker, analyse, run_tournament
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.summary import Summary
from ptt_env import Positions, PttError, as_agent, sample_grids
from ptt_env.games import get_game
from ptt_env.solver.grid_batch import GridBatch
from tests.plain import images_of
from tests.support import DATA, start, wait_until

ENV = "ptt/ProbabilisticTicTacToe-v1"
LOWEST = "print('noise')\ndef agent(position):\n    return position.legal.argmax()\n"
CLUSTER = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}


def entrant(name):
    return shutil.copy(DATA / "entrants" / f"{name}.py", ".")


def test_a_reset_that_needs_arguments_is_not_called():
    class Learner:
        def reset(self, env):
            raise AssertionError

        def __call__(self, position):
            return position.legal.argmax()

    assert not analyse(Learner().__call__, grids=1, declare_exact=True).estimated
    gym.make(ENV, opponent=Learner()).reset(seed=0)
    board = run_tournament([Learner(), "random"], games=4, workers=1)
    assert not any(row.reasons for row in board.agents)


def test_an_illegal_move_is_counted_and_explained(ptt):
    words = (entrant("sometimes_illegal"), "--declare-exact", "--grids", 2)
    with pytest.warns(UserWarning, match="on [xo.]{9}: cell 5 .* it is taken; position.legal"):
        found = analyse(words[0], declare_exact=True, grids=2)
    assert 0.01 < found.illegal < found.loss
    assert f"loses {found.illegal:.2%} of its games by an illegal move" in ptt("exact", *words)
    assert f"loses {found.illegal:.2%} of its games on benchmark" in ptt("report", *words)


def test_a_report_is_exact_on_every_set_and_resumes_quietly_without_its_agents(ptt):
    Path("ppo.py").write_text(LOWEST)
    words = ("--out", "out", "--json", "--quiet")
    whole = ptt("report", "ppo.py", "--declare-exact", "--grids", 2, *words)
    card = json.loads(whole)
    assert card["references"][0] == "ppo (reference)"
    assert not any(test["regrets"]["ppo"]["estimated"] for test in card["tests"])
    stored = json.loads(Path("out/report.json").read_text())
    Path("out/report.json").write_text(json.dumps(stored | {"tests": stored["tests"][:2]}))
    assert ptt("report", "--resume", *words) == whole
    assert (
        "noise"
        not in start("report", "ppo.py", "--grids", 1, "--declare-exact", "--quiet").communicate()[
            1
        ]
    )


def test_a_repeated_label_among_the_references_is_shown_twice(ptt):
    words = ("sun", "--references", "a=td", "a=random", "--grids", 1, "--json")
    assert json.loads(ptt("report", *words))["references"] == ["a", "a (reference)"]


def test_declaring_exact_without_asking_for_it_warns():
    with pytest.warns(UserWarning, match="does nothing without --exact"):
        run_tournament(["td", "random"], games=4, declare_exact=True, workers=1)


def test_a_broken_entrant_leaves_the_others_intervals_alone():
    roster, settings = ["td", "sun", "random"], {"games": 200, "workers": 1}
    alone = {row.name: row for row in run_tournament(roster, **settings).agents}
    *others, broken = run_tournament([*roster, entrant("crashes_in_numpy")], **settings).agents
    assert all(row.rating_margin < 1.5 * alone[row.name].rating_margin for row in others)
    assert broken.errors == broken.games
    assert broken.regret <= 0.5


def test_epsilon_keeps_the_weights_in_the_fingerprint():
    agent = agents.make("ppo:epsilon=0.1")
    agent.prepare(get_game("probabilistic-4x4"))
    assert "ppo-probabilistic-4x4.npz" in [file.name for file in agent.files]


def test_a_tracker_that_cannot_fit_is_refused_at_once():
    with pytest.raises(PttError, match=r"would take 6\d\.\d GB.*give fewer grids"):
        Tracker("probabilistic-4x4", grids=200)


def test_a_finished_job_leaves_the_agents_of_other_jobs_running():
    distributed = pytest.importorskip("distributed")
    loads = Path("loads").absolute()
    Path("other").mkdir()
    Path("other/slow.py").write_text(
        f"import os, time\nprint('.', end='', file=open({str(loads)!r}, 'a'))\n"
        f"def agent(position):\n    while os.path.exists({str(Path('hold').absolute())!r}) "
        f"and os.path.getsize({str(loads)!r}) > 2:\n        time.sleep(0.01)\n"
        "    return position.legal.argmax()\n"
    )
    Path("hold").touch()
    with distributed.LocalCluster(n_workers=1, threads_per_worker=3, **CLUSTER) as cluster:
        settings, found = {"games": 4, "scheduler": cluster.scheduler_address}, []
        roster = ["other/slow.py", "random"]
        held = threading.Thread(
            target=lambda: found.append(run_tournament(roster, move_time=100, **settings))
        )
        held.start()
        wait_until(lambda: loads.exists() and loads.stat().st_size > 2)  # twice in its trial
        run_tournament(["td", "random"], out="quick", **settings)
        Path("hold").unlink()
        held.join()
    assert not any(row.reasons for row in found[0].agents)
    assert loads.read_text() == "..."


def test_losing_the_scheduler_gives_the_command_that_resumes():
    distributed = pytest.importorskip("distributed")
    brief = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "3s"})
    with brief, distributed.LocalCluster(n_workers=1, threads_per_worker=1, **CLUSTER) as cluster:

        def sabotage():
            wait_until(lambda: any(Path("far/parts").glob("*.npz")))
            cluster.sync(cluster.scheduler.close)

        threading.Thread(target=sabotage).start()
        far = {"out": "far", "scheduler": cluster.scheduler_address}
        with pytest.raises(PttError, match=r"was lost.*ptt tournament --resume --out far"):
            run_tournament(["td", "mcts"], games=10**5, **far)


@pytest.mark.filterwarnings("ignore:.*by an illegal move")
def test_an_estimate_stays_on_the_scale():
    """In a few games, the moves can give away more than there was to lose."""

    def worst_then_illegal(position):
        odds = np.where(position.legal, position.grid @ [1, 0, -1], 2)
        return odds.argmin() if position.legal.sum() > 6 else position.legal.argmin()

    for seed in range(8):
        found = analyse(worst_then_illegal, grids=1, games=8, seed=seed, blunders=0)
        assert 0.3 < found.regret <= 0.5
        assert found.score >= 0


def test_compiling_is_not_charged_to_an_agent(monkeypatch):
    """A clock that only compiling moves shows it, whatever the machine's speed."""
    clock = [0.0]
    monkeypatch.setattr("ptt_env.agent.in_process.seconds_preparing", lambda: clock[0])
    monkeypatch.setattr(
        "ptt_env.agent.in_process.time", SimpleNamespace(perf_counter=lambda: clock[0])
    )

    def compiles(position):
        clock[0] += 5
        return position.legal.argmax()

    position = Positions.from_boards(".........", game="classic")
    assert as_agent(compiles).answer(position, np.random.default_rng(0)).seconds == 0


def test_the_worst_blunders_of_one_block_are_all_kept():
    grids = GridBatch(get_game("probabilistic"), sample_grids(20))
    losses = {}

    def note_losses(starter, side, games, positions, answers):
        values = np.nan_to_num(positions.move_values())
        for row in range(len(positions) if side == 0 else 0):
            loss = values[row].max() - values[row] @ answers.probabilities[row]
            board = images_of(positions.board[row])
            losses[board] = max(loss, losses.get(board, 0))

    sides = Referee(as_agent(lambda p: p.legal.argmax())), Referee(agents.make("optimal"))
    duel = play_duel(Block(0, 0, grids), sides, judged=0, watcher=note_losses)
    shown = [blunder["loss"] for blunder in Summary([duel]).blunders(grids.game, 0)]
    assert shown == pytest.approx(sorted(losses.values(), reverse=True)[:3])
