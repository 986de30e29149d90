"""Regret against samples, for any training loop."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np

from evaluate.analysis.analysing import enter
from evaluate.analysis.analyst import Analyst
from evaluate.curves import CURVE_FILES, Curve, Point, draw_curve, write_curve
from evaluate.duels import Block, play_duel
from ptt_env import dice
from ptt_env.agent import Agent
from ptt_env.baselines import Random
from ptt_env.games import STANDARD, Game, get_game
from ptt_env.grids.source import GridSource, grid_source
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit
from ptt_support.arrays import Bytes
from ptt_support.errors import PttError
from ptt_support.plots import as_png, save_plot
from ptt_support.settings import read_count
from ptt_support.storage import side_file

VALIDATION_GRIDS = 32
KEPT_BYTES = 3 * 2**29  # of solutions, by default: four grids of 4×4
YARDSTICK_GAMES = 200
ESTIMATE_GAMES = 1000


class Tracker:
    """Measures a learner on validation grids, which it keeps solved and which no test set shares.

    `grid` is a sampler or a pool, and `grids` how many to use: 32 by default, or fewer where their
    solutions are large. A game that is not solved is measured by the score against `random`.
    """

    def __init__(
        self,
        game: str = "probabilistic",
        *,
        rule: str = STANDARD,
        grid: Any = None,
        grids: int | None = None,
        exploitability: bool | None = False,
        unit: str = "samples",
    ) -> None:
        self.game, self.unit = get_game(game, rule), unit
        self.curve: Curve = []
        self._source, self._analyst = grid_source(self.game, grid), None
        if self.game.solvable:
            chosen = self._source.numbered(dice.key("validation"), 0, self._count(grids))
            self._analyst = Analyst(
                self.game,
                chosen,
                exploitability=exploitability,
                games=ESTIMATE_GAMES,
                keep_solved=True,
            )

    def _count(self, grids: int | None) -> int:
        count = min(VALIDATION_GRIDS, grids_that_fit(self.game, KEPT_BYTES))
        count = count if grids is None else read_count(grids, "grids", low=1)
        return count if self._source.pool is None else min(count, len(self._source.pool))

    def record(self, samples: int, agent: Any) -> Point:
        """Measure an agent, a spec or a function after this many samples, and return the point.

        A function must make no random draws, which is checked; it may return probabilities.
        """
        point: Point = {self.unit: read_count(samples, "samples", low=0)}
        if self.curve and point[self.unit] < self.curve[-1][self.unit]:
            raise PttError(f"{self.unit} went back to {samples:,}; use a new Tracker for each run")
        self.curve.append(point := point | self._measure(enter(agent, declare_exact=True)))
        return point

    def _measure(self, agent: Agent) -> dict[str, float]:
        if self._analyst is None:
            outcomes = play_yardstick(self.game, self._source, agent, Random(), "validation")
            return {"score against random": float(outcomes.mean() / 2)}
        (found,) = self._analyst.analyse([agent])
        gaps = {"regret": found.regret}
        if self._analyst.exploitability:  # an estimate has none
            gaps["exploitability"] = (
                np.nan if found.exploitability is None else found.exploitability
            )
        return {name: max(gap, 0.0) for name, gap in gaps.items()}

    def save(self, folder: str | os.PathLike[str], title: str = "") -> None:
        """Write `curve.csv` and `curve.png` in this folder."""
        if not self.curve:
            raise PttError("there is nothing to save yet; call record() first")
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_curve(Path(folder), self.curve)
        with side_file(Path(folder, CURVE_FILES[1])) as path:
            save_plot(draw_curve(self.curve, title or str(self.game)), path)

    def _repr_png_(self) -> bytes | None:
        return as_png(draw_curve(self.curve, str(self.game))) if self.curve else None


def play_yardstick(
    game: Game, source: GridSource, agent: Agent, opponent: Agent, purpose: str
) -> Bytes:
    """The outcomes of a fixed set of games, for the games that are not solved."""
    key, player = dice.key(purpose), copy.copy(agent)
    player.name = "learner"  # the dice depend on the names, and must not on a run's folder
    block = Block(
        key, 0, GridBatch(game, source.numbered(key, 0, YARDSTICK_GAMES // 2)), game.openings
    )
    return play_duel(block, (player, opponent)).outcomes
