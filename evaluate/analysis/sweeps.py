"""Exact outcomes of fixed policies, by sweeps over all boards, eight grids at a time.

A policy has a probability for each row of `Graph.moves`. Each sweep pairs "the agent moves on this
board" with "the opponent moves on its twin", since neutral draws lead from either to the other, and
solves their two equations. `ahead[board]` holds a figure for when the agent is the mover, and
`behind[board]` for when the opponent is.
"""

import numpy as np

from ptt_env.arrays import Floats
from ptt_env.compiled import inline, kernel
from ptt_env.rules.base import BAD, GOOD, NEUTRAL
from ptt_env.solver.backward import marked_value
from ptt_env.solver.graph import (
    CELL,
    EMPTY_BOARD,
    LIVE_BOARDS,
    MOVER_LOST,
    MOVER_TIED,
    MOVER_WON,
    TIE_TOLERANCE,
    Graph,
    rows_of,
    twin_of,
)
from ptt_env.solver.lanes import WIDTH, Lanes, at_least, fill, load, minimum, store


@kernel
def gather(tables: Graph, probabilities: Floats, policy: Floats) -> None:
    """Turn (grids, boards, 9) probabilities into a policy whose boards sum to exactly 1."""
    last = len(probabilities) - 1
    for board in range(LIVE_BOARDS):
        for row in rows_of(tables, board):
            for lane in range(WIDTH):
                policy[row, lane] = probabilities[min(lane, last), board, tables.moves[row, CELL]]
        _normalise(tables, policy, board)


@kernel
def best_moves(tables: Graph, odds: Floats, values: Floats, policy: Floats) -> None:
    """The policy of `optimal`, which every analysis needs, far quicker than by asking it."""
    for board in range(LIVE_BOARDS):
        least, twin = fill(np.inf), load(values[twin_of(tables, board)])
        for row in rows_of(tables, board):
            move = tables.moves[row]
            theirs = marked_value(move, odds, values) + load(odds[move[CELL], NEUTRAL]) * twin
            store(policy[row], theirs)
            least = minimum(least, theirs)
        for row in rows_of(tables, board):
            store(policy[row], at_least(least + TIE_TOLERANCE, load(policy[row])))
        _normalise(tables, policy, board)


@inline
def _normalise(tables: Graph, policy: Floats, board: int) -> None:
    total = fill(0.0)
    for row in rows_of(tables, board):
        total = total + load(policy[row])
    scale = 1.0 / total
    for row in rows_of(tables, board):
        store(policy[row], load(policy[row]) * scale)


@inline
def _expect(
    tables: Graph, odds: Floats, policy: Floats, board: int, after: Floats
) -> tuple[Lanes, Lanes]:
    """What the draws that mark a cell contribute, and the chance of a neutral draw."""
    marked, neutral = fill(0.0), fill(0.0)
    for row in rows_of(tables, board):
        move, chance = tables.moves[row], load(policy[row])
        marked = marked + chance * marked_value(move, odds, after)
        neutral = neutral + chance * load(odds[move[CELL], NEUTRAL])
    return marked, neutral


@inline
def _set_endings(ahead: Floats, behind: Floats, win: float, loss: float, tie: float) -> None:
    store(ahead[MOVER_WON], win)
    store(ahead[MOVER_LOST], loss)
    store(ahead[MOVER_TIED], tie)
    store(behind[MOVER_WON], loss)
    store(behind[MOVER_LOST], win)
    store(behind[MOVER_TIED], tie)


@kernel
def expected_payoff(
    tables: Graph,
    odds: Floats,
    agent: Floats,
    opponent: Floats,
    payoffs: tuple[float, float, float],
    ahead: Floats,
    behind: Floats,
) -> None:
    """The agent's expected payoff, given its payoffs for a win, a loss and a tie."""
    _set_endings(ahead, behind, payoffs[0], payoffs[1], payoffs[2])
    for board in range(LIVE_BOARDS):
        twin = twin_of(tables, board)
        a, m = _expect(tables, odds, agent, board, behind)
        b, n = _expect(tables, odds, opponent, twin, ahead)
        x = (a + m * b) / (1.0 - m * n)
        store(ahead[board], x)
        store(behind[twin], b + n * x)


@kernel
def worst_score(tables: Graph, odds: Floats, agent: Floats, ahead: Floats, behind: Floats) -> None:
    """The agent's score against the best possible reply to it."""
    _set_endings(ahead, behind, 1.0, 0.0, 0.5)
    for board in range(LIVE_BOARDS):
        twin = twin_of(tables, board)
        a, m = _expect(tables, odds, agent, board, behind)
        y = fill(np.inf)
        for row in rows_of(tables, twin):
            move = tables.moves[row]
            n = load(odds[move[CELL], NEUTRAL])
            y = minimum(y, (marked_value(move, odds, ahead) + n * a) / (1.0 - n * m))
        store(ahead[board], a + m * y)
        store(behind[twin], y)


@inline
def _pass_on(
    tables: Graph, odds: Floats, policy: Floats, board: int, visits: Lanes, arrivals: Floats
) -> None:
    for row in rows_of(tables, board):
        move, flow = tables.moves[row], visits * load(policy[row])
        good, bad, cell = arrivals[move[GOOD]], arrivals[move[BAD]], odds[move[CELL]]
        store(good, load(good) + flow * load(cell[GOOD]))
        store(bad, load(bad) + flow * load(cell[BAD]))


@kernel
def visits_and_costs(
    tables: Graph,
    odds: Floats,
    agent: Floats,
    opponent: Floats,
    values: Floats,
    ahead: Floats,
    behind: Floats,
    costs: Floats,
) -> None:
    """Fill zeroed `ahead` with the agent's turns a game on each board, and `costs` with the score
    that those turns give away. Against `optimal` the costs add up to the regret."""
    store(ahead[EMPTY_BOARD], 0.5)
    store(behind[EMPTY_BOARD], 0.5)
    for board in range(LIVE_BOARDS - 1, -1, -1):
        twin = twin_of(tables, board)
        theirs, m = _expect(tables, odds, agent, board, values)
        _, n = _expect(tables, odds, opponent, twin, values)
        x = (load(ahead[board]) + n * load(behind[twin])) / (1.0 - m * n)
        y = load(behind[twin]) + m * x
        _pass_on(tables, odds, agent, board, x, behind)
        _pass_on(tables, odds, opponent, twin, y, ahead)
        store(ahead[board], x)
        store(costs[board], x * (load(values[board]) - 1.0 + theirs + m * load(values[twin])))
