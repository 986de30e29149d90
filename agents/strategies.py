"""The ProbLog strategies.

From dos Santos Gomes, Gignoux and Batistoni, "Probabilistic Tic-Tac-Toe in ProbLog (and Python)",
2024. Each narrows the moves to candidates, and asks `problog_model/model.pl` about those.
"""

import abc
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from agents.problog_model import compiled
from agents.problog_model.inference import SHIPPED_MODEL, Model
from agents.problog_model.queries import ALL_LINES, GOAL_NAMES, LOSE, WIN, WIN_MINUS_LOSE, Queries
from agents.users_files import files_read_by
from ptt_env.agent.base import Hints, ScoringAgent
from ptt_env.games import Needs
from ptt_env.positions.base import Positions
from ptt_env.rules.base import BITS, FULL, LINE_SETS, LINES
from ptt_env.rules.small import Small
from ptt_support.arrays import Floats, Ints
from ptt_support.errors import PttError
from ptt_support.settings import Option

PROBLOG_HORIZON = 4

_ROWS, _COLUMNS = np.divmod(np.arange(9), 3)
_ADJACENT = np.maximum(abs(_ROWS[:, None] - _ROWS), abs(_COLUMNS[:, None] - _COLUMNS)) == 1
_BESIDE_TWO = (BITS @ _ADJACENT >= 2) @ (1 << np.arange(9))  # [marks]: cells beside two of them
_LINES_THROUGH = ((np.arange(FULL + 1)[:, None] & LINE_SETS) > 0) @ (1 << np.arange(8))  # [cells]
_CELLS_ON = np.bitwise_or.reduce(BITS[: ALL_LINES + 1, :8] * LINE_SETS, axis=1)  # [lines]


@dataclass
class Strategy(ScoringAgent):
    games = Needs(states=(Small,))
    exact = True
    goal: ClassVar[int]

    horizon: Annotated[int, Option("turns to look ahead", low=1, high=6)] = 3
    engine: Annotated[
        Literal["compiled", "problog"], Option("compiled or problog; they give the same answers")
    ] = "compiled"
    model: Annotated[str | None, Option("your own model file, for engine=problog")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.engine == "compiled" and self.model:
            raise PttError("a model file needs engine=problog")
        if self.engine == "problog" and self.horizon > PROBLOG_HORIZON:
            raise PttError(f"with engine=problog, horizon must be at most {PROBLOG_HORIZON}")
        self.detail = f"engine={self.engine}"
        self.hints = Hints(gains_by_threads=self.engine == "compiled")  # ProbLog holds the GIL
        self.inference = Model(Path(self.model).expanduser() if self.model else SHIPPED_MODEL)
        if self.model:
            queries = self.queries(Positions.from_boards("xoxxoo.x.", game="classic"))
            self.inference.answer(queries)  # fail now, if at all
            consulted = files_read_by(functools.partial(self.inference.answer, queries), self.model)
            self.files = (self.inference.path, *consulted)

    @abc.abstractmethod
    def preferred(self, mine: Ints) -> Ints:
        """The cells that this strategy would rather play, given its marks."""

    def queries(self, positions: Positions) -> Queries:
        self.prepare(positions.game)
        mine, theirs = positions.states.T
        empty = FULL & ~(mine | theirs)
        candidates = empty & self.preferred(mine)
        candidates = np.where(candidates, candidates, empty)
        counted = np.full(len(positions), ALL_LINES)
        if self.goal == WIN:
            free = ALL_LINES & ~_LINES_THROUGH[theirs]
            candidates &= _CELLS_ON[free]
            counted = free & _LINES_THROUGH[candidates]
        return Queries(positions, candidates, counted, self.goal, self.horizon)

    def values(self, positions: Positions) -> Floats:
        """Each candidate's query value; NaN for other cells."""
        return self._answer(self.queries(positions))

    def explain_move(self, position: Positions) -> dict[str, Any]:
        queries = self.queries(position)
        candidates = (np.flatnonzero(BITS[queries.candidates[0]]) + 1).tolist()
        counted = np.flatnonzero(BITS[queries.counted[0]])
        lines = [[cell + 1 for cell in LINES[line]] for line in counted]
        aim = "lowest" if self.goal == LOSE else "highest"
        measure = GOAL_NAMES[self.goal]
        words = (
            f"Candidates: {', '.join(map(str, candidates)) or 'none, so any empty cell is played'}",
            f"Counted lines: {', '.join('-'.join(map(str, line)) for line in lines) or 'none'}",
            f"It plays the {aim} {measure} within {self.horizon} turns.",
        )
        return {
            "keys": {"measure": measure, "candidates": candidates, "counted_lines": lines},
            "scores": self._answer(queries),
            "words": words,
            "program": self.inference.program(queries, 0),
        }

    def _answer(self, queries: Queries) -> Floats:
        if self.engine == "problog":
            return self.inference.answer(queries)
        return compiled.answer(queries)

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        queries = self.queries(positions)
        scores = self._answer(queries)
        if self.goal == LOSE:
            scores *= -1
        stuck = np.flatnonzero(queries.candidates == 0)  # there it plays any empty cell
        scores[stuck] = np.where(positions.legal[stuck], 0.0, np.nan)
        return scores


class _Fast(Strategy):
    def preferred(self, mine: Ints) -> Ints:
        return _BESIDE_TWO[mine]  # type: ignore[no-any-return]


class _Conquer(Strategy):
    def preferred(self, mine: Ints) -> Ints:
        return ~_BESIDE_TWO[mine]  # type: ignore[no-any-return]


class WinFast(_Fast):
    """Plays beside two of its marks, for the highest P(win)."""

    name = "win-fast"
    goal = WIN
    version = 1


class ConquerAggressive(_Conquer):
    """Spreads out, for the highest P(win)."""

    name = "conquer-aggressive"
    goal = WIN
    version = 1


class TieFast(_Fast):
    """Plays beside two of its marks, for the lowest P(lose)."""

    name = "tie-fast"
    goal = LOSE
    version = 1


class ConquerDefensive(_Conquer):
    """Spreads out, for the lowest P(lose)."""

    name = "conquer-defensive"
    goal = LOSE
    version = 1


class Lookahead(Strategy):
    """The ProbLog model with its flaws mended, for the highest P(win) − P(lose)."""

    name = "lookahead"
    goal = WIN_MINUS_LOSE
    version = 1

    def preferred(self, mine: Ints) -> Ints:
        return np.full_like(mine, FULL)
