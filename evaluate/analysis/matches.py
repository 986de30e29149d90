"""Figures from sampled matches, where the odds are hidden.

Each move's loss is exact. A game's result is the best reply's score, less the losses, plus luck
with mean zero. So the score and the regret are estimated without that luck, and without bias.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluate.analysis.analyst import ESTIMATE_GAMES, Analyst
from evaluate.analysis.figures import Analysis, Figures, digest_of, summarise
from evaluate.analysis.pool import ThreadPool
from evaluate.analysis.result import SEATS, Result
from evaluate.arena.duels import Block, Conduct
from evaluate.arena.matches import MATCHES_AT_ONCE, play_matches
from evaluate.arena.referee import Referee
from evaluate.arena.summary import as_score, conduct_over
from ptt_env.agent.answers import ILLEGAL
from ptt_env.agent.base import Agent
from ptt_env.agent.in_process import as_player
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.rules import dice
from ptt_env.solver.graph import graph_of
from ptt_env.solver.grid_batch import GridBatch, solution_bytes
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.terminal import progress
from ptt_support.threads import cores

OPPONENT = "the blind opponent"
MATCH_NOTE = (
    "Each move's loss is exact, and the figures are estimates from sampled matches. Regret is "
    "measured from a player who knows the grid, so no agent can reach 0."
)
_GRIDS_A_PART = MATCHES_AT_ONCE // 2


class Part(NamedTuple):
    """What some grids showed. Only a single grid keeps its rounds apart, for its interval."""

    samples: Floats  # (grids, rounds, seats, FIGURES)
    by_game: Floats  # the regret in each game of a match, summed over the grids
    conduct: Conduct


class MatchAnalyst:
    """The `Analyst` of a game that hides its odds. It plays at least one match on each grid."""

    exploitability = False

    def __init__(
        self,
        game: Game,
        grids: Floats | GridBatch,
        *,
        exploitability: bool | None = None,
        games: int = ESTIMATE_GAMES,
        seed: int = 0,
        workers: int | None = None,
        on_progress: Callable[[int], None] = lambda _: None,
    ) -> None:
        if exploitability:
            raise PttError(f"{game} has no exploitability, since its opponent is fixed")
        self.game = game
        self.grids = grids.grids if isinstance(grids, GridBatch) else grids
        self.seed = seed
        self.rounds = math.ceil(games / (game.match_length * len(grids)))
        self._firsts = range(0, len(grids), _GRIDS_A_PART)
        self._threads = workers or cores()
        self._on_progress = on_progress

    def analyse(
        self,
        agents: Sequence[Agent],
        against: Agent | None = None,
        blunders: int = 0,  # none is sought, since the agent cannot know the better move
        shown: bool = False,
        title: str = "analysis",
    ) -> list[Analysis]:
        if against is not None:
            self.game.require_choice_of_opponent()
        players = [as_player(agent) for agent in agents]
        for player in players:
            player.prepare(self.game)

        def measure_part(first: int) -> list[Part]:
            block = self._block(first)
            return [self._measure(Referee(pool.own(player)), block) for player in players]

        memory = 4 * _GRIDS_A_PART * solution_bytes(self.game)  # with room for the agent's
        pool = ThreadPool(players, self._firsts, self._threads, memory)
        found = []
        with progress(title, len(self.grids), shown) as report, pool.run(measure_part) as results:
            for first, parts in results:
                found.append(parts)
                done = min(first + _GRIDS_A_PART, len(self.grids))
                report(done, "grids")
                self._on_progress(done)
        by_player = zip(players, zip(*found, strict=True), strict=True)
        return [self._conclude(player, parts) for player, parts in by_player]

    def watch(self, referee: Referee) -> tuple[Analysis, Conduct]:
        """The same figures under the caller's referee, which may also forgive errors."""
        parts = [self._measure(referee, self._block(first)) for first in self._firsts]
        return self._conclude(referee.player, parts), conduct_over([each.conduct for each in parts])

    def _block(self, first: int) -> Block:
        batch = GridBatch(self.game, np.array(self.grids[first : first + _GRIDS_A_PART]))
        key = dice.key(self.seed, "estimate")
        return Block(key, first * self.rounds, batch, rounds=self.rounds)

    def _measure(self, referee: Referee, block: Block) -> Part:
        return _measure_block(referee, block, rounds_apart=len(self.grids) == 1)

    def _conclude(self, player: Player, parts: Sequence[Part]) -> Analysis:
        count = len(self.grids)
        samples = np.concatenate([part.samples for part in parts])
        conduct = conduct_over([part.conduct for part in parts])
        by_game = np.sum([part.by_game for part in parts], axis=0) / count
        either_seat = summarise(samples.mean(axis=2))
        either_seat["score"] = as_score(either_seat["score"])
        return Analysis(
            **either_seat,
            agent=str(player),
            against=OPPONENT,
            details={str(player): player.detail} if player.detail else {},
            grids=count,
            first=_of_seat(samples[:, :, 0]),
            second=_of_seat(samples[:, :, 1]),
            blunders=(),
            estimated=True,
            illegal=conduct.faults[ILLEGAL] / (count * self.rounds * self.game.match_length),
            illegal_reason=conduct.reasons[0] if conduct.reasons else "",
            regret_by_marks=(),
            illegal_regret=None,
            grids_digest=digest_of(self.grids),
            regret_by_game=tuple(by_game.tolist()),
        )


def analyst_for(game: Game, grids: Floats | GridBatch, **options: Any) -> Analyst | MatchAnalyst:
    return (MatchAnalyst if game.hides_odds else Analyst)(game, grids, **options)


def _measure_block(referee: Referee, block: Block, rounds_apart: bool) -> Part:
    """A coin picks the starters, so a seat's figures are its games' sum over half of all games."""
    batch = block.grid_batch
    games = batch.game.match_length
    merged = 1 if rounds_apart else block.rounds
    shape = len(batch), block.rounds // merged, SEATS, 4  # wins, losses, ties and what was lost
    sums = np.zeros(shape).reshape(-1, SEATS, 4)
    by_game = np.zeros(games)
    conduct = Conduct()
    for played in play_matches(block, referee, conduct):
        columns = np.dstack([played.rewards[..., None] == [1, -1, 0], played.losses])
        np.add.at(sums, (played.numbers[:, None] // merged, played.seats), columns)
        by_game += played.losses.sum(axis=0) / block.rounds
    means = sums.reshape(shape) / (merged * games / SEATS)
    rates = means[..., :3]

    opponent_starts = batch.tables(np.arange(len(batch)))[:, graph_of(batch.game).empty_board]
    best_by_seat = np.stack([batch.starting_values(), 1 - opponent_starts], axis=-1)
    best = best_by_seat[:, None] * rates.sum(axis=-1)
    return Part(Result(rates, best - means[..., 3], best).figures, by_game, conduct)


def by_game_in_words(regrets: Sequence[float]) -> str:
    return "by game " + " ".join(f"{regret:.3f}" for regret in regrets)


def _of_seat(samples: Floats) -> Figures:
    """The coin gave this seat a little more or less than half of the games."""
    share = samples[..., :3].sum(axis=-1).mean()
    return Figures(**summarise(samples / share))
