"""Measuring agents on a set of grids, each by the cheapest method that gives what is asked."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import loky
import numpy as np

from evaluate.analysis.blunders import BlunderSearch
from evaluate.analysis.chunks import Chunk, needs_no_asking
from evaluate.analysis.estimates import meet_in_sampled_games
from evaluate.analysis.figures import Analysis, Figures, summarise
from evaluate.analysis.meeting import SEATS, Meeting
from evaluate.analysis.reach import TooManyBoards, meet_where_reachable
from ptt_env import dice
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal, Random
from ptt_env.games import Game
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import graph_of, has_graph
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit
from ptt_support.arrays import Floats, reuse_freed_memory
from ptt_support.errors import PttError
from ptt_support.lanes import WIDTH
from ptt_support.terminal import progress

ESTIMATE_GAMES = 4000
QUICK_BOARDS = 20_000  # up to this many, asking about all of them is the default
PART_BYTES = 2**25  # of solutions at a time, or else one grid's
_MOST_THREADS = 8


def has_few_boards(game: Game) -> bool:
    return has_graph(game) and graph_of(game).live <= QUICK_BOARDS


def wants_exploitability(game: Game, wanted: bool | None) -> bool:
    """By default it is computed where that is quick."""
    require_solvable(game)
    if wanted and not has_graph(game):
        raise PttError(f"{game} has too many boards for exploitability; regret is exact without it")
    return has_few_boards(game) if wanted is None else wanted


@dataclass
class _Sheet:
    """One agent's findings so far."""

    agent: Agent
    search: BlunderSearch | None
    sampled: bool  # set for good once it reaches too many boards
    samples: list[Floats] = field(default_factory=list)  # each (grids, rounds, seats, FIGURES)
    estimated: bool = False

    def add(self, played: Meeting, judged: Meeting) -> None:
        """`played` is against the chosen opponent, and `judged` against `optimal`."""
        first = sum(map(len, self.samples))
        if self.search:
            self.search.add(judged.costs, first)
        gaps = np.moveaxis(judged.gaps, -1, 0)
        figures = np.broadcast_arrays(*np.moveaxis(played.rates, -1, 0), played.score, *gaps)
        self.samples.append(np.stack(figures, axis=-1))
        self.estimated |= played.estimated or judged.estimated


class Analyst:
    """With `keep_solved`, it holds the solutions from one call to the next."""

    def __init__(
        self,
        game: Game,
        grids: Floats,
        *,
        exploitability: bool | None = None,
        games: int = ESTIMATE_GAMES,
        seed: int = 0,
        keep_solved: bool = False,
    ) -> None:
        reuse_freed_memory()
        self.game, self.grids, self.seed = game, grids, seed
        self.exploitability = wants_exploitability(game, exploitability)
        self.rounds = -(-games // (SEATS * len(grids)))
        self._kept = list(self._parts()) if keep_solved else []

    def _parts(self) -> Iterator[GridBatch]:
        size = grids_that_fit(self.game, PART_BYTES)
        size = size - size % WIDTH or size  # whole chunks, where a part has room for one
        for first in range(0, len(self.grids), size):
            grids = np.array(self.grids[first : first + size])
            yield GridBatch(self.game, grids, workers=loky.cpu_count())

    def analyse(
        self,
        agents: Sequence[Agent],
        against: Agent | None = None,
        blunders: int = 0,
        shown: bool = False,
        title: str = "analysis",
    ) -> list[Analysis]:
        against = against or Optimal()
        for agent in (*agents, against):
            agent.prepare(self.game)
        sheets = [
            _Sheet(agent, BlunderSearch(self.game) if blunders else None, sampled=not agent.exact)
            for agent in agents
        ]
        swept = [sheet for sheet in sheets if self._takes_every_board(sheet.agent, against)]
        walked = [sheet for sheet in sheets if not self._takes_every_board(sheet.agent, against)]
        passes, done = bool(swept) + bool(walked), 0
        with progress(title, len(self.grids), shown) as report:

            def advance(grids: int) -> None:
                nonlocal done
                report((done := done + grids) // passes, "grids")

            if swept:
                self._sweep(swept, against, advance)
            for part in (self._kept or self._parts()) if walked else ():
                for sheet in walked:
                    self._walk(sheet, against, part)
                advance(len(part))
        return [self._conclude(sheet, against, blunders) for sheet in sheets]

    def _takes_every_board(self, agent: Agent, against: Agent) -> bool:
        if not (agent.exact and against.exact and has_graph(self.game)):
            return False
        # A sweep that asks nobody is quicker than following a player that goes everywhere.
        spreads = has_few_boards(self.game) or Random in (type(agent), type(against))
        return self.exploitability or (
            spreads and needs_no_asking(agent) and needs_no_asking(against)
        )

    def _sweep(self, sheets: list[_Sheet], against: Agent, advance: Callable[[int], None]) -> None:
        def meet_all(first: int) -> list[tuple[Meeting, Meeting]]:
            chunk, found = Chunk(self.game, self.grids[first : first + WIDTH]), []
            opponent = chunk.policy(against)
            for sheet in sheets:
                policy = chunk.policy(sheet.agent)
                judged = chunk.meet(policy, chunk.optimal, with_costs=bool(sheet.search))
                judged.worst = chunk.worst_score(policy) if self.exploitability else None
                played = judged if opponent is chunk.optimal else chunk.meet(policy, opponent)
                found.append((played, judged))
            return found

        firsts = range(0, len(self.grids), WIDTH)
        shareable = all(map(needs_no_asking, (against, *(sheet.agent for sheet in sheets))))
        pool = ThreadPoolExecutor(min(loky.cpu_count(), _MOST_THREADS))
        try:
            for found in (pool.map if shareable else map)(meet_all, firsts):
                for sheet, meetings in zip(sheets, found, strict=True):
                    sheet.add(*meetings)
                advance(len(found[0][0].rates))
        finally:
            pool.shutdown(cancel_futures=True)

    def _walk(self, sheet: _Sheet, against: Agent, part: GridBatch) -> None:
        def meet(opponent: Agent, with_costs: bool) -> Meeting:
            if opponent.exact and not sheet.sampled:
                try:
                    return meet_where_reachable(sheet.agent, opponent, part, with_costs)
                except TooManyBoards:
                    sheet.sampled = True
            rng = np.random.default_rng(dice.key(self.seed, len(sheet.samples), "estimate"))
            return meet_in_sampled_games(sheet.agent, opponent, part, self.rounds, rng)

        judged = meet(Optimal(), bool(sheet.search))
        sheet.add(judged if type(against) is Optimal else meet(against, False), judged)

    def _conclude(self, sheet: _Sheet, against: Agent, blunders: int) -> Analysis:
        agent, search, count = sheet.agent, sheet.search, len(self.grids)
        parts = (part if count == 1 else part.mean(axis=1, keepdims=True) for part in sheet.samples)
        samples = np.concatenate(list(parts))
        return Analysis(
            **summarise(samples.mean(axis=2)),
            agent=str(agent),
            against=str(against),
            details={str(each): each.detail for each in (agent, against) if each.detail},
            grids=count,
            first=Figures(**summarise(samples[:, :, 0])),
            second=Figures(**summarise(samples[:, :, 1])),
            blunders=search.worst(agent, self.grids, blunders) if search else (),
            estimated=sheet.estimated,
            regret_by_marks=tuple((search.by_marks / count).tolist()) if search else (),
            grids_digest=hashlib.sha256(self.grids.tobytes()).hexdigest()[:16],
        )
