import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.problog_model import inference
from benchmarks.positions import random_positions
from ptt_env import Positions, PttError, sample_grids
from tests.support import GRID, GRID_FILE, REFERENCE

PAPER = ["win-fast", "conquer-aggressive", "tie-fast", "conquer-defensive"]
MODEL = inference.SHIPPED_MODEL.read_text()


def by_cell(values):
    return {str(cell): value for cell, value in enumerate(values, 1) if not np.isnan(value)}


@pytest.mark.parametrize("grid", REFERENCE)
@pytest.mark.parametrize("name", PAPER)
def test_reference_queries(name, grid):
    boards = REFERENCE[grid]["boards"]
    found = agents.make(name).values(Positions.from_boards(list(boards), REFERENCE[grid]["grid"]))
    for values, known in zip(found, boards.values(), strict=True):
        assert by_cell(values) == pytest.approx(known[name], abs=1e-9)


@pytest.mark.parametrize(("name", "cells"), list(zip(PAPER, ["45", "9"] * 2, strict=True)))
def test_the_papers_worked_example(name, cells):
    (values,) = agents.make(name).values(Positions.from_boards("xox..oxo.", GRID))
    assert list(by_cell(values)) == list(cells)


@pytest.mark.parametrize(("horizon", "fewest"), [(1, 0), (2, 1), (3, 4), (4, 8)])
@pytest.mark.parametrize("name", [*PAPER, "lookahead"])
def test_the_compiled_engine_equals_problog(name, horizon, fewest):
    positions = random_positions("probabilistic", 3, horizon + len(name), fewest=fewest, under=10)
    positions.grid_batch.grids[0] = REFERENCE["extreme"]["grid"]
    ours, theirs = (
        agents.make(f"{name}:horizon={horizon},engine={e}") for e in ("compiled", "problog")
    )
    np.testing.assert_allclose(ours.values(positions), theirs.values(positions), atol=1e-12, rtol=0)


def test_one_circuit_serves_every_grid():
    positions = Positions.from_boards(["xo..x.o.."] * 5, sample_grids(5))
    inference._compile.cache_clear()
    found = agents.make("tie-fast:engine=problog").values(positions)
    assert inference._compile.cache_info().misses == 1
    np.testing.assert_allclose(found, agents.make("tie-fast").values(positions), atol=1e-12)


def test_a_users_model_that_computes_with_the_odds():
    Path("mine.pl").write_text(
        MODEL.replace(
            "\nwin :- turn(T),",
            "\nwin :- odds(C, G, _, _), G > 0.7, pick(1, C).\nunused :- turn(T),",
        )
    )
    values = agents.make("win-fast:engine=problog,model=mine.pl").values(
        Positions.from_boards("xox..oxo.", GRID)
    )
    assert by_cell(values[0]) == pytest.approx({"4": 0, "5": 1})


@pytest.mark.parametrize(
    ("options", "model", "cause"),
    [
        ("horizon=7", "", "horizon must be at most 6"),
        ("horizon=5,engine=problog", "", "horizon must be at most 4"),
        ("engine=prolog", "", "did you mean 'problog'"),
        ("model=m.pl", MODEL, "needs engine=problog"),
        ("engine=problog,model=none.pl", "", "none.pl: no such file"),
        ("engine=problog,model=m.pl", "win :- (.", "ProbLog rejects m.pl"),
        ("engine=problog,model=m.pl", "win.", "ProbLog rejects m.pl: UnknownClause"),
        ("engine=problog,model=m.pl", MODEL.replace("1 / K", "9 / K"), "ProbLog rejects m.pl"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes(options, model, cause, refused):
    Path("m.pl").write_text(model)
    assert cause in refused("explain", f"lookahead:{options}")


def test_explain_shows_the_reasoning_and_a_program_that_runs(ptt):
    words = ("explain", "win-fast", "--grid", GRID_FILE, "--board", "xox..oxo.")
    printed = ptt(*words)
    for part in (
        "engine=compiled",
        "Candidates: 4, 5",
        "1-4-7, 1-5-9, 3-5-7",
        "0.834722",
        "0.7917",
    ):
        assert part in printed
    Path("program.pl").write_text(ptt(*words, "--program"))
    command = [Path(sys.executable).with_name("problog"), "program.pl"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    chances = {term.strip(): float(p) for term, p in (line.split(":") for line in lines)}
    assert chances["pick_and(5,win)"] / chances["pick(1,5)"] == pytest.approx(0.8347222, abs=1e-6)


def test_explain_other_agents(ptt, refused):
    moves = json.loads(ptt("explain", "mcts", "--game", "ultimate", "--json"))["moves"]
    assert max(moves, key=lambda move: move["score"])["probability"] > 0
    assert "optimal value" in ptt("explain", "sun")
    assert "has no program" in refused("explain", "sun", "--program")
    assert "sun does not play ultimate" in refused("explain", "sun", "--game", "ultimate")
    with pytest.raises(PttError, match="unknown option 'depth'"):
        agents.make("win-fast:depth=2")
