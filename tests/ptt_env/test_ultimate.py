import numpy as np
import pytest

from ptt_env import Positions, PttError
from ptt_env.games import get_game
from ptt_env.rules.base import GOOD, LIVE, LOST, TIED
from ptt_env.rules.moves import count_moves, nth_move, store
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.compiled import kernel

GAME = get_game("ultimate")


@kernel
def expand(start, states, successors):
    found = 0
    for row in states:
        state = start.load(row)
        for n in range(count_moves(state)):
            if len(successors):
                store(state.play(nth_move(state, n), GOOD), successors[found])
            found += 1
    return found


def test_move_counts():
    states, counts = np.array([GAME.start]), []
    for depth in range(6):
        counts.append(expand(GAME.start, states, states[:0]))
        if depth < 5:
            expand(GAME.start, states, states := np.empty((counts[-1], 9), np.int64))
    assert counts == [81, 720, 6_336, 55_080, 473_256, 4_020_960]


def test_agrees_with_open_spiel_move_for_move(rng):
    peer = pytest.importorskip("pyspiel").load_game("ultimate_tic_tac_toe")
    free_moves = drawn_boards = ties = 0
    for _ in range(1000):
        theirs, ours, free, board = peer.new_initial_state(), GAME.start, True, None
        while not theirs.is_terminal():
            assert ours.result() == LIVE
            mover = theirs.current_player()
            if free:  # the peer takes two actions for this: a board, then a cell
                legal = [
                    9 * b + c
                    for b in theirs.legal_actions()
                    for c in theirs.child(b).legal_actions()
                ]
            else:
                legal = [9 * board + cell for cell in theirs.legal_actions()]
            position = Positions.of_state(ours, GridBatch(GAME, np.zeros((1, 81, 3))))
            assert np.flatnonzero(position.legal[0]).tolist() == legal
            action = legal[rng.integers(len(legal))]
            for part in divmod(action, 9)[not free :]:
                theirs.apply_action(part)
            free_moves += free and board is not None
            ours, board = ours.play(action, GOOD), action % 9
            free = bool(ours.closed >> board & 1)
        assert ours.result() == {1: LOST, 0: TIED}[theirs.returns()[mover]]
        drawn_boards += ours.closed != ours.my_boards | ours.their_boards
        ties += ours.result() == TIED
    assert min(free_moves, drawn_boards, ties) > 100


def test_text_may_name_the_board_in_play():
    assert np.flatnonzero(GAME.legal(GAME.read_board("." * 81 + "@5"))).tolist() == [*range(36, 45)]
    assert GAME.legal(GAME.read_board("xxx" + "." * 78 + "@1")).sum() == 72
    with pytest.raises(PttError, match="@1 to @9"):
        GAME.read_board("." * 81 + "@10")
