"""Figures from sampled games with the dice's share taken out, where exact ones cannot be had.

A game's result is the starting value, less what our moves gave away, plus what the opponent's did,
plus what the draws gave. The last has mean zero, so the rest estimates the score without bias.
"""

import numpy as np

from evaluate.analysis.blunders import Costs, given_away
from evaluate.analysis.result import SEATS, Result, seat_scores
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.summary import RATES
from ptt_env.agent.answers import ILLEGAL, Answers
from ptt_env.agent.player import Player
from ptt_env.positions.base import Positions
from ptt_support.arrays import Ints


def estimate_from_games(agent: Player, opponent: Player, block: Block) -> Result:
    """A round plays each grid from both seats. The rates are counted, so they keep their luck."""
    best = seat_scores(block.grid_batch.starting_values())
    score = best[:, 0].repeat(block.rounds, axis=0)
    costs = []

    def watch(seat: int, mover: int, games: Ints, positions: Positions, answers: Answers) -> None:
        loss, played = given_away(positions, answers.probabilities)
        score[games, seat] += loss if mover else -loss
        if not mover:
            total = loss / (SEATS * block.rounds)
            visits = np.full(len(loss), np.nan)
            costs.append(Costs(positions.states, total, loss, visits, positions.grid_index, played))

    sides = Referee(agent), Referee(opponent)
    duel = play_duel(block, sides, names=("agent", "opponent"), watcher=watch)
    shape = len(best), block.rounds, SEATS
    conduct = duel.conduct[0]
    rates = (duel.outcomes.reshape(*shape, 1) == [*RATES.values()]).astype(np.float64)
    illegal = conduct.faults[ILLEGAL] / score.size
    reason = conduct.reasons[0] if conduct.reasons else ""
    return Result(rates, score.reshape(shape), best, costs, illegal, reason, estimated=True)
