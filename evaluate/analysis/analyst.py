"""Measuring agents on a set of grids, each by the cheapest method that gives what is asked."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evaluate.analysis.blunders import BlunderSearch, values_of_costliest
from evaluate.analysis.chunks import Chunk, needs_no_asking
from evaluate.analysis.crew import Crew
from evaluate.analysis.estimates import meet_in_sampled_games
from evaluate.analysis.figures import Analysis, Figures, summarise
from evaluate.analysis.meeting import SEATS, Meeting
from evaluate.analysis.reach import TooManyBoards, meet_where_reachable
from evaluate.arena.duels import Block
from ptt_env.agent.base import PERFECT, UNIFORM, Agent
from ptt_env.agent.baselines import Optimal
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
QUICK_BOARDS = 20_000  # up to this many, asking about all of them is the default
PART_BYTES = 2**25  # of solutions at a time, or else one grid's
_VAST_CELLS = 16
_THREAD_BYTES = 2**30  # what the boards of a part may take beside that


def has_few_boards(game: Game) -> bool:
    return has_graph(game) and graph_of(game).live <= QUICK_BOARDS


def wants_exploitability(game: Game, wanted: bool | None) -> bool:
    """By default it is computed where that is quick."""
    require_solvable(game)
    if wanted and not has_graph(game):
        raise PttError(f"{game} has too many boards for exploitability; regret is exact without it")
    return has_few_boards(game) if wanted is None else wanted


@dataclass(eq=False)
class Sheet:
    """What an analyst finds of one agent against one opponent."""

    agent: Agent
    opponent: Agent = field(default_factory=Optimal)
    search: BlunderSearch | None = None
    estimated: bool = False  # for good, once it reaches too many boards
    illegal: float = 0.0  # the share of games that it loses by an illegal move, summed over grids
    reason: str = ""  # of one such move
    failure: str = ""
    _parts: list[Floats] = field(default_factory=list)

    def add(self, meeting: Meeting) -> None:
        if self.search:
            self.search.add(meeting.costs, meeting.values, sum(map(len, self._parts)))
        self._parts.append(meeting.figures)
        self.estimated |= meeting.estimated
        self.illegal += meeting.illegal * len(meeting.rates)
        self.reason = self.reason or meeting.reason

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
    estimate, and an agent's failure is written on its sheets, not raised. Given `grids` as a batch,
    it uses and keeps that batch's solutions.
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
    ) -> None:
        reuse_freed_memory()
        self._kept = grids if isinstance(grids, GridBatch) else None
        self.grids = grids.grids if isinstance(grids, GridBatch) else grids
        self.game, self.seed, self._threads = game, seed, (workers or cores()) if games else 1
        self.exploitability = wants_exploitability(game, exploitability)
        self.rounds = -(-games // (SEATS * len(grids)))

    def analyse(
        self,
        agents: Sequence[Agent],
        against: Agent | None = None,
        blunders: int = 0,
        shown: bool = False,
        title: str = "analysis",
        references: int = 0,  # how many of the last agents need no search for blunders
    ) -> list[Analysis]:
        judged = played = [Sheet(agent) for agent in agents]
        for sheet in judged[: len(agents) - references] if blunders else ():
            sheet.search = BlunderSearch(self.game)
        if against and against.known_policy != PERFECT:
            played = [Sheet(agent, against) for agent in agents]
        self.fill_in(list(dict.fromkeys(judged + played)), shown, title)
        return [
            self._conclude(*sheets, against or Optimal(), blunders)
            for sheets in zip(played, judged, strict=True)
        ]

    def fill_in(self, sheets: Sequence[Sheet], shown: bool = False, title: str = "") -> None:
        for sheet in sheets:
            sheet.agent.prepare(self.game)
            sheet.opponent.prepare(self.game)
            sheet.estimated = not self._may_be_exact(sheet.agent, sheet.opponent)
        on_every_board = [sheet for sheet in sheets if self._takes_every_board(sheet)]
        followed = [sheet for sheet in sheets if sheet not in on_every_board]
        passes, done = bool(on_every_board) + bool(followed), 0
        with progress(title, len(self.grids), shown) as report:

            def advance(grids: int) -> None:
                nonlocal done
                report((done := done + grids) // passes, "grids")

            if on_every_board:
                self._meet_on_every_board(on_every_board, advance)
            if followed:
                self._follow_in_parts(followed, advance)

    def _may_be_exact(self, agent: Agent, opponent: Agent) -> bool:
        # On 4×4 these two reach too many boards even without luck, and finding that out is slow.
        spread = {agent.known_policy, opponent.known_policy} == {UNIFORM, PERFECT}
        return agent.exact and opponent.exact and not (spread and self.game.cells >= _VAST_CELLS)

    def _crew(self, sheets: list[Sheet], size: int) -> Crew:
        """For parts of this many grids."""
        agents = [each for sheet in sheets for each in (sheet.agent, sheet.opponent)]
        memory = _THREAD_BYTES + size * solution_bytes(self.game)
        return Crew(agents, range(0, len(self.grids), size), self._threads, memory)

    @contextlib.contextmanager
    def _minding(self, sheet: Sheet) -> Iterator[None]:
        try:
            yield
        except AgentError as error:
            if self.rounds:
                raise
            sheet.failure = str(error)

    def _takes_every_board(self, sheet: Sheet) -> bool:
        if sheet.estimated or not has_graph(self.game):
            return False
        # A pass that asks nobody is quicker than following a player that goes everywhere.
        players = sheet.agent, sheet.opponent
        spreads = has_few_boards(self.game) or UNIFORM in (each.known_policy for each in players)
        return self.exploitability or (spreads and all(map(needs_no_asking, players)))

    def _meet_on_every_board(self, sheets: list[Sheet], advance: Callable[[int], None]) -> None:
        def meet_all(first: int) -> dict[Sheet, Meeting]:
            chunk, found = Chunk(self.game, self.grids[first : first + WIDTH]), {}
            for sheet in (sheet for sheet in sheets if not sheet.failure):
                players = crew.own(sheet.agent), crew.own(sheet.opponent)
                exploited = self.exploitability and sheet.opponent.known_policy == PERFECT
                with self._minding(sheet):
                    found[sheet] = chunk.meet(*players, bool(sheet.search), exploited)
            return found

        crew = self._crew(sheets, WIDTH)
        with crew.doing(meet_all) as results:
            for first, found in results:
                for sheet, meeting in found.items():
                    sheet.add(meeting)
                advance(min(WIDTH, len(self.grids) - first))

    def _follow_in_parts(self, sheets: list[Sheet], advance: Callable[[int], None]) -> None:
        def follow_all(first: int, wanted: list[Sheet] = sheets) -> dict[Sheet, Meeting]:
            grids, found = np.array(self.grids[first : first + size]), {}
            part = self._kept or GridBatch(self.game, grids, self._threads // crew.threads)
            for sheet in (sheet for sheet in wanted if not sheet.failure):
                with self._minding(sheet):
                    found[sheet] = meeting = self._follow(sheet, crew, part, first)
                    if sheet.search:
                        meeting.values = values_of_costliest(meeting.costs, part)
            return found

        size = grids_that_fit(self.game, PART_BYTES)
        size = size - size % WIDTH or size  # since the solver takes that many at a time
        crew = self._crew(sheets, size := len(self._kept or ()) or size)
        with crew.doing(follow_all) as results:
            for first, found in results:
                # It may have been begun before an earlier part turned out to need an estimate.
                if early := [each for each in found if each.estimated > found[each].estimated]:
                    found.update(follow_all(first, early))
                for sheet, meeting in found.items():
                    sheet.add(meeting)
                advance(min(size, len(self.grids) - first))

    def _follow(self, sheet: Sheet, crew: Crew, part: GridBatch, first: int) -> Meeting:
        players = crew.own(sheet.agent), crew.own(sheet.opponent)
        if not sheet.estimated:
            with contextlib.suppress(TooManyBoards):
                return meet_where_reachable(*players, part, bool(sheet.search))
        if not self.rounds:
            raise AgentError(f"{sheet.agent} reaches too many boards, so it has only an estimate")
        block = Block(
            dice.key(self.seed, "estimate"), first * self.rounds, part, rounds=self.rounds
        )
        return meet_in_sampled_games(*players, block)

    def _conclude(self, played: Sheet, judged: Sheet, against: Agent, blunders: int) -> Analysis:
        """The rates and the score are those of `played`, and the rest is against `optimal`."""
        agent, search, count = judged.agent, judged.search, len(self.grids)
        rates, gaps = np.broadcast_arrays(played.figures, judged.figures)
        samples = np.concatenate([rates[..., :-2], gaps[..., -2:]], axis=-1)
        return Analysis(
            **summarise(samples.mean(axis=2)),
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
            grids_digest=hashlib.sha256(self.grids.tobytes()).hexdigest()[:16],
        )
