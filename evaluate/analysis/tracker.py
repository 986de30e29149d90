"""Regret against samples, for any training loop."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evaluate.analysis.analysing import analyse_and_warn, warn_of_illegal_moves
from evaluate.analysis.analyst import Analyst
from evaluate.analysis.curves import CURVE_FILES, ESTIMATED, Curve, Point, draw_curve, write_curve
from evaluate.analysis.grids import grids_to_analyse
from evaluate.analysis.matches import MatchAnalyst, analyst_for
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.summary import Summary
from evaluate.arena.trial import tried
from ptt_env.agent.answers import ILLEGAL
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Random
from ptt_env.agent.player import Player
from ptt_env.games import STANDARD, Game, get_game
from ptt_env.grids.source import GridSource, Purpose, grid_source, grids_for
from ptt_env.rules import dice
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit
from ptt_support.errors import PttError
from ptt_support.plots import as_picture, save_plot
from ptt_support.settings import read_count
from ptt_support.storage import side_file

VALIDATION_GRIDS = 32
MATCH_GRIDS = 256  # where a grid has only a sampled match
KEPT_BYTES = 3 * 2**29  # of solutions, by default: four grids of 4×4
YARDSTICK_GAMES = 200
ESTIMATE_GAMES = 1000


class Tracker:
    """Measures a learner on validation grids, which it keeps solved and which no test set shares.

    `grid` is a sampler or a pool, and `grids` how many to use: 32 by default, fewer where their
    solutions are large, and 256 where the odds are hidden. A game that is not solved is measured by
    the score against `random`.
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
        self._given: Any = None
        self._player: Player
        self.game = get_game(game, rule)
        self.unit = unit
        self.curve: Curve = []
        self.regret_by_game: Sequence[float] = ()  # of the latest point, where the odds are hidden
        self._source = grid_source(self.game, grid)
        self._analyst: Analyst | MatchAnalyst | None = None
        if self.game.solvable:
            usual = min(VALIDATION_GRIDS, grids_that_fit(self.game, KEPT_BYTES))
            usual = MATCH_GRIDS if self.game.hides_odds else usual
            most = usual if grids is None else read_count(grids, "grids", low=1)
            chosen = grids_to_analyse("validation", self.game, self._source, most=most)
            kept = GridBatch(self.game, np.array(chosen), None)
            kept.require_room("; give fewer grids")
            self._analyst = analyst_for(
                self.game, kept, exploitability=exploitability, games=ESTIMATE_GAMES
            )

    def record(self, samples: int, agent: Any) -> Point:
        """Measure an agent, a spec or a function after this many samples, and return the point.

        A function must make no random draws, which is checked; it may return probabilities.
        A point that is an estimate has the key `estimated`.
        """
        point: Point = {self.unit: read_count(samples, "samples", low=0)}
        if self.curve and point[self.unit] < self.curve[-1][self.unit]:
            raise PttError(f"{self.unit} went back to {samples:,}; use a new Tracker for each run")
        # A function is tried only once, unless its player is a copy that has not learned since.
        if agent is not self._given or not callable(agent) or self._player.has_game_hook:
            self._player = tried(agent, self.game, declare_exact=True)
            self._given = agent
        point |= self._measure(self._player)
        self.curve.append(point)
        return point

    def _measure(self, player: Player) -> Point:
        if self._analyst is None:
            found = play_yardstick(self.game, self._source, player, Random(), "validation")
            return {"score against random": found.rates["score"], ESTIMATED: True}
        (analysis,) = analyse_and_warn(self._analyst, [player])
        self.regret_by_game = analysis.regret_by_game
        gaps = {"regret": analysis.regret}
        if self._analyst.exploitability:  # an estimate has none
            gaps["exploitability"] = (
                np.nan if analysis.estimated else analysis.exploitability or 0.0
            )
        marks = {ESTIMATED: True} if analysis.estimated else {}
        return {name: max(gap, 0.0) for name, gap in gaps.items()} | marks

    def save(self, folder: str | os.PathLike[str], title: str = "") -> None:
        """Write `curve.csv` and `curve.png` in this folder."""
        if not self.curve:
            raise PttError("there is nothing to save yet; call record() first")
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_curve(Path(folder), self.curve)
        with side_file(Path(folder, CURVE_FILES[1])) as path:
            save_plot(draw_curve(self.curve, title or str(self.game)), path)

    def _repr_png_(self) -> bytes | None:
        return as_picture(draw_curve(self.curve, str(self.game))) if self.curve else None


def play_yardstick(
    game: Game, source: GridSource, agent: Agent, opponent: Agent, purpose: Purpose
) -> Summary:
    """A fixed set of games, for the games that are not solved."""
    grids = GridBatch(game, grids_for(purpose, game, source).take(0, YARDSTICK_GAMES // 2))
    block = Block(dice.key(purpose), 0, grids, game.openings)
    names = "learner", str(opponent)  # the draws must not depend on a run's folder
    duel = play_duel(block, (Referee(agent), Referee(opponent)), names=names)
    conduct = duel.conduct[0]
    if conduct.reasons:
        share = conduct.faults[ILLEGAL] / YARDSTICK_GAMES
        warn_of_illegal_moves(str(agent), share, conduct.reasons[0])
    return Summary([duel])
