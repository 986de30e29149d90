"""Analysis on reachable boards only, estimates, and comparisons."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import agents
from evaluate import analyse
from evaluate.analysis.analyst import Analyst, Totals
from ptt_env import PttError, as_agent, sample_grids
from ptt_env.games import get_game
from tests.support import GRID

FIGURES = ("win", "loss", "tie", "score", "regret")
GAME = get_game("probabilistic")


def asked(name, calls=None, **options):
    """The agent behind a function, so that no shortcut applies."""
    agent = agents.make(name)

    def answer(positions):
        (calls if calls is not None else []).append(len(positions))
        return agent.policy(positions, np.random.default_rng(0))

    return as_agent(answer, batched=True, name=name, **{"exact": True} | options)


@pytest.mark.parametrize(
    ("name", "against", "game"),
    [
        ("td", "optimal", "probabilistic"),
        ("random", "optimal", "probabilistic"),
        ("sun:epsilon=0.1", "random", "probabilistic"),
        ("line-weights", "sun", "probabilistic"),
        ("sun", "optimal", "classic"),
        ("best-odds", "optimal", "probabilistic-2x5"),
    ],
)
def test_reachable_figures_equal_the_full_ones(name, against, game, monkeypatch):
    monkeypatch.setattr("evaluate.analysis.reach._BOARDS_A_LAYER", 4000)
    monkeypatch.setattr("evaluate.analysis.reach._BOARDS_A_CALL", 1024)
    settings = {"against": against, "game": game, "grids": 1 if game == "classic" else 9}
    if game != "classic":
        settings["grid"] = "wild"  # where a cell's neutral or bad odds may be 0
    full, reached = (analyse(asked(name), exploitability=e, **settings) for e in (True, False))
    for ours, theirs in (reached, full), (reached.first, full.first), (reached.second, full.second):
        for figure in FIGURES:
            np.testing.assert_allclose(
                ours.by_grid[figure], theirs.by_grid[figure], atol=1e-9, rtol=0
            )
    assert [(b.board, b.played, b.grid) for b in reached.blunders] == [
        (b.board, b.played, b.grid) for b in full.blunders
    ]
    assert [b.visits for b in reached.blunders] == pytest.approx([b.visits for b in full.blunders])
    assert (reached.exploitability, reached.estimated) == (None, False)
    assert set(full.by_grid) - set(reached.by_grid) == {"exploitability"}


def test_few_boards_are_asked_about_in_few_batches():
    analyse(asked("td", calls := []), grids=100, exploitability=False, blunders=0)
    assert sum(size > 8 for size in calls) <= 9  # beside its trial, and the checks for draws
    assert 200 < sum(calls) / 100 < 700
    assert all(size.bit_count() == 1 for size in calls if size > 8)  # few for JAX to compile for


def test_only_boards_that_can_arise_are_asked_about():
    def careful(position):
        assert position.board.sum() in (0, -1)
        return position.legal

    found = analyse(careful, game="classic", exploitability=False, declare_exact=True)
    assert found.regret == pytest.approx(analyse("random", game="classic").regret)


@pytest.mark.parametrize("exploitability", [True, False])
def test_a_false_declaration_is_found_even_late_in_the_game(exploitability):
    def wavering(position):
        legal = np.flatnonzero(position.legal)
        return position.rng.choice(legal) if len(legal) < 4 else legal[0]

    with pytest.raises(PttError, match="answers the same board differently"):
        analyse(wavering, grids=2, declare_exact=True, exploitability=exploitability)


@pytest.mark.parametrize("against", ["optimal", "td"])
@pytest.mark.parametrize(("game", "grid"), [("probabilistic", GRID), ("classic", None)])
def test_estimates_cover_the_exact_figures(game, grid, against):
    settings = {"against": against, "game": game, "grid": grid, "blunders": 0}
    exact, covered = analyse("sun:epsilon=0.05", **settings), 0
    for seed in range(100):
        found = analyse(asked("sun:epsilon=0.05", exact=False), games=200, seed=seed, **settings)
        gaps = (
            abs(getattr(found, f) - getattr(exact, f)) <= found.margins[f]
            for f in ("score", "regret")
        )
        covered += np.array(list(gaps))
    assert found.estimated
    assert found.margins["score"] < found.margins["win"] or game == "classic"
    assert (covered >= 90).all()


def test_too_many_boards_give_an_estimate(monkeypatch):
    monkeypatch.setattr("evaluate.analysis.reach.MOST_MOVES", 1000)
    spread, narrow = (analyse(asked(n), grids=20, exploitability=False) for n in ("random", "td"))
    assert (spread.estimated, narrow.estimated) == (True, False)
    assert spread.regret == pytest.approx(analyse("random", grids=20).regret, abs=0.01)


def test_too_many_questions_give_an_estimate_unless_each_answer_is_one_move(monkeypatch):
    monkeypatch.setattr("evaluate.analysis.analyst.QUESTIONS", 1000)
    settings = {"grids": 30, "games": 300, "exploitability": False, "declare_exact": True}
    even = analyse(lambda position: position.legal * 1.0, **settings)
    assert even.estimated
    assert even.regret == pytest.approx(analyse("random", grids=30).regret, abs=0.01)
    assert not analyse(lambda position: position.legal.argmax(), **settings).estimated


@pytest.mark.parametrize(("batched", "estimated"), [(True, False), (False, True)])
def test_a_batch_counts_as_fewer_questions(batched, estimated, monkeypatch):
    monkeypatch.setattr("evaluate.analysis.analyst.QUESTIONS", 1000)
    even = as_agent(lambda shown: shown.legal * 1.0, batched=batched, exact=True)
    done = []
    analyst = Analyst(GAME, sample_grids(2), exploitability=False, games=4, on_progress=done.append)
    assert analyst.analyse([even])[0].estimated == estimated
    assert done == [2]


def test_a_worker_leaves_too_many_questions_to_the_games():
    even = Totals(as_agent(lambda position: position.legal * 1.0, exact=True))
    game = get_game("probabilistic-3x4")
    Analyst(game, sample_grids(2, game=game), games=0).fill_in([even])
    assert "only an estimate" in even.failure


def test_a_comparison_is_paired():
    ours, theirs = (analyse(name, grids=30) for name in ("win-fast", "conquer-aggressive"))
    difference, by_grid = ours.compare(theirs), ours.by_grid["win"] - theirs.by_grid["win"]
    assert difference.win == pytest.approx(ours.win - theirs.win)
    assert difference.margins["win"] == pytest.approx(2.0452 * by_grid.std(ddof=1) / 30**0.5, 0.02)
    assert json.loads(json.dumps(dataclasses.asdict(ours)))["win"] == ours.win
    with pytest.raises(PttError, match="same grids"):
        ours.compare(analyse("td", grid="abraham", grids=30))


def test_the_command_marks_estimates_and_compares(ptt):
    Path("mine.py").write_text("def agent(position): return position.legal.argmax()")
    words = ("exact", "td", "mine.py", "--grids", 3, "--no-exploitability", "--games", 60)
    printed = ptt(*words)
    assert "mine (estimate)" in printed
    assert "exploitability" not in printed
    assert "Regret of mine less that of td" in printed
    td, mine = json.loads(ptt(*words, "--declare-exact", "--json"))
    assert not mine["estimated"]
    assert mine["difference"]["regret"] == pytest.approx(mine["regret"] - td["regret"])


def test_an_analysis_shows_as_a_table_in_which_names_stay_text():
    shown = analyse("<b>=td", grids=2)._repr_html_()
    assert "<td>&lt;b&gt;</td><td>either</td>" in shown


def test_an_agent_with_a_reset_is_shown_one_game_at_a_time():
    class Opener:
        def reset(self):
            self.turn = 0

        def __call__(self, position):
            self.turn += 1
            assert (self.turn == 1) == (np.count_nonzero(position.board) <= 1)
            return position.legal.argmax()

    assert analyse(Opener(), game="classic", games=10, blunders=0, declare_exact=True).estimated
