"""The ProbLog strategies and the two searches."""

import numpy as np
import pyspiel

import agents
from agents.alphabeta import AlphaBeta
from benchmarks.measure import Measurement, at_least, at_most, figure, rates, seconds, versus
from benchmarks.positions import random_positions
from evaluate.paper import PUBLISHED, play
from ptt_env import Positions
from ptt_env.agent.base import choose
from ptt_env.games import get_game
from ptt_env.solver.grid_batch import GridBatch

ULTIMATE = get_game("ultimate")
PEER_GAME = pyspiel.load_game("ultimate_tic_tac_toe")
SIMULATIONS = 1000


def peer_mcts(seed):
    """With the settings of OpenSpiel's own example, which include solving endgames."""
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(PEER_GAME, rollouts, 2, SIMULATIONS, 1000, True, seed, False)


def match(games=200):
    """Our score. On a free move the peer searches twice, for the board and for the cell."""
    ours, rng, points = agents.make("mcts"), np.random.default_rng(0), 0
    certain = GridBatch(ULTIMATE, np.tile([1.0, 0, 0], (1, 81, 1)))
    for game in range(games):
        bot, theirs, state, board = (
            peer_mcts(game),
            PEER_GAME.new_initial_state(),
            ULTIMATE.start,
            None,
        )
        while not theirs.is_terminal():
            if theirs.current_player() == game % 2:
                action = int(choose(ours, Positions.of_state(state, certain), rng)[0])
                for part in divmod(action, 9)[board is not None :]:
                    theirs.apply_action(part)
            else:
                if board is None:
                    theirs.apply_action(board := bot.step(theirs))
                theirs.apply_action(cell := bot.step(theirs))
                action = 9 * board + cell
            state = state.play(action, 0)
            board = None if state.closed >> action % 9 & 1 else action % 9
        points += (theirs.returns()[game % 2] + 1) / 2
    return points / games


def rows():
    paper = seconds(lambda: [play(pairing, 1000) for pairing in PUBLISHED[:8]])
    yield at_most("The ProbLog paper's 8,000 games, with `engine=compiled`", paper, 15, " s")
    problog = seconds(
        lambda: [play(pairing, 4, n, "problog") for n, pairing in enumerate(PUBLISHED[:4])]
    )
    yield at_most("One of those games with `engine=problog`", problog / 16, 3, " s")

    openings, mcts = Positions.from_boards(["." * 81] * 20, game="ultimate"), agents.make("mcts")
    bot, start = peer_mcts(0), PEER_GAME.new_initial_state()
    ours, theirs = rates(
        lambda: len(mcts.policy(openings, np.random.default_rng(0))) * SIMULATIONS,
        lambda: len([bot.step(start) for _ in range(20)]) * SIMULATIONS,
    )
    yield versus(
        "`mcts` on the Ultimate opening, simulations a second", ours, "OpenSpiel", theirs, 4
    )
    yield at_least(
        "Its score against OpenSpiel's in 200 games, 1,000 simulations each", match(), 0.45
    )

    for game, depth in ("ultimate", 6), ("probabilistic", 5):
        positions = random_positions(game, 20, fewest=1)

        def visited(positions=positions, depth=depth, **options):
            return AlphaBeta(depth=depth, **options).search(positions, every_move=False)[1]

        (speed,), whole = rates(visited), visited(pruning=False, ordering=False)
        saved = f"{1 - visited() / whole:.1%} ({1 - visited(ordering=False) / whole:.1%} unordered)"
        title = f"`alphabeta:depth={depth}` on `{game}`"
        yield Measurement(title, f"{figure(speed)} positions a second; pruning saves {saved}")
