"""What a worker does: play a block's duels, or find the exact figures on a few grids."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evaluate.analysis.analyst import Analyst, Totals
from evaluate.analysis.blunders import BlunderSearch
from evaluate.arena.blunder import BLUNDERS
from evaluate.arena.duels import Block, Conduct, Duel, play_duel
from evaluate.arena.entrants import Entrant
from evaluate.arena.workers import Deal, referee_of, warm_up
from evaluate.tournament.store import StoredResult
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.loading.process import LOG_LIMIT
from ptt_support.arrays import Floats


class Pairing(NamedTuple):
    """`a` and `b` stand in the order of their labels, so the roster's order changes nothing."""

    a: Entrant
    b: Entrant
    judged: int | None = None  # which of them has its moves valued
    luck_free: bool = False  # whether both have

    def key(self, grids: range, kind: str = "duel") -> str:
        if self.luck_free:
            kind = f"luck-free {kind}"
        return repr((kind, self.a.identity, self.b.identity, self.judged, grids.start, grids.stop))


def exact_key(entrant: Entrant, grids: range, exploitability: bool) -> str:
    kind = "exact agent" if exploitability else "exact regret"
    return repr((kind, entrant.identity, grids.start, grids.stop))


def as_stored(duel: Duel) -> StoredResult:
    arrays = {name: each for name, each in vars(duel).items() if isinstance(each, np.ndarray)}
    return StoredResult({"conduct": [vars(conduct) for conduct in duel.conduct]}, arrays)


def as_duel(result: StoredResult) -> Duel:
    first, second = (Conduct(**conduct) for conduct in result.facts["conduct"])
    return Duel(conduct=(first, second), **result.arrays)


@dataclass
class TaskResult:
    """A task's results, by key, and what its agents printed, by label."""

    work: int = 0  # in games, or in grids
    stored: dict[str, StoredResult] = field(default_factory=dict)
    logs: dict[str, bytes] = field(default_factory=dict)

    def add(self, key: str, result: StoredResult, *entrants: Entrant) -> None:
        """The result names the files that its agents read too late for their fingerprints."""
        for entrant in entrants:
            late_files = referee_of(entrant).player.late_files
            if late_files:
                result.facts.setdefault("late_files", {}).update(late_files)
        self.stored[key] = result


@dataclass(frozen=True)
class LoadTask:
    """Compiles an entrant's kernels if need be, while other workers see to other entrants."""

    entrant: Entrant
    game: Game

    def __call__(self) -> TaskResult:
        warm_up(self.entrant, self.game)
        return TaskResult()


@dataclass(frozen=True)
class DuelTask:
    """Blocks with their pairings. Several blocks have the same grids, which are solved once."""

    blocks: list[tuple[Deal, list[Pairing]]]

    def __call__(self) -> TaskResult:
        first_deal, _ = self.blocks[0]
        grid_batch = first_deal.block().grid_batch
        done = TaskResult()
        for deal, pairings in self.blocks:
            block = Block(deal.seed, deal.numbers.start, grid_batch, deal.openings)
            for pairing in pairings:
                sides = referee_of(pairing.a), referee_of(pairing.b)
                duel = play_duel(block, sides, pairing.judged, pairing.luck_free)
                done.add(pairing.key(deal.numbers), as_stored(duel), pairing.a, pairing.b)
                done.work += duel.outcomes.size
                for player in (side.player for side in sides):
                    printed = done.logs.get(str(player), b"") + player.take_log()
                    done.logs[str(player)] = printed[:LOG_LIMIT]
        return done


@dataclass(frozen=True)
class ExactTask:
    """An agent that fails loses its own figures and those of its pairings, and no others."""

    game: Game
    numbers: range
    grids: Floats
    exploitability: bool
    entrants: list[Entrant]
    pairings: list[Pairing]

    def __call__(self) -> TaskResult:
        def agent(entrant: Entrant) -> Player:
            return referee_of(entrant).player

        alone = [Totals(agent(e), search=BlunderSearch(self.game)) for e in self.entrants]
        paired = [Totals(agent(pairing.a), agent(pairing.b)) for pairing in self.pairings]
        analyst = Analyst(self.game, self.grids, exploitability=self.exploitability, games=0)
        analyst.fill_in(alone + paired)
        done = TaskResult(len(self.numbers))
        for entrant, totals in zip(self.entrants, alone, strict=True):
            key = exact_key(entrant, self.numbers, self.exploitability)
            done.add(key, self._as_stored(totals), entrant)
        for pairing, totals in zip(self.pairings, paired, strict=True):
            rates: dict[str, Any] = {} if totals.failure else {"rates": totals.by_grid[:, :3]}
            key = pairing.key(self.numbers, "exact")
            done.add(key, StoredResult({}, rates), pairing.a, pairing.b)
        return done

    def _as_stored(self, totals: Totals) -> StoredResult:
        if totals.failure or not totals.search:
            return StoredResult({"failure": totals.failure}, {})
        blunders = [vars(each) for each in totals.search.worst(totals.agent, self.grids, BLUNDERS)]
        return StoredResult({"blunders": blunders}, {"gaps": totals.by_grid[:, -2:]})
