"""Measuring agents on a set of grids, each by the cheapest method that gives what is asked."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evaluate.analysis.blunders import BlunderSearch, values_of_costliest
from evaluate.analysis.chunks import Chunk, needs_no_asking
from evaluate.analysis.estimates import estimate_from_games
from evaluate.analysis.figures import Analysis, Figures, digest_of, summarise
from evaluate.analysis.pool import ThreadPool
from evaluate.analysis.questions import needs_too_many_questions
from evaluate.analysis.reach import TooManyBoards, measure_reachable_boards
from evaluate.analysis.result import SEATS, Result
from evaluate.arena.duels import Block
from evaluate.arena.summary import MOST_REGRET, as_score
from ptt_env.agent.base import PERFECT, UNIFORM, Agent
from ptt_env.agent.baselines import Optimal
from ptt_env.agent.in_process import as_player
from ptt_env.agent.player import Player
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.rules import dice
from ptt_env.solver.base import require_solvable
from ptt_env.solver.graph import graph_of, has_graph
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit, solution_bytes
from ptt_support.arrays import Floats, reuse_freed_memory
from ptt_support.errors import PttError
from ptt_support.lanes import WIDTH
from ptt_support.terminal import progress
from ptt_support.threads import cores

ESTIMATE_GAMES = 4000
GAMES_FOR_EXACT = 5  # times as many, where an estimate stands in for too many questions
QUESTIONS = 500_000  # that exact figures may take of one player, as `questions` counts them
QUICK_BOARDS = 20_000  # up to this many, asking about all of them is the default
PART_BYTES = 2**25  # of solutions at a time, or else one grid's
_VAST_CELLS = 16
_THREAD_BYTES = 2**30  # what the boards of a part may take beside that


def has_few_boards(game: Game) -> bool:
    return has_graph(game) and graph_of(game).live <= QUICK_BOARDS


def wants_exploitability(game: Game, wanted: bool | None) -> bool:
    """Exploitability is by default computed where that is quick."""
    require_solvable(game)
    if wanted and not has_graph(game):
        raise PttError(f"{game} has too many boards for exploitability; regret is exact without it")
    return has_few_boards(game) if wanted is None else wanted


def _part_size(game: Game) -> int:
    """The grids that are solved together: a multiple of what the solver takes at a time."""
    size = grids_that_fit(game, PART_BYTES)
    return size - size % WIDTH if size >= WIDTH else size


@dataclass(eq=False)
class Totals:
    """What an analyst finds of one agent against one opponent."""

    agent: Player
    opponent: Player = field(default_factory=lambda: as_player(Optimal()))
    search: BlunderSearch | None = None
    estimated: bool = False  # for good, once it reaches too many boards
    rounds: int = 0  # of games on each grid, for that estimate
    illegal: float = 0.0  # the share of games that it loses by an illegal move, summed over grids
    reason: str = ""  # of one such move
    failure: str = ""
    _parts: list[Floats] = field(default_factory=list)

    def add(self, result: Result) -> None:
        if self.search:
            self.search.add(result.costs, result.values, sum(map(len, self._parts)))
        self._parts.append(result.figures)
        self.estimated |= result.estimated
        self.illegal += result.illegal * len(result.rates)
        self.reason = self.reason or result.reason

    @property
    def figures(self) -> Floats:
        """Shape (grids, rounds, seats, FIGURES). Several grids have their rounds averaged."""
        if sum(map(len, self._parts)) == 1:
            return self._parts[0]
        return np.concatenate([part.mean(axis=1, keepdims=True) for part in self._parts])

    @property
    def by_grid(self) -> Floats:
        """Shape (grids, FIGURES), with a fair coin for the first move."""
        return self.figures.mean(axis=(1, 2))  # type: ignore[no-any-return]


class Analyst:
    """Exact figures where they can be had, and otherwise an estimate from about `games` games.

    It shares out the grids among up to `workers` threads, and the figures are the same for any
    number. Without `games` it is one worker among others: it starts no threads and makes no
    estimate, and an agent's failure is noted in its totals, not raised. Given `grids` as a batch,
    it uses and keeps that batch's solutions. `on_progress` is told how many of the grids are done,
    in the caller's thread.
    """

    def __init__(
        self,
        game: Game,
        grids: Floats | GridBatch,
        *,
        exploitability: bool | None = None,
        games: int = ESTIMATE_GAMES,
        seed: int = 0,
        workers: int | None = None,
        on_progress: Callable[[int], None] = lambda done: None,
    ) -> None:
        reuse_freed_memory()
        self._kept = grids if isinstance(grids, GridBatch) else None
        self.grids = grids.grids if isinstance(grids, GridBatch) else grids
        self.game = game
        self.seed = seed
        self._on_progress = on_progress
        self._threads = (workers or cores()) if games else 1
        self.exploitability = wants_exploitability(game, exploitability)
        self.rounds = math.ceil(games / (SEATS * len(grids)))

    def analyse(
        self,
        agents: Sequence[Agent],
        against: Agent | None = None,
        blunders: int = 0,
        shown: bool = False,
        title: str = "analysis",
        references: int = 0,  # how many of the last agents need no search for blunders
    ) -> list[Analysis]:
        players = [as_player(agent) for agent in agents]
        opponent = as_player(against or Optimal())
        if opponent.hints.known_policy == PERFECT:
            judged = [Totals(player, opponent) for player in players]
            played = judged
        else:  # regret is always against `optimal`
            judged = [Totals(player) for player in players]
            played = [Totals(player, opponent) for player in players]
        if blunders:
            for totals in judged[: len(agents) - references]:
                totals.search = BlunderSearch(self.game)
        self.fill_in(list(dict.fromkeys(judged + played)), shown, title)
        return [self._conclude(*pair, blunders) for pair in zip(played, judged, strict=True)]

    def fill_in(self, all_totals: Sequence[Totals], shown: bool = False, title: str = "") -> None:
        for totals in all_totals:
            totals.agent.prepare(self.game)
            totals.opponent.prepare(self.game)
            totals.estimated = not self._may_be_exact(totals.agent, totals.opponent)
            totals.rounds = self.rounds
            with self._noting_failure(totals):
                if self._asks_too_much(totals):
                    totals.estimated = True
                    totals.rounds *= GAMES_FOR_EXACT
        on_every_board = [totals for totals in all_totals if self._takes_every_board(totals)]
        followed = [totals for totals in all_totals if totals not in on_every_board]
        passes = bool(on_every_board) + bool(followed)
        done = 0
        with progress(title, len(self.grids), shown) as report:

            def advance(grids: int) -> None:
                nonlocal done
                done += grids
                report(done // passes, "grids")
                self._on_progress(done // passes)

            if on_every_board:
                self._measure_every_board(on_every_board, advance)
            if followed:
                self._follow_in_parts(followed, advance)

    def _may_be_exact(self, agent: Player, opponent: Player) -> bool:
        # On 4×4 these two reach too many boards even without luck, and finding that out is slow.
        spread = {agent.hints.known_policy, opponent.hints.known_policy} == {UNIFORM, PERFECT}
        return agent.exact and opponent.exact and not (spread and self.game.cells >= _VAST_CELLS)

    def _asks_too_much(self, totals: Totals) -> bool:
        if totals.estimated or totals.failure or self._takes_every_board(totals):
            return False
        # One worker among others sees only a block, and its user has asked for exact figures.
        most = QUESTIONS / len(self.grids) if self.rounds else QUICK_BOARDS
        players = totals.agent, totals.opponent
        return needs_too_many_questions(players, self.game, self._kept or self.grids, most)

    def _pool(self, all_totals: list[Totals], size: int) -> ThreadPool:
        """The threads for parts of this many grids."""
        agents = [each for totals in all_totals for each in (totals.agent, totals.opponent)]
        memory = _THREAD_BYTES + size * solution_bytes(self.game)
        return ThreadPool(agents, range(0, len(self.grids), size), self._threads, memory)

    @contextlib.contextmanager
    def _noting_failure(self, totals: Totals) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            if self.rounds:
                raise
            totals.failure = str(error)

    def _takes_every_board(self, totals: Totals) -> bool:
        if totals.estimated or not has_graph(self.game):
            return False
        # A pass that asks nobody is quicker than following a player that goes everywhere.
        players = totals.agent, totals.opponent
        spreads = has_few_boards(self.game) or UNIFORM in (
            each.hints.known_policy for each in players
        )
        return self.exploitability or (spreads and all(map(needs_no_asking, players)))

    def _measure_every_board(
        self, all_totals: list[Totals], advance: Callable[[int], None]
    ) -> None:
        def measure_chunk(first: int) -> dict[Totals, Result]:
            chunk = Chunk(self.game, self.grids[first : first + WIDTH])
            found = {}
            for totals in (totals for totals in all_totals if not totals.failure):
                players = pool.own(totals.agent), pool.own(totals.opponent)
                exploited = self.exploitability and totals.opponent.hints.known_policy == PERFECT
                with self._noting_failure(totals):
                    found[totals] = chunk.measure(*players, bool(totals.search), exploited)
            return found

        pool = self._pool(all_totals, WIDTH)
        with pool.run(measure_chunk) as results:
            for first, found in results:
                for totals, result in found.items():
                    totals.add(result)
                advance(min(WIDTH, len(self.grids) - first))

    def _follow_in_parts(self, all_totals: list[Totals], advance: Callable[[int], None]) -> None:
        def measure_part(first: int, wanted: list[Totals] = all_totals) -> dict[Totals, Result]:
            grids = np.array(self.grids[first : first + size])
            found = {}
            part = self._kept or GridBatch(self.game, grids, self._threads // pool.threads)
            for totals in (totals for totals in wanted if not totals.failure):
                with self._noting_failure(totals):
                    result = self._follow(totals, pool, part, first)
                    found[totals] = result
                    if totals.search:
                        result.values = values_of_costliest(result.costs, part)
            return found

        size = len(self._kept) if self._kept else _part_size(self.game)
        pool = self._pool(all_totals, size)
        with pool.run(measure_part) as results:
            for first, found in results:
                # It may have been begun before an earlier part turned out to need an estimate.
                early = [each for each in found if each.estimated and not found[each].estimated]
                if early:
                    found.update(measure_part(first, early))
                for totals, result in found.items():
                    totals.add(result)
                advance(min(size, len(self.grids) - first))

    def _follow(self, totals: Totals, pool: ThreadPool, part: GridBatch, first: int) -> Result:
        players = pool.own(totals.agent), pool.own(totals.opponent)
        if not totals.estimated:
            with contextlib.suppress(TooManyBoards):
                return measure_reachable_boards(*players, part, bool(totals.search))
        if not self.rounds:
            raise AgentError(f"{totals.agent} reaches too many boards, so it has only an estimate")
        seed = dice.key(self.seed, "estimate")
        block = Block(seed, first * totals.rounds, part, rounds=totals.rounds)
        return estimate_from_games(*players, block)

    def _conclude(self, played: Totals, judged: Totals, blunders: int) -> Analysis:
        """The rates and the score are those of `played`, and the rest is against `optimal`."""
        agent = judged.agent
        against = played.opponent
        search = judged.search
        count = len(self.grids)
        rates, gaps = np.broadcast_arrays(played.figures, judged.figures)
        samples = np.concatenate([rates[..., :-2], gaps[..., -2:]], axis=-1)
        either_seat = summarise(samples.mean(axis=2))
        # In an estimate's few games, the moves can give away more than there was to lose.
        either_seat["score"] = as_score(either_seat["score"])
        either_seat["regret"] = min(either_seat["regret"], MOST_REGRET)
        return Analysis(
            **either_seat,
            agent=str(agent),
            against=str(against),
            details={str(each): each.detail for each in (agent, against) if each.detail},
            grids=count,
            first=Figures(**summarise(samples[:, :, 0])),
            second=Figures(**summarise(samples[:, :, 1])),
            blunders=search.worst(agent, self.grids, blunders) if search else (),
            estimated=played.estimated or judged.estimated,
            illegal=played.illegal / count,
            illegal_reason=played.reason or judged.reason,
            regret_by_marks=tuple((search.by_marks / count).tolist()) if search else (),
            illegal_regret=search.by_illegal_moves / count if search else None,
            grids_digest=digest_of(self.grids),
        )
