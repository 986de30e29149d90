"""How good a learner is: on validation grids along the way, and on the benchmark at the end."""

import copy
import itertools

import numpy as np

from evaluate.analysis.chunks import chunks
from evaluate.analysis.figures import SAMPLED_GRIDS, analyse_all, choose_grids
from evaluate.duels import LOSS, RATES, TIE, WIN, Block, play_duel
from ptt_env import dice
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal, Random
from ptt_env.games import Game
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.grids.source import BENCHMARK, DEFAULT_SAMPLER, GridSource, grid_source
from ptt_env.registry import make_agent
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.intervals import margin
from ptt_support.records import Record
from ptt_support.terminal import percent, print_table, progress, with_margin

VALIDATION_GRIDS = 32
SIDE_GRIDS = 200  # of a training pool, where that is only the second test
YARDSTICK_GAMES = 200


class FinalResult(Record):
    """One row of a run's results: exact on a set of grids, or counted over games."""

    on: str | None = None
    agent: str
    against: str
    grids: int | None = None
    games: int | None = None
    win: float
    loss: float
    tie: float
    score: float
    regret: float | None = None
    exploitability: float | None = None
    margins: dict[str, float | None]


class ExactJudge:
    """A learner on sampled grids is judged on unseen ones; one on a file's grids, on those."""

    figure = "regret"

    def __init__(self, game: Game, grid: str | None, source: GridSource) -> None:
        self.game = game
        sampler = grid or DEFAULT_SAMPLER
        if game.has_odds and sampler in SAMPLERS:
            unseen = grid_source(game, sampler)
            validation = unseen.numbered(dice.key("validation"), 0, VALIDATION_GRIDS)
            if sampler == DEFAULT_SAMPLER and game.benchmark:
                self._tests = {"the benchmark": choose_grids(game, BENCHMARK, None, 0)}
            else:
                held_out = unseen.numbered(dice.key("test"), 0, SAMPLED_GRIDS)
                self._tests = {f"unseen {sampler} grids": held_out}
        else:
            assert source.pool is not None
            validation, self._tests = source.pool[:VALIDATION_GRIDS], {}
        if source.pool is not None:
            name = "its training grids" if game.has_odds else game.name
            self._tests[name] = source.pool[: SIDE_GRIDS if self._tests else SAMPLED_GRIDS]
        self._validation = [(chunk, chunk.policy(Optimal())) for chunk in chunks(game, validation)]

    def validate(self, agent: Agent) -> dict[str, float]:
        gaps = [chunk.gaps(chunk.policy(agent), optimal) for chunk, optimal in self._validation]
        regret, exploitability = np.maximum(np.concatenate(gaps).mean(axis=0), 0)
        return {"regret": float(regret), "exploitability": float(exploitability)}

    def final(self, agent: Agent, shown: bool) -> list[FinalResult]:
        agents, results = [agent, Random(), Optimal()], []
        for name, grids in self._tests.items():
            for found in analyse_all(agents, Optimal(), self.game, grids, shown=shown):
                kept = ("agent", "against", "grids", "win", "loss", "tie", "score", "regret")
                row = {key: getattr(found, key) for key in (*kept, "exploitability", "margins")}
                results.append(FinalResult(on=name, **row))
        return results


class SampledJudge:
    """For the games that are not solved, where only play can tell."""

    figure = "score against random"

    def __init__(self, game: Game, source: GridSource) -> None:
        self.game, self.source = game, source

    def validate(self, agent: Agent) -> dict[str, float]:
        return {self.figure: self._play(agent, Random(), "validation").score}

    def final(self, agent: Agent, shown: bool) -> list[FinalResult]:
        results: list[FinalResult] = []
        with progress("playing the yardsticks", 3, shown) as report:
            for name in ("random", "alphabeta", "mcts"):
                results.append(self._play(agent, make_agent(name), "test"))
                report(len(results), "")
        return results

    def _play(self, agent: Agent, opponent: Agent, purpose: str) -> FinalResult:
        key, player = dice.key(purpose), copy.copy(agent)
        player.name = "learner"  # the dice depend on the names, and must not on the folder's
        block = Block(
            key, 0, GridBatch(self.game, self.source.numbered(key, 0, YARDSTICK_GAMES // 2))
        )
        outcomes = play_duel(block, (player, opponent)).outcomes
        scores = outcomes.mean(axis=1) / 2
        return FinalResult(
            agent=str(agent),
            against=str(opponent),
            games=outcomes.size,
            win=float((outcomes == WIN).mean()),
            loss=float((outcomes == LOSS).mean()),
            tie=float((outcomes == TIE).mean()),
            score=float(scores.mean()),
            margins={"score": margin(scores)},
        )


def _cells(row: FinalResult, name: str, figures: tuple[str, ...]) -> list[str]:
    measured = (with_margin(row[key], row.margins[key]) for key in figures)
    return [row[name], *(percent(row[key]) for key in RATES), *measured]


def print_results(results: list[FinalResult]) -> None:
    if results[0].games:
        print(f"\n{results[0].agent} in {results[0].games} games each (95% intervals)\n")
        print_table(
            ["against", *RATES, "score"], (_cells(row, "against", ("score",)) for row in results)
        )
        print()
        return
    for name, group in itertools.groupby(results, lambda result: result.on):
        rows = sorted(group, key=lambda row: -row.score)
        count = rows[0].grids or 0
        basis = f" (means over {count:,} grids, with 95% intervals)" if count > 1 else ""
        print(f"\nExact results against optimal on {name}{basis}\n")
        gaps = ("regret", "exploitability")
        print_table(["agent", *RATES, *gaps], (_cells(row, "agent", gaps) for row in rows))
    print("\nRegret is the score given away to perfect play: 0 is perfect, and 0.5 always loses.")
    print("Exploitability is the same against an opponent that knows this agent's weaknesses.")
