"""Figures from sampled games with the dice's share taken out, where exact ones cannot be had.

A game's result is the starting value, less what our moves gave away, plus what the opponent's did,
plus what the draws gave. The last has mean zero, so the rest estimates the score without bias.
"""

import numpy as np

from evaluate.analysis.blunders import Costs, given_away
from evaluate.analysis.meeting import SEATS, Meeting, seat_scores
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.summary import RATES
from ptt_env.agent.answers import ILLEGAL, Answers
from ptt_env.agent.base import Agent
from ptt_env.positions.base import Positions
from ptt_support.arrays import Ints


def meet_in_sampled_games(agent: Agent, opponent: Agent, block: Block) -> Meeting:
    """A round plays each grid from both seats. The rates are counted, so they keep their luck."""
    best = seat_scores(block.grid_batch.starting_values())
    score, costs = best[:, 0].repeat(block.rounds, axis=0), []

    def watch(seat: int, mover: int, games: Ints, positions: Positions, answers: Answers) -> None:
        loss, played = given_away(positions, answers.probabilities)
        score[games, seat] += loss if mover else -loss
        if not mover:
            total, visits = loss / (SEATS * block.rounds), np.full(len(loss), np.nan)
            costs.append(Costs(positions.states, total, loss, visits, positions.grid_index, played))

    sides = Referee(agent), Referee(opponent)
    duel = play_duel(block, sides, names=("agent", "opponent"), watcher=watch)
    shape, conduct = (len(best), block.rounds, SEATS), duel.conduct[0]
    rates = (duel.outcomes.reshape(*shape, 1) == [*RATES.values()]).astype(np.float64)
    illegal, reason = conduct.faults[ILLEGAL] / score.size, "".join(conduct.reasons[:1])
    return Meeting(rates, score.reshape(shape), best, costs, illegal, reason, estimated=True)
