"""Exact figures from only the boards that a game can reach, by following its probability forward.

A draw that marks a cell never leads back, so the boards are taken in layers, by their number of
marks. Within a layer, neutral draws pass the turn to and fro on one board, which has a closed form.
"""

from typing import Any, NamedTuple

import numpy as np

from evaluate.analysis.blunders import Costs, given_away
from evaluate.analysis.result import SEATS, Result, score_of, seat_scores
from ptt_env.agent.exactness import ask_exactly, require_no_draws
from ptt_env.agent.player import Player
from ptt_env.positions.base import Positions
from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, NEUTRAL, WON, State
from ptt_env.rules.moves import board_index, store
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Bools, Floats, Ints
from ptt_support.compiled import inline, kernel

AGENT, OPPONENT = range(2)
MOST_MOVES = 3_000_000  # that one layer of one grid may hold; all of 3×4 has a third of that

_EMPTY = -1
_SCATTER = 0x1E3779B97F4A7C15  # a multiplier that spreads keys over the hash table


class TooManyBoards(Exception):
    """The two players together reach more boards than are worth listing."""


class Layer(NamedTuple):
    """Boards with one number of marks."""

    states: Ints  # [mover, board]: as seen by the AGENT and by the OPPONENT
    grid_index: Ints
    arrivals: Floats  # [mover, board, seat]: the chance that a marking draw leads there

    def first(self, count: int) -> "Layer":
        states = self.states[:, :count].copy()
        arrivals = self.arrivals[:, :count].copy()
        return Layer(states, self.grid_index[:count].copy(), arrivals)


class _Side:
    """One side's probabilities on the boards of a layer, filled in as the boards are reached."""

    def __init__(self, agent: Player, positions: Positions, neutral_odds: Floats) -> None:
        self.agent = agent
        self.positions = positions
        self._neutral_odds = neutral_odds
        self.policy = np.zeros(neutral_odds.shape)
        self.passes = np.zeros(len(positions))  # the chance of a neutral draw
        self.asked = np.zeros(len(positions), np.bool_)
        self.illegal: list[int] = []  # the boards on which it has no legal move
        self.reason = ""

    def reach(self, boards: Bools) -> None:
        rows = np.flatnonzero(boards & ~self.asked)
        if len(rows):
            positions = self.positions.select(rows)
            if not (self.agent.is_shipped or self.asked.any()):
                require_no_draws(self.agent, positions, boards=8)  # of each layer
            answers = ask_exactly(self.agent, positions)
            totals = answers.probabilities.sum(axis=1, keepdims=True)
            policy = answers.probabilities / np.where(totals == 0, 1, totals)
            self.policy[rows] = policy
            self.illegal += rows[list(answers.faults)].tolist()
            self.reason = self.reason or answers.reason
            self.passes[rows] = np.einsum("ij,ij->i", policy, self._neutral_odds[rows])
            self.asked[rows] = True


def measure_reachable_boards(
    agent: Player, opponent: Player, grid_batch: GridBatch, with_costs: bool = False
) -> Result:
    """The agent is asked once for each number of marks. Raises `TooManyBoards`."""
    game = grid_batch.game
    count = len(grid_batch)
    arrivals = np.repeat(np.eye(SEATS)[:, None], count, axis=1)
    layer = Layer(np.tile(np.array(game.start), (2, count, 1)), np.arange(count), arrivals)
    endings = np.zeros((count, SEATS, 3))  # the chances of a win, a loss and a tie
    forfeits = np.zeros((2, count, SEATS))  # [mover]: the chance of its illegal move
    costs = []
    reason = ""
    while len(layer.grid_index):
        us, them = _ask_layer(agent, opponent, layer, grid_batch)
        turns = np.empty_like(layer.arrivals)
        turns[AGENT] = layer.arrivals[AGENT] + them.passes[:, None] * layer.arrivals[OPPONENT]
        turns[AGENT] /= (1 - us.passes * them.passes)[:, None]
        turns[OPPONENT] = layer.arrivals[OPPONENT] + us.passes[:, None] * turns[AGENT]
        if with_costs:
            visits = turns[AGENT].mean(axis=1)
            loss, played = given_away(us.positions, us.policy)
            cost = visits * loss
            costs.append(Costs(layer.states[AGENT], cost, cost, visits, layer.grid_index, played))
        for mover, rows in enumerate((us.illegal, them.illegal)):
            np.add.at(forfeits[mover], layer.grid_index[rows], turns[mover, rows])
        reason = reason or us.reason
        layer = _next_layer(layer, grid_batch, us.policy, them.policy, turns, endings)
    endings[:, :, LOST - WON] += forfeits[AGENT]
    endings[:, :, 0] += forfeits[OPPONENT]
    rates = endings[:, None]
    best = seat_scores(grid_batch.starting_values())
    return Result(rates, score_of(rates), best, costs, float(forfeits[AGENT].mean()), reason)


