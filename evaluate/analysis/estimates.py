"""Figures from sampled games with the dice's share taken out, where exact ones cannot be had.

A game's result is the starting value, less what our moves gave away, plus what the opponent's did,
plus what the draws gave. The last has mean zero, so the rest estimates the score without bias.
"""

import itertools

import numpy as np

from evaluate.analysis.blunders import Costs
from evaluate.analysis.meeting import SEATS, Meeting, given_away, seat_scores
from ptt_env.agent import Agent, ask, draw_actions
from ptt_env.dice import draw_outcome, new_stream
from ptt_env.exactness import reset_of
from ptt_env.positions import Positions
from ptt_env.rules.base import LIVE, WON, State
from ptt_env.rules.moves import store
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import kernel


def meet_in_sampled_games(
    agent: Agent, opponent: Agent, grid_batch: GridBatch, rounds: int, rng: np.random.Generator
) -> Meeting:
    """A round plays each grid from both seats. The rates are counted, so they keep their luck."""
    game, best = grid_batch.game, seat_scores(grid_batch.starting_values())
    grid_of = np.arange(len(grid_batch)).repeat(rounds)
    score, results = best[grid_of, 0], np.empty((len(grid_of), SEATS), np.int64)
    costs, stream = [], new_stream(rng)
    resets = [reset for reset in map(reset_of, (agent, opponent)) if reset]
    every = np.arange(len(grid_of))
    # An agent that remembers its game is shown one at a time.
    for seat, live in itertools.product(range(SEATS), every[:, None] if resets else [every]):
        for reset in resets:
            reset()
        ours = seat == 0
        states = np.tile(np.array(game.start), (len(live), 1))
        while len(live):
            positions = Positions(states, grid_batch, grid_of[live])
            probabilities = ask(agent if ours else opponent, positions, rng)
            loss = given_away(positions, probabilities)
            score[live, seat] += -loss if ours else loss
            if ours:
                unknown = np.full(len(live), np.nan)  # how often a board is met
                costs.append(Costs(states, loss / (SEATS * rounds), loss, unknown, grid_of[live]))
            states, ended = states.copy(), np.empty(len(live), np.int64)
            moves = grid_of[live], draw_actions(probabilities, rng)
            _play(game.start, grid_batch.grids, *moves, stream, ours, states, ended)
            results[live, seat] = ended
            states, live, ours = states[ended == LIVE], live[ended == LIVE], not ours
    shape = len(grid_batch), rounds, SEATS
    rates = np.eye(3)[results.reshape(shape) - WON]
    return Meeting(rates, score.reshape(shape), best, costs, estimated=True)


@kernel
def _play(
    start: State,
    grids: Floats,
    grid_index: Ints,
    actions: Ints,
    stream: Stream,
    ours: bool,
    states: Ints,
    results: Ints,
) -> None:
    """Play the actions in place, and write each game's result as the agent sees it."""
    for row in range(len(states)):
        outcome = draw_outcome(stream, grids[grid_index[row], actions[row]])
        state = start.load(states[row]).play(actions[row], outcome)
        store(state, states[row])
        results[row] = state.turned().result() if ours else state.result()
