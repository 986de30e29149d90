"""Prompts, replies and rewards."""

import numpy as np
import pytest

from ptt_env import Positions, PttError
from ptt_env.text import PROMPT_VERSION, prompt, read_move, reward

VERSION_1 = """\
You are x in a game of Probabilistic Tic-Tac-Toe, and it is your turn.

Whoever gets three marks in a row wins. The players, x and o, take turns to pick an empty cell. \
The dice then decide. A good outcome puts your mark in the cell, a neutral one leaves it empty, \
and a bad one puts your opponent's mark there. The turn passes in every case. A row may run \
across, down or diagonally. The game is a tie if the board is full and nobody has three in a row. \
A win scores 1, a tie 0.5 and a loss 0. After this move, both players will play perfectly.

This is the board. An empty cell shows its number.
x | o | x
4 | o | o
o | x | 9

These odds hold for both players, all game long.
Cell 4: good 55%, neutral 10%, bad 35%
Cell 9: good 87.5%, neutral 12.5%, bad 0%

Pick the empty cell that gives you the highest expected score. End your reply with a line of the \
form "ANSWER: n", where n is the number of that cell."""


def position(board, grid=None, game="probabilistic"):
    return Positions.from_boards(board, grid, game=game).one(0, np.random.default_rng(0))


def test_the_prompt_changes_only_with_its_version():
    grid = [[0.55, 0.1, 0.35]] * 8 + [[0.875, 0.125, 0]]
    assert (PROMPT_VERSION, prompt(position("xox.ooox.", grid))) == (1, VERSION_1)


def test_the_prompt_on_other_games():
    text = prompt(position("x..........o....", game="classic-4x4-4"))
    assert " x |  2 |  3 |  4\n 5 |  6 |  7 |  8\n 9 | 10 | 11 |  o\n" in text
    assert "four marks in a row" in text
    assert "odds" not in text
    with pytest.raises(PttError, match="only for games on one board"):
        prompt(position("." * 81, game="ultimate"))
    with pytest.raises(PttError, match="takes one Position"):
        prompt(Positions.from_boards("." * 9, game="classic"))


@pytest.mark.parametrize(
    "reply",
    [
        "ANSWER: 5",
        "Cell 3 is 70% good.\r\nanswer:5\r\n\r\nGood luck with move 2!",
        "**Answer:** `5`",
        "### __ANSWER__: **5**.",
        "3. My final answer: I pick cell #5, the centre",
        "ANSWER: 2\nNo, wait.\n> ANSWER: 5",
        r"$\text{ANSWER}: \boxed{5}$",
        '{"answer": 5}',
        "ANSWER\uff1a05",
    ],
)
def test_replies_that_name_cell_5(reply):
    assert read_move(reply) == 4


@pytest.mark.parametrize(
    "answer",
    [
        *("", "n", "five", "\n5", "0", "10", "-5", "\u22125", ".5", "5.5", "5,5", "1*2", "5%"),
        *("4 or 5", "5 or six", "4-5", "(2, 2)", "4 ANSWER: 5", "b2", "2nd", "row 2, middle"),
        *("not 5", "don't play 5", "any except 5", "\u0665", "5 \u0666"),
        pytest.param("9" * 10_000, id="huge"),
    ],
)
def test_a_last_answer_in_doubt_is_none_whatever_came_before(answer):
    assert read_move(f"ANSWER: 3\nANSWER: {answer}") is None


def test_no_guess_from_other_text():
    for reply in ("5", "I play cell 5.", "The answer is 5", "Answers: 5", "", None):
        assert read_move(reply) is None
    assert read_move("ANSWER: 16", game="probabilistic-4x4") == 15
    with pytest.raises(PttError, match="a reply is text"):
        read_move(["ANSWER: 5"])


def test_the_reward_is_minus_the_loss():
    chat = [{"role": "assistant", "content": f"ANSWER: {cell}"} for cell in (2, 3)]
    replies = ["ANSWER: 2", chat, "ANSWER: 1", "ANSWER: 5", "", [{"role": "assistant"}]]
    values = [[0, 0.75, 0.5, 0.25]] * 6
    found = reward(prompts=["?"] * 6, completions=replies, completion_ids=[], values=values)
    assert found == [0, -0.25, -0.75, -0.75, -0.75, -0.75]
    with pytest.raises(PttError, match="6 completions"):
        reward(replies[:2], values)
