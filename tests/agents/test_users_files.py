"""A user's file that decides how one of our agents plays counts in that agent's fingerprint."""

import importlib
import shutil
import sys
import threading
from pathlib import Path

import pytest

from agents.alphabeta import AlphaBeta
from agents.learned import SHIPPED
from agents.problog_model.inference import SHIPPED_MODEL
from evaluate import analyse, run_tournament
from evaluate.arena.entrants import player_for
from evaluate.tournament.config import Config

EVALUATION = """
import json, pathlib
import my_scale

def score(board):
    weights = json.loads(pathlib.Path("weights.json").read_text())
    return my_scale.SCALE * float(board @ weights)
"""


def fingerprint(spec):
    return player_for(spec, Config(game="classic")).fingerprint()


def add_a_line(name):
    with Path(name).open("a") as file:
        file.write("\n")


@pytest.fixture
def evaluation(monkeypatch, tmp_path):
    Path("my_evaluation.py").write_text(EVALUATION)
    Path("my_scale.py").write_text("SCALE = 1")
    Path("weights.json").write_text("[3, 1, 3, 1, 5, 1, 3, 1, 3]")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("my_evaluation", None)
    sys.modules.pop("my_scale", None)


@pytest.mark.parametrize("form", ["file", "module", "function"])
def test_an_evaluation_counts_with_what_it_imports_and_reads(form, evaluation):
    def agent():
        if form == "function":
            return AlphaBeta(evaluation=importlib.import_module("my_evaluation").score)
        return f"alphabeta:evaluation=my_evaluation{'.py' if form == 'file' else ''}:score"

    seen = [fingerprint(agent())]
    assert fingerprint(agent()) == seen[0]
    for name in "my_evaluation.py", "my_scale.py", "weights.json":
        add_a_line(name)
        seen.append(fingerprint(agent()))
    assert len(set(seen)) == 4


def test_a_resumed_tournament_plays_anew_after_an_evaluations_data_changed(evaluation):
    roster = {"mine": "alphabeta:depth=1,evaluation=my_evaluation:score", "random": "random"}

    def score(**settings):
        results = run_tournament(roster, game="classic", games=40, workers=1, **settings)
        return {row.name: row.score for row in results.agents}["mine"]

    before = score(out="t")
    Path("weights.json").write_text("[-3, -1, -3, -1, -5, -1, -3, -1, -3]")
    assert score(out="t", resume=True) == score(out="fresh") != before


def test_an_evaluation_that_cannot_be_pickled_is_still_analysed():
    lock = threading.Lock()

    def centre(board):
        with lock:
            return board[4]

    def regret(function):
        return analyse(AlphaBeta(depth=1, evaluation=function), game="classic").regret

    assert regret(centre) == regret(lambda board: board[4])


def test_a_problog_model_counts_with_the_files_that_it_consults():
    Path("mine.pl").write_text(":- consult('rules.pl').")
    shutil.copy(SHIPPED_MODEL, "rules.pl")
    spec = "win-fast:engine=problog,model=mine.pl"
    seen = [fingerprint(spec)]
    assert fingerprint(spec) == seen[0]
    for name in "mine.pl", "rules.pl":
        add_a_line(name)
        seen.append(fingerprint(spec))
    assert len(set(seen)) == 3


@pytest.mark.parametrize("spec", ["alphabeta:evaluator=run", "mcts:evaluator=run"])
def test_an_evaluators_run_counts(spec):
    Path("run").mkdir()
    shutil.copy(SHIPPED / "td-net-classic.npz", "run/weights.npz")
    before = fingerprint(spec)
    shutil.copy(SHIPPED / "td-net-probabilistic.npz", "run/weights.npz")
    assert fingerprint(spec) != before