def _ask_layer(
    agent: Player, opponent: Player, layer: Layer, grid_batch: GridBatch
) -> tuple[_Side, _Side]:
    neutral_odds = grid_batch.grids[:, :, NEUTRAL][layer.grid_index]
    us, them = (
        _Side(each, Positions(states, grid_batch, layer.grid_index), neutral_odds)
        for each, states in zip((agent, opponent), layer.states, strict=True)
    )
    arrived = layer.arrivals.sum(axis=2) > 0
    them.reach(arrived[OPPONENT])
    us.reach(arrived[AGENT] | (them.passes > 0))
    them.reach(us.passes > 0)
    return us, them


def _next_layer(
    layer: Layer,
    grid_batch: GridBatch,
    ours: Floats,
    theirs: Floats,
    turns: Floats,
    endings: Floats,
) -> Layer:
    game = grid_batch.game
    moves = np.count_nonzero(ours) + np.count_nonzero(theirs)
    if moves > MOST_MOVES * len(grid_batch):
        raise TooManyBoards
    room = 2 * int(moves)
    states = np.empty((2, room, len(game.start)), np.int64)
    after = Layer(states, np.empty(room, np.int64), np.empty((2, room, SEATS)))
    table = np.full(2 << room.bit_length(), _EMPTY, np.int32)
    keys = np.empty(room, np.int64)
    played = game.start, grid_batch.grids, layer, (ours, theirs), turns
    return after.first(_spread(*played, table, keys, after, endings))


@kernel
def _spread(
    start: State,
    grids: Floats,
    layer: Layer,
    policies: tuple[Floats, Floats],
    turns: Floats,
    table: Any,
    keys: Ints,
    after: Layer,
    endings: Floats,
) -> int:
    """Pass each board's turns on to its successors, and return how many of those are live."""
    used = 0
    for board in range(len(layer.grid_index)):
        grid = layer.grid_index[board]
        for mover in range(2):
            state = start.load(layer.states[mover, board])
            policy = policies[mover][board]
            for cell in range(len(policy)):
                for outcome in (GOOD, BAD):
                    chance = policy[cell] * grids[grid, cell, outcome]
                    if chance == 0:
                        continue
                    seen = state.play(cell, outcome)
                    seen = seen.turned() if mover == AGENT else seen
                    if seen.result() != LIVE:
                        for seat in range(SEATS):
                            flow = chance * turns[mover, board, seat]
                            endings[grid, seat, seen.result() - WON] += flow
                        continue
                    row = _find_or_add(seen, grid, len(grids), table, keys, after, used)
                    used += row == used
                    for seat in range(SEATS):
                        after.arrivals[1 - mover, row, seat] += chance * turns[mover, board, seat]
    return used


@inline
def _find_or_add(
    state: State, grid: int, grids: int, table: Any, keys: Ints, layer: Layer, used: int
) -> int:
    """A board's row in `layer`, by a hash table with linear probing. A new one gets `used`."""
    key = board_index(state) * grids + grid
    at = key * _SCATTER >> 32 & len(table) - 1
    while table[at] != _EMPTY:
        if keys[table[at]] == key:
            return int(np.int64(table[at]))
        at = at + 1 & len(table) - 1
    table[at] = used
    keys[used] = key
    layer.grid_index[used] = grid
    store(state, layer.states[AGENT, used])
    store(state.turned(), layer.states[OPPONENT, used])
    for mover in range(2):
        for seat in range(SEATS):
            layer.arrivals[mover, used, seat] = 0.0
    return used
