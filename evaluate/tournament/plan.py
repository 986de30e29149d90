"""Which pairings a tournament needs, and the tasks for those that are not stored yet."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from evaluate.analysis.analyst import has_few_boards, wants_exploitability
from evaluate.analysis.grids import choose_grids
from evaluate.arena.duels import block_ranges, largest_block
from evaluate.arena.entrants import Entrant
from evaluate.arena.workers import Deal
from evaluate.tournament.config import Config
from evaluate.tournament.results import COUNTED, LUCK_FREE, PLAIN
from evaluate.tournament.tasks import DuelTask, ExactTask, Pairing, exact_key
from ptt_env.grids.source import GridSource, grids_key
from ptt_env.loading.limits import most_live

GRIDS_AN_EXACT_TASK = 40
BOUTS_A_TASK = 100  # on one large grid; more would be saved too seldom

Bout = tuple[range, list[Pairing]]  # a block, and who is to play on it
LARGEST_TEAM = 5  # more would make tasks too long to share out


class Plan:
    def __init__(
        self,
        config: Config,
        source: GridSource,
        entrants: Sequence[Entrant],
        challenger: Entrant | None,
        optimal: Entrant,
        plain: bool = False,
    ) -> None:
        """`optimal` is played for the regret column even where it is not among the entrants.

        A `plain` tournament was begun before luck-free scores, and keeps the figures that it had.
        """
        self.config, self.source = config, source
        self.entrants = sorted(entrants, key=lambda entrant: entrant.label)
        self.challenger = challenger
        self.game = game = config.get_game()
        self.blocks = list(block_ranges(game, config.games // 2))
        self._optimal = next((e for e in self.entrants if e.is_optimal), optimal)
        self._judging = config.regret and game.solvable
        self.scoring = PLAIN if plain else LUCK_FREE if self._judging else COUNTED
        pairs = itertools.combinations(self.entrants, 2)
        self.ranked = [self._pair(*pair) for pair in pairs if challenger in (None, *pair)]
        rated = [e for e in self.entrants if self._judging and e is not self._optimal]
        self.for_regret = {e.label: self._pair(e, self._optimal) for e in rated}
        self.exact_ranges: list[range] = []
        self.exploitability = config.exact and wants_exploitability(game, config.exploitability)
        if config.exact:
            self._exact_grids = choose_grids(
                game, config.grid, config.grids, grids_key(config.seed)
            )
            every, size = (
                range(len(self._exact_grids)),
                min(GRIDS_AN_EXACT_TASK, largest_block(game)),
            )
            self.exact_ranges = [every[first : first + size] for first in every[::size]]
        # On a larger board, following every pairing exactly would take far longer than the rest.
        crossed = self.ranked if config.exact and has_few_boards(game) else []
        self.exact_pairings = [Pairing(p.a, p.b) for p in crossed if p.a.exact and p.b.exact]

    def _pair(self, *pair: Entrant) -> Pairing:
        a, b = sorted(pair, key=lambda entrant: entrant.label)
        judged = 0 if b is self._optimal else 1 if a is self._optimal else None
        return Pairing(a, b, judged if self._judging else None, self.scoring == LUCK_FREE)

    def missing_duels(self, stored: Container[str]) -> list[list[Bout]]:
        """The bouts of each task. A large grid is slow to solve, so all its bouts go together."""
        every = {p.key(range(0)): p for p in (*self.ranked, *self.for_regret.values())}
        wanted = itertools.product(self._groups(list(every.values())), self.blocks)
        left = (
            (block, [p for p in group if p.key(block) not in stored]) for group, block in wanted
        )
        bouts = [bout for bout in left if bout[1]]
        if largest_block(self.game) > 1:
            return [[bout] for bout in bouts]
        by_grid, pool = defaultdict(list), self.source.pool
        for block, pairings in bouts:
            by_grid[block.start if pool is None else block.start % len(pool)].append(
                (block, pairings)
            )
        return [
            same[first : first + BOUTS_A_TASK]
            for same in by_grid.values()
            for first in range(0, len(same), BOUTS_A_TASK)
        ]

    def duel_task(self, bouts: list[Bout]) -> DuelTask:
        return DuelTask(
            [(Deal.of(self.config, self.source, block), pairings) for block, pairings in bouts]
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
