"""Which pairings a tournament needs, and the tasks for those that are not stored yet."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from evaluate.analysis.analysing import choose_grids
from evaluate.duels import block_ranges
from evaluate.tournament.config import Config
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.results import COUNTED, LUCK_FREE, PLAIN
from evaluate.tournament.tasks import Deal, DuelTask, ExactTask, Pairing, exact_key
from ptt_env.grids.source import GridSource
from ptt_env.guests.limits import most_live

GRIDS_AN_EXACT_TASK = 40
MOST_GUESTS_A_TEAM = 5  # more would make tasks too long to share out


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
        self.blocks = list(block_ranges(config.games // 2))
        self._optimal = next((e for e in self.entrants if e.is_optimal), optimal)
        self._judging = config.regret and config.get_game().solvable
        self.scoring = PLAIN if plain else LUCK_FREE if self._judging else COUNTED
        pairs = itertools.combinations(self.entrants, 2)
        self.ranked = [self._pair(*pair) for pair in pairs if challenger in (None, *pair)]
        rated = [e for e in self.entrants if self._judging and e is not self._optimal]
        self.for_regret = {e.label: self._pair(e, self._optimal) for e in rated}
        self.exact_ranges: list[range] = []
        if config.exact:
            self._exact_grids = choose_grids(
                config.get_game(), config.grid, config.grids, config.seed
            )
            every = range(len(self._exact_grids))
            self.exact_ranges = [
                every[first : first + GRIDS_AN_EXACT_TASK] for first in every[::GRIDS_AN_EXACT_TASK]
            ]
        self.exact_pairings = [Pairing(p.a, p.b) for p in self.ranked if p.a.exact and p.b.exact]

    def _pair(self, *pair: Entrant) -> Pairing:
        a, b = sorted(pair, key=lambda entrant: entrant.label)
        judged = 0 if b is self._optimal else 1 if a is self._optimal else None
        return Pairing(a, b, judged if self._judging else None, self.scoring == LUCK_FREE)

    def missing_duels(self, stored: Container[str]) -> list[tuple[range, list[Pairing]]]:
        every = {p.key(range(0)): p for p in (*self.ranked, *self.for_regret.values())}
        wanted = itertools.product(self._groups(list(every.values())), self.blocks)
        left = (
            (block, [p for p in group if p.key(block) not in stored]) for group, block in wanted
        )
        return [(block, pairings) for block, pairings in left if pairings]

    def duel_task(self, block: range, pairings: list[Pairing]) -> DuelTask:
        return DuelTask(Deal.of(self.config, self.source, block), pairings)

    def _groups(self, pairings: list[Pairing]) -> list[list[Pairing]]:
        """The guests are split into teams, and a group holds the pairings between two teams.

        Two teams fit in memory together, so a worker loads a guest at most once for a group.
        """
        guests = [entrant for entrant in self.entrants if entrant.is_guest]
        if not guests:
            return [pairings]
        size = min(most_live(max(guest.memory for guest in guests)) // 2, MOST_GUESTS_A_TEAM)
        team = {guest.label: number // size for number, guest in enumerate(guests)}
        groups = defaultdict(list)
        for pairing in pairings:
            teams = [team[e.label] for e in (pairing.a, pairing.b) if e.is_guest] or [0]
            groups[min(teams), max(teams)].append(pairing)
        return [groups[key] for key in sorted(groups)]

    def exact_tasks(self, stored: Container[str]) -> Iterator[ExactTask]:
        for numbers in self.exact_ranges:
            entrants = [e for e in self.entrants if e.exact and exact_key(e, numbers) not in stored]
            pairings = [p for p in self.exact_pairings if p.key(numbers, "exact") not in stored]
            if entrants or pairings:
                yield ExactTask(
                    self.config.get_game(), numbers, self._exact_grids[numbers], entrants, pairings
                )
