import collections
import functools

import numpy as np
import pytest

from benchmarks.positions import random_positions
from ptt_env import PttError
from ptt_env.games import get_game, rules_of
from ptt_env.rules.base import GOOD, LIVE, LOST, TIED, WON
from ptt_env.rules.moves import count_moves, nth_move
from ptt_env.solver.graph import graph_of
from tests import plain
from tests.support import ALL_GAMES

OF_SMALL_BOARDS = [name for name in ALL_GAMES if get_game(name).drawing.squares == 9]
VARIANTS = [(name, rule) for name in OF_SMALL_BOARDS for rule in rules_of(name)]
RESULTS = {None: LIVE, 1: WON, -1: LOST, 0: TIED}


def moves(state):
    return [nth_move(state, n) for n in range(count_moves(state))]


def test_classic_known_answers():
    @functools.cache
    def games(state):
        """Endings by the mover's result."""
        if state.result() != LIVE:
            return collections.Counter([state.result()])
        theirs = sum(
            (games(state.play(move, GOOD)) for move in moves(state)), collections.Counter()
        )
        return collections.Counter({WON: theirs[LOST], LOST: theirs[WON], TIED: theirs[TIED]})

    assert games(get_game("classic").start) == {WON: 131_184, LOST: 77_904, TIED: 46_080}
    assert games.cache_info().currsize == 5_478


def test_the_graph_holds_exactly_the_live_boards():
    boards = np.arange(3**9)[:, None] // 3 ** np.arange(9) % 3 - 1
    live = {board for board in map(tuple, boards.tolist()) if plain.winner(board) is None}
    game = get_game("probabilistic")
    ours = {tuple(game.marks(game.start.load(row))) for row in graph_of(game).states.tolist()}
    assert ours == live
    assert len(live) == 11_093


@pytest.mark.parametrize(("name", "rule"), VARIANTS)
def test_whole_games_follow_the_plain_rules(name, rule, rng):
    game, endings = get_game(name, rule), set()
    for _ in range(100):
        state, board, last = game.start, (0,) * game.cells, None
        while legal := plain.legal(board, last, rule):
            assert state.result() == LIVE
            assert moves(state) == legal == np.flatnonzero(game.legal(state)).tolist()
            last, outcome = int(rng.choice(legal)), int(rng.integers(3)) * game.has_odds
            state, board = state.play(last, outcome), plain.play(board, last, outcome)
            assert tuple(game.marks(state)) == board
        assert state.result() == RESULTS[plain.winner(board)]
        assert not game.legal(state).any()
        endings.add(state.result())
    assert endings == {LOST, TIED} | ({WON} if game.has_odds else set())


@pytest.mark.parametrize(("name", "rule"), VARIANTS)
def test_compiled_views_equal_the_interpreted_rules(name, rule):
    positions = random_positions(name, 40, rule=rule)
    game = positions.game
    for row in range(len(positions)):
        state = positions.state(row)
        marks, legal = game.marks(state), game.legal(state)
        expected = np.column_stack([marks == 1, marks == -1, legal, positions.grids[row]])
        assert (positions.board[row] == marks).all()
        assert (positions.legal[row] == legal).all()
        assert (positions.observation[row] == expected.astype(np.float32).ravel()).all()
        again = game.read_board(game.write_board(state))
        assert (game.marks(again) == marks).all()
        assert (game.legal(again) == legal).all()


@pytest.mark.parametrize("board", ["XO./.x./...", "xo. .x. ...", [[1, -1, 0], [0, 1, 0], [0] * 3]])
def test_boards_as_people_write_them(board):
    game = get_game("classic")
    assert game.write_board(game.read_board(board)) == "xo..x...."


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("xo", "has 2 cells"),
        ("xo..0....", "has '0'"),
        ("xxx.oo...", "already over: x has a line"),
        ("xoxxoooxx", "it is a tie"),
        ("xxxooo...", "cannot arise"),
        ("x........@3", "only on Ultimate"),
        ([2] * 9, "a board is text"),
    ],
)
def test_bad_boards(board, cause):
    with pytest.raises(PttError, match=cause):
        get_game("classic").read_board(board)
