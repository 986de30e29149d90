"""Which pairings a tournament needs, and the tasks for those that are not stored yet."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from evaluate.analysis.analyst import has_few_boards, wants_exploitability
from evaluate.analysis.grids import grids_to_analyse
from evaluate.arena.duels import block_ranges, largest_block
from evaluate.arena.entrants import Entrant, admit, player_for
from evaluate.arena.workers import Deal
from evaluate.tournament.config import Config
from evaluate.tournament.results import COUNTED, LUCK_FREE
from evaluate.tournament.tasks import DuelTask, ExactTask, Pairing, exact_key
from ptt_env.grids.source import GridSource
from ptt_env.loading.limits import most_live

GRIDS_AN_EXACT_TASK = 40
BLOCKS_A_TASK = 100  # on one large grid; more would be saved too seldom
LARGEST_TEAM = 5  # more would make tasks too long to share out


class Duels(NamedTuple):
    """A block of grids, and who is to play on it."""

    block: range
    pairings: list[Pairing]

    @property
    def games(self) -> int:
        return 2 * len(self.block) * len(self.pairings)


class Plan:
    def __init__(
        self,
        config: Config,
        source: GridSource,
        entrants: Sequence[Entrant],
        challenger: Entrant | None,
    ) -> None:
        self.config = config
        self.source = source
        self.entrants = sorted(entrants, key=lambda entrant: entrant.label)
        self.challenger = challenger
        self.game = game = config.get_game()
        self.blocks = list(block_ranges(game, config.games // 2))

        self._judging = config.regret and game.solvable
        self._optimal = self._find_optimal() if self._judging else None
        self.scoring = LUCK_FREE if self._judging else COUNTED
        pairs = itertools.combinations(self.entrants, 2)
        if challenger is None:
            self.ranked = [self._pair(*pair) for pair in pairs]
        else:
            self.ranked = [self._pair(*pair) for pair in pairs if challenger in pair]
        self.for_regret: dict[str, Pairing] = {}
        if self._optimal:
            rated = [e for e in self.entrants if e is not self._optimal]
            self.for_regret = {e.label: self._pair(e, self._optimal) for e in rated}

        self.exploitability = config.exact and wants_exploitability(game, config.exploitability)
        self.exact_ranges: list[range] = []
        if config.exact:
            self._exact_grids = grids_to_analyse(
                "test", game, config.grid, config.grids, config.seed
            )
            every = range(len(self._exact_grids))
            size = min(GRIDS_AN_EXACT_TASK, largest_block(game))
            self.exact_ranges = [every[first : first + size] for first in every[::size]]
        # On a larger board, following every pairing exactly would take far longer than the rest.
        crossed = self.ranked if config.exact and has_few_boards(game) else []
        self.exact_pairings = [Pairing(p.a, p.b) for p in crossed if p.a.exact and p.b.exact]

    def _find_optimal(self) -> Entrant:
        """It is played for the regret column even where it is not among the entrants."""
        for entrant in self.entrants:
            if entrant.is_optimal:
                return entrant
        ((optimal, _),) = admit([player_for("optimal", self.config)], self.config)
        return optimal

    def _pair(self, *pair: Entrant) -> Pairing:
        a, b = sorted(pair, key=lambda entrant: entrant.label)
        if not self._judging:
            return Pairing(a, b)
        judged = None  # the side that plays against `optimal`
        if b is self._optimal:
            judged = 0
        elif a is self._optimal:
            judged = 1
        return Pairing(a, b, judged, luck_free=True)

    def missing_duels(self, stored: Container[str]) -> list[list[Duels]]:
        """The duels of each task. A large grid is slow to solve, so all its duels go together."""
        distinct = {p.key(range(0)): p for p in (*self.ranked, *self.for_regret.values())}
        missing = []
        for group in self._groups(list(distinct.values())):
            for block in self.blocks:
                pairings = [pairing for pairing in group if pairing.key(block) not in stored]
                if pairings:
                    missing.append(Duels(block, pairings))
        if largest_block(self.game) > 1:
            return [[duels] for duels in missing]
        pool = self.source.pool
        by_grid = defaultdict(list)
        for duels in missing:
            grid = duels.block.start if pool is None else duels.block.start % len(pool)
            by_grid[grid].append(duels)
        return [
            same[first : first + BLOCKS_A_TASK]
            for same in by_grid.values()
            for first in range(0, len(same), BLOCKS_A_TASK)
        ]

    def duel_task(self, duels: list[Duels]) -> DuelTask:
        return DuelTask(
            [(Deal.of(self.config, self.source, block), pairings) for block, pairings in duels]
        )

    def _groups(self, pairings: list[Pairing]) -> list[list[Pairing]]:
        """Agents that take memory form teams, and a group holds the pairings between two teams.

        Two teams fit in memory together, so a worker loads an agent at most once for a group.
        """
        heavy = [entrant for entrant in self.entrants if entrant.memory]
        if not heavy:
            return [pairings]
        size = min(most_live(max(each.memory for each in heavy)) // 2, LARGEST_TEAM)
        team = {each.label: number // size for number, each in enumerate(heavy)}
        groups = defaultdict(list)
        for pairing in pairings:
            teams = [team[e.label] for e in (pairing.a, pairing.b) if e.memory] or [0]
            groups[min(teams), max(teams)].append(pairing)
        return [groups[key] for key in sorted(groups)]

    def exact_tasks(self, stored: Container[str]) -> Iterator[ExactTask]:
        for numbers in self.exact_ranges:
            exact = (entrant for entrant in self.entrants if entrant.exact)
            entrants = [
                e for e in exact if exact_key(e, numbers, self.exploitability) not in stored
            ]
            pairings = [p for p in self.exact_pairings if p.key(numbers, "exact") not in stored]
            if entrants or pairings:
                yield ExactTask(
                    self.game,
                    numbers,
                    self._exact_grids[numbers],
                    self.exploitability,
                    entrants,
                    pairings,
                )
