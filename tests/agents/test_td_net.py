"""The value network as a player, and as the evaluator of both searches."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import agents
from agents.learned import SHIPPED
from agents.td_net import TDNet
from agents.value_network.features import (
    MARK,
    ODDS,
    SIDE,
    feature_shape,
    geometry_of,
    write_features,
)
from agents.value_network.network import ValueNetwork, layer_shapes, named_layers
from benchmarks.positions import random_positions
from evaluate import analyse, run_tournament
from ptt_env import Positions, PttError, symmetries
from ptt_env.rules.base import LIVE, LOST, WON
from ptt_support.storage import read_arrays, write_arrays
from tests.released.folders import STORED
from tests.support import GRID

STORED_RUN = STORED / "6a9b8ff" / "td-net"


def plain_value(layers, game, state, grid):
    """The network by NumPy, with nothing skipped and nothing remembered."""
    signal = features = np.empty((1, state.boards(), *feature_shape(game)), np.float32)
    shown = np.array([state]), grid[None].copy(), np.zeros(1, np.int64)
    write_features(game.start, geometry_of(game), *shown, signal)
    for layer in layers:
        signal = np.maximum(signal, 0).reshape(-1, len(layer) - 1) @ layer[:-1] + layer[-1]
    if state.boards() > 1:
        return np.tanh(signal.item())
    squares = features[0, 0, : game.cells]
    if_good, if_bad = signal[0, :-1].reshape(2, -1)
    good = squares[:, ODDS]
    bad = squares[:, SIDE + ODDS]
    marks = squares[:, [MARK, SIDE + MARK]]
    moves = good * if_good + bad * if_bad + (1 - good - bad) * signal[0, -1]
    return moves[~marks.any(axis=1)].max().clip(-1, 1)


def expectiminimax(layers, game, state, grid, depth):
    """Each legal move's value, unpruned."""

    def value(after):
        if after.result() != LIVE:
            return (after.result() == WON) - (after.result() == LOST)
        if depth == 1:
            return plain_value(layers, game, after, grid)
        return max(expectiminimax(layers, game, after, grid, depth - 1))

    return [
        -sum(p * value(state.play(move, outcome)) for outcome, p in enumerate(grid[move]) if p)
        for move in np.flatnonzero(game.legal(state)).tolist()
    ]


def unpruned(positions, depth, layers=None):
    game = positions.game
    values = np.full(positions.legal.shape, np.nan)
    shipped = SHIPPED / f"td-net-{game}.npz"
    layers = layers or list(read_arrays(shipped, "td-net weights")[1].values())
    for row, legal in enumerate(positions.legal):
        state = positions.state(row)
        grid = positions.grids[row]
        values[row, legal] = expectiminimax(layers, game, state, grid, depth)
    return values


@pytest.mark.parametrize("game", ["probabilistic", "probabilistic-ultimate"])
def test_depth_one_scores_the_expected_successor(game, rng):
    positions = random_positions(game, 12)
    shapes = layer_shapes(positions.game, 40)
    layers = [rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    agent = TDNet(depth=1, network=ValueNetwork(positions.game, 40, named_layers(layers)))
    expected = (1 + unpruned(positions, 1, layers)) / 2
    np.testing.assert_allclose(agent.scores(positions, rng), expected, atol=1e-5)


@pytest.mark.parametrize("depth", [2, 3])
def test_alphabeta_with_an_evaluator_equals_unpruned_expectiminimax(depth, rng):
    positions = random_positions("probabilistic", 6, fewest=3)
    expected = unpruned(positions, depth)
    scores = agents.make(f"td-net:depth={depth}").scores(positions, rng)
    np.testing.assert_allclose(scores, (1 + expected) / 2, atol=1e-5)
    pruned, _ = agents.make(f"alphabeta:evaluator=td-net,depth={depth}").search(positions, False)
    np.testing.assert_allclose(np.nanmax(pruned, 1) / 500, np.nanmax(expected, 1), atol=1e-5)


def test_mcts_with_a_poor_evaluator_still_converges_to_best_play(rng):
    positions = Positions.from_boards(["xox..oxo.", "xo.ox.x.o", "oo.xx.oxx"], GRID)
    best = np.nanmax(agents.make("optimal").scores(positions, rng), 1)
    spec = f"mcts:evaluator={STORED_RUN},exploration=20,simulations="
    found = (np.nanmax(agents.make(spec + n).scores(positions, rng), 1) for n in ("1", "50000"))
    at_first, at_last = (abs(values - best).max() for values in found)
    assert at_last < 0.001 < 0.02 < at_first


def test_a_turned_position_gets_turned_scores(rng):
    agent = agents.make("td-net")
    board = np.array([1, 0, 0, 0, 0, -1, 0, 0, 0])
    scores = agent.scores(Positions.from_boards([board], GRID), rng)[0]
    for turn in symmetries():
        turned = Positions.from_boards([turn.board(board)], turn.grid(GRID))
        found = agent.scores(turned, rng)[0]
        np.testing.assert_allclose(found[turn.action(np.arange(9))], scores, atol=1e-5)


def test_the_shipped_networks_are_small_and_strong():
    assert max(file.stat().st_size for file in agents.make("td-net").files) <= 10**6
    assert analyse("td-net", game="classic").exploitability == 0
    assert analyse("td-net", grids=40, exploitability=False).regret < 0.003


@pytest.mark.parametrize("game", ["ultimate", "probabilistic-ultimate"])
def test_on_ultimate_it_beats_mcts_with_a_tenth_of_the_budget(game):
    roster = {"net": "td-net:positions=100", "mcts": "mcts"}
    best = run_tournament(roster, game=game, games=30, workers=1).agents[0]
    assert (best.name, best.tied_with_next) == ("net", False)


def test_it_plays_without_torch():
    code = "import sys, agents.td_net as m, evaluate; evaluate.analyse(m.TDNet(), game='classic');"
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ("td-net:depth=2,positions=9", "not both"),
        ("td-net:depth=8", "depth must be at most 7"),
        ("alphabeta:evaluator=td-net,evaluation=math:sin", "not both"),
        ("mcts:evaluator=nowhere", "nowhere is missing"),
        (f"mcts:evaluator={STORED / '491ced9' / 'td'}", "not 'td-net weights'"),
    ],
)
def test_mistakes(spec, problem, refused):
    assert problem in refused("explain", spec)


def test_a_network_refuses_another_board():
    with pytest.raises(PttError, match="does not play ultimate"):
        agents.make(f"mcts:evaluator={STORED_RUN}").scores(random_positions("ultimate", 1), 0)


@pytest.mark.parametrize("damage", [lambda layer: layer[1:], lambda layer: layer * np.nan])
def test_damaged_weights_never_reach_the_kernel(damage, refused, tmp_path):
    file = shutil.copytree(STORED_RUN, tmp_path / "run") / "weights.npz"
    record, arrays = read_arrays(file, "td-net weights")
    write_arrays(file, "td-net weights", record, arrays | {"layer1": damage(arrays["layer1"])})
    assert "weights.npz is damaged" in refused("explain", "run")
