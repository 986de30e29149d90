"""The answers of a model file, by ProbLog's own inference."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from agents.problog_model.queries import LOSE, WIN, WIN_MINUS_LOSE, Queries
from ptt_env.rules.base import BITS, LINES, OUTCOMES
from ptt_support.arrays import Floats
from ptt_support.errors import PttError, describe
from ptt_support.textfiles import read_utf8

SHIPPED_MODEL = Path(__file__).with_name("model.pl")
_MARK_NAMES = {0: "empty", 1: "x", -1: "o"}
_SIGNS = {WIN: {"win": 1}, LOSE: {"lose": 1}, WIN_MINUS_LOSE: {"win": 1, "lose": -1}}


class Model:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_utf8(path)
        self.reuses_circuits = True

    def program(self, queries: Queries, row: int, named_odds: bool = False) -> str:
        """The whole program for one position. With `named_odds` it fits any grid."""
        positions = queries.positions
        board = positions.board[row]
        grid = positions.grids[positions.grid_index[row]]
        variant = "mended" if queries.goal == WIN_MINUS_LOSE else "paper"
        facts = [f"variant({variant}).", f"horizon({queries.horizon})."]
        for cell, (mark, odds) in enumerate(zip(board, grid.tolist(), strict=True), 1):
            facts.append(f"initial({cell}, {_MARK_NAMES[mark]}).")
            if not mark:
                terms = [f"{o}({cell})" for o in OUTCOMES] if named_odds else map(_decimal, odds)
                facts.append(f"odds({cell}, {', '.join(terms)}).")
        facts.append("counted(0, 0, 0) :- fail.")  # so that it is defined even with no line
        for line in _members(queries.counted[row]):
            facts.append(f"counted{tuple(cell + 1 for cell in LINES[line])}.")
        facts.append("% A candidate's value is pick_and(Cell, Goal) divided by pick(1, Cell).")
        facts.append("pick_and(Cell, Goal) :- pick(1, Cell), call(Goal).")
        for cell in _members(queries.candidates[row]):
            asked = (f"query(pick_and({cell + 1}, {goal}))." for goal in _SIGNS[queries.goal])
            facts.append(f"query(pick(1, {cell + 1})). {' '.join(asked)}")
        return "\n".join([self.text, "\n% ---- This position. ----\n", *facts, ""])

    def answer(self, queries: Queries) -> Floats:
        answers = queries.blank_answers()
        signs = _SIGNS[queries.goal].items()
        for row in np.flatnonzero(queries.candidates).tolist():
            chances = self._chances(queries, row)
            for cell in _members(queries.candidates[row]):
                picked = chances[f"pick(1,{cell + 1})"]
                if picked <= 0:
                    raise PttError(f"{self.path}: pick(1, {cell + 1}) must have a chance above 0")
                joint = sum(sign * chances[f"pick_and({cell + 1},{goal})"] for goal, sign in signs)
                answers[row, cell] = joint / picked
        return answers

    def _chances(self, queries: Queries, row: int) -> dict[str, float]:
        from problog.errors import ProbLogError  # late, since importing it changes PATH

        grid = queries.positions.grids[queries.positions.grid_index[row]]
        while True:
            try:
                circuit = _compile(self.program(queries, row, self.reuses_circuits))
                return _evaluate(circuit, grid)
            except (ProbLogError, RecursionError, TypeError, ValueError) as error:
                if not self.reuses_circuits:
                    raise PttError(f"ProbLog rejects {self.path}: {describe(error)}") from None
                self.reuses_circuits = False  # the model may compute with the odds: give it numbers


def _members(bits: int) -> list[int]:
    return np.flatnonzero(BITS[bits]).tolist()


def _decimal(chance: float) -> str:
    return np.format_float_positional(chance, trim="0")


@functools.lru_cache(maxsize=256)
def _compile(program: str) -> Any:
    from problog import get_evaluatable
    from problog.program import PrologString

    # Named, because with PySDD installed the default is SDD, which stalls on the empty board.
    return get_evaluatable("ddnnf").create_from(PrologString(program))


def _evaluate(circuit: Any, grid: Floats) -> dict[str, float]:
    """All queries in one pass, where ProbLog's `evaluate` takes a pass for each.

    Weights are vectors with an entry a query, in which that query's atom is forced to hold, and a
    last entry for the total. The label good(3) stands for that entry of the grid.
    """
    from problog.evaluator import SemiringProbability

    class UnderGrid(SemiringProbability):  # type: ignore[misc]
        def value(self, label: Any) -> float:
            if getattr(label, "functor", None) in OUTCOMES:
                return float(grid[int(label.args[0]) - 1, OUTCOMES.index(label.functor)])
            return float(super().value(label))

    evaluator = circuit.get_evaluator(semiring=UnderGrid())
    queries = list(circuit.queries())
    for (_, node), others in zip(queries, 1 - np.eye(len(queries) + 1), strict=False):
        if node:  # 0 is a query that always holds, and None one that never does
            true, false = evaluator.weights.get(abs(node), (1.0, 1.0))
            forced = (true, false * others) if node > 0 else (true * others, false)
            evaluator.set_weight(abs(node), *forced)
    *weights, total = evaluator.get_root_weight() * np.ones(len(queries) + 1)
    return {
        str(term): 0.0 if node is None else weight / total
        for (term, node), weight in zip(queries, weights, strict=True)
    }
