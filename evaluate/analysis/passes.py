"""Exact outcomes of fixed policies, by passes over all boards, eight grids at a time.

A policy has a probability for each row of `Graph.moves`, and none where it would play an illegal
move. Each pass pairs "the agent moves on this board" with "the opponent moves on its twin", since
neutral draws lead from either to the other, and solves their two equations. `agent_turn[board]`
holds a figure for when the agent is the mover, and `opponent_turn[board]` for when the opponent is.
"""

import numpy as np

from ptt_env.rules.base import BAD, GOOD, NEUTRAL
from ptt_env.solver.backward import marked_value
from ptt_env.solver.base import TIE_TOLERANCE
from ptt_env.solver.graph import CELL, Graph, rows_of, twin_of
from ptt_env.solver.reply import expect, set_endings
from ptt_support.arrays import Floats
from ptt_support.compiled import inline, kernel
from ptt_support.lanes import WIDTH, Lanes, at_least, fill, load, minimum, store


@kernel
def gather(graph: Graph, probabilities: Floats, policy: Floats) -> None:
    """Turn (grids, boards, cells) probabilities into a policy whose boards sum to exactly 1."""
    last = len(probabilities) - 1
    for board in range(graph.live):
        for row in rows_of(graph, board):
            for lane in range(WIDTH):
                policy[row, lane] = probabilities[min(lane, last), board, graph.moves[row, CELL]]
        _normalise(graph, policy, board)


@kernel
def best_moves(graph: Graph, odds: Floats, values: Floats, policy: Floats) -> None:
    """The policy of `optimal`, which every analysis needs, far quicker than by asking it."""
    for board in range(graph.live):
        least = fill(np.inf)
        twin = load(values[twin_of(graph, board)])
        for row in rows_of(graph, board):
            move = graph.moves[row]
            theirs = marked_value(move, odds, values) + load(odds[move[CELL], NEUTRAL]) * twin
            store(policy[row], theirs)
            least = minimum(least, theirs)
        for row in rows_of(graph, board):
            store(policy[row], at_least(least + TIE_TOLERANCE, load(policy[row])))
        _normalise(graph, policy, board)


@inline
def _normalise(graph: Graph, policy: Floats, board: int) -> None:
    total = fill(1e-300)  # which leaves 0 as 0
    for row in rows_of(graph, board):
        total = total + load(policy[row])
    scale = 1.0 / total
    for row in rows_of(graph, board):
        store(policy[row], load(policy[row]) * scale)


@kernel
def chance_of_winning(
    graph: Graph,
    odds: Floats,
    agent: Floats,
    opponent: Floats,
    agent_turn: Floats,
    opponent_turn: Floats,
) -> None:
    set_endings(agent_turn, opponent_turn, 1.0, 0.0, 0.0)
    for board in range(graph.live):
        twin = twin_of(graph, board)
        a, m = expect(graph, odds, agent, board, opponent_turn)
        b, n = expect(graph, odds, opponent, twin, agent_turn)
        x = (a + m * b) / (1.0 - m * n)
        store(agent_turn[board], x)
        store(opponent_turn[twin], b + n * x)


@inline
def _pass_on(
    graph: Graph, odds: Floats, policy: Floats, board: int, visits: Lanes, arrivals: Floats
) -> None:
    for row in rows_of(graph, board):
        move = graph.moves[row]
        flow = visits * load(policy[row])
        good = arrivals[move[GOOD]]
        bad = arrivals[move[BAD]]
        cell = odds[move[CELL]]
        store(good, load(good) + flow * load(cell[GOOD]))
        store(bad, load(bad) + flow * load(cell[BAD]))


@kernel
def visits_and_costs(
    graph: Graph,
    odds: Floats,
    agent: Floats,
    opponent: Floats,
    values: Floats,
    agent_turn: Floats,
    opponent_turn: Floats,
    costs: Floats,
) -> None:
    """Fill zeroed `agent_turn` with the agent's turns a game on each board, and `costs` with the
    score that those turns give away. Against `optimal` the costs add up to the regret."""
    store(agent_turn[graph.live - 1], 0.5)
    store(opponent_turn[graph.live - 1], 0.5)
    for board in range(graph.live - 1, -1, -1):
        twin = twin_of(graph, board)
        theirs, m = expect(graph, odds, agent, board, values)
        _, n = expect(graph, odds, opponent, twin, values)
        x = (load(agent_turn[board]) + n * load(opponent_turn[twin])) / (1.0 - m * n)
        y = load(opponent_turn[twin]) + m * x
        _pass_on(graph, odds, agent, board, x, opponent_turn)
        _pass_on(graph, odds, opponent, twin, y, agent_turn)
        store(agent_turn[board], x)
        expected = 1.0 - theirs - m * load(values[twin])
        store(costs[board], x * (load(values[board]) - expected))
