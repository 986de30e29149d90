"""The value network's forward pass, one position at a time, for use inside compiled searches.

A board's share of the value is remembered. On Ultimate a move changes one board in nine, and on a
single board, whose share is the whole value, a search meets the same position by many paths.
"""

import math
from typing import NamedTuple

import numpy as np

from agents.value_network.features import MARK, ODDS, SIDE, Geometry, describe_board
from ptt_env.rules.base import LIVE, LOST, MOST_BOARD_CELLS, WON, State
from ptt_support.arrays import Floats, Floats32, Ints
from ptt_support.compiled import inline, kernel

FIRST, INPUTS, OUTPUTS = range(3)  # the columns of `layers`
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Evaluator(NamedTuple):
    """A network with its working memory, which one thread uses on one batch of grids."""

    weights: Floats32  # each layer's rows, one for each input and then its biases
    layers: Ints  # [layer]: where its weights start, and its sizes
    join: int  # the layer that adds the boards up; they share those before it, or one has all
    geometry: Geometry
    features: Floats32  # of one board; they are also the start of `signals[0]`
    signals: Floats32  # [layer]: its inputs, before the ReLU
    active: Ints  # the inputs that are positive
    shares: Floats32  # [slot]: a board's share of the joining layer's outputs
    keys: Ints  # [slot]: that board, and the number of its grid
    grid_number: Ints  # one element


@inline
def use_grid(evaluator: Evaluator | None, number: int) -> None:
    """Name the grid of the next evaluations, which keeps what is remembered of each apart."""
    if evaluator is not None:
        evaluator.grid_number[0] = number


@kernel
def value_of(evaluator: Evaluator, state: State, grid: Floats) -> float:
    """The mover's chance of winning less that of losing: by the rules if the game is over."""
    if state.result() != LIVE:
        return float(int(state.result() == WON) - int(state.result() == LOST))
    join = evaluator.join
    if state.boards() > 1:
        _write_biases(evaluator, join, evaluator.signals[join + 1])
    for board in range(state.boards()):
        share = evaluator.shares[_slot_with_share(evaluator, state, board, grid)]
        if state.boards() == 1:
            return float(share[0])
        joined = evaluator.signals[join + 1]
        for unit in range(len(share)):
            joined[unit] += share[unit]
    _run_layers(evaluator, join + 1, len(evaluator.layers))
    return math.tanh(evaluator.signals[-1, 0])


@inline
def _slot_with_share(evaluator: Evaluator, state: State, board: int, grid: Floats) -> int:
    """The slot that holds this board's share, which is computed unless it is remembered."""
    keys = evaluator.keys
    grid_number = evaluator.grid_number[0]
    mine, theirs = state.marks(board)
    place = 2 * board + (state.in_play() >> board & 1)
    key = (place << MOST_BOARD_CELLS | mine) << MOST_BOARD_CELLS | theirs
    hashed = np.int64((np.uint64(key + grid_number) * _SPREAD) >> np.uint64(44))
    slot = hashed & (len(keys) - 1)
    share = evaluator.shares[slot]
    if keys[slot, 0] != key or keys[slot, 1] != grid_number:
        keys[slot, 0], keys[slot, 1] = key, grid_number
        describe_board(state, board, grid, evaluator.geometry, evaluator.features)
        _run_layers(evaluator, 0, evaluator.join)
        if state.boards() == 1:
            share[0] = _best_expectation(evaluator.features, evaluator.signals[-1], len(grid))
        else:
            _write_share(evaluator, board, state.boards(), share)
    return int(slot)


@inline
def _best_expectation(features: Floats32, worths: Floats32, squares: int) -> float:
    """`worths` are those of each square's good outcome, of each one's bad, and of a neutral one."""
    best = -1.0
    for square in range(squares):
        if features[square, MARK] + features[square, SIDE + MARK] == 0:
            good, bad = features[square, ODDS], features[square, SIDE + ODDS]
            marked = good * worths[square] + bad * worths[squares + square]
            best = max(best, marked + (1 - good - bad) * worths[2 * squares])
    return min(best, 1.0)


@inline
def _write_share(evaluator: Evaluator, board: int, boards: int, share: Floats32) -> None:
    layer = evaluator.layers[evaluator.join]
    signal = evaluator.signals[evaluator.join]
    inputs = layer[INPUTS] // boards
    for unit in range(len(share)):
        share[unit] = 0
    first = layer[FIRST] + board * inputs * len(share)
    _add_rows(evaluator.weights, first, signal[:inputs], evaluator.active, share)


@inline
def _run_layers(evaluator: Evaluator, first: int, end: int) -> None:
    for number in range(first, end):
        layer = evaluator.layers[number]
        inputs = evaluator.signals[number, : layer[INPUTS]]
        outputs = evaluator.signals[number + 1, : layer[OUTPUTS]]
        _write_biases(evaluator, number, outputs)
        _add_rows(evaluator.weights, layer[FIRST], inputs, evaluator.active, outputs)


@inline
def _write_biases(evaluator: Evaluator, number: int, outputs: Floats32) -> None:
    layer = evaluator.layers[number]
    biases = evaluator.weights[layer[FIRST] + layer[INPUTS] * layer[OUTPUTS] :]
    for unit in range(layer[OUTPUTS]):
        outputs[unit] = biases[unit]


@kernel
def _add_rows(
    weights: Floats32, first: int, inputs: Floats32, active: Ints, outputs: Floats32
) -> None:
    """outputs += relu(inputs) @ the matrix at `first`.

    Only the rows of positive inputs are read, and four at a time, which spares loads and stores
    of the outputs. Unsigned indices let the compiler use vector instructions.
    """
    width = len(outputs)
    count = 0
    for unit in range(len(inputs)):
        active[np.uint64(count)] = unit
        count += inputs[unit] > 0
    for n in range(0, count - 3, 4):
        a, b, c, d = active[n], active[n + 1], active[n + 2], active[n + 3]
        x_a, x_b, x_c, x_d = inputs[a], inputs[b], inputs[c], inputs[d]
        a, b, c, d = first + a * width, first + b * width, first + c * width, first + d * width
        for unit in range(width):
            outputs[unit] += (
                x_a * weights[np.uint64(a + unit)] + x_b * weights[np.uint64(b + unit)]
            ) + (x_c * weights[np.uint64(c + unit)] + x_d * weights[np.uint64(d + unit)])
    for n in range(count - count % 4, count):
        a = first + active[n] * width
        x_a = inputs[active[n]]
        for unit in range(width):
            outputs[unit] += x_a * weights[np.uint64(a + unit)]
