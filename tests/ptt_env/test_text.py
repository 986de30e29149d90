"""Prompts, replies and rewards."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptt_env import Positions, PttError
from ptt_env.text import PROMPT_VERSION, prompt, read_move, reward
from tests.support import ROOT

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


REPLIES_FILE = ROOT / "tests/data/replies.jsonl"
REPLIES = [json.loads(line) for line in REPLIES_FILE.read_text("utf-8").splitlines()]
VALUES = [cell / 16 for cell in range(1, 10)]  # each move has a reward of its own
NO_ANSWER = -max(VALUES)


def reward_of(completion, prompt=None):
    prompts = None if prompt is None else [prompt]
    return reward([completion], [VALUES], prompts=prompts)[0]


def message(role, content):
    return {"role": role, "content": content}


@pytest.mark.parametrize("row", REPLIES, ids=lambda row: row["reply"][-30:])
def test_the_stored_replies(row):
    action = row["action"]
    assert read_move(row["reply"]) == action
    value = 0 if action is None else VALUES[action]
    assert reward_of(row["reply"]) == value - max(VALUES)


@pytest.mark.parametrize(
    "reply",
    [
        "ANSWER: 5",
        "Cell 3 is 70% good.\r\nanswer:5\r\n\r\nGood luck with move 2!",
        "**Answer:** `5`",
        "### __ANSWER__: **5**.",
        "3. My final answer: cell #5",
        "The centre is best. ANSWER: 5",
        "ANSWER: 2\nNo, wait.\n> ANSWER: 5",
        r"$\text{ANSWER}: \boxed{5}$",
        '{"answer": 5}',
        "ANSWER\uff1a05",
        "ANSWER: 5<|im_end|>",
        "ANSWER: 3</think>ANSWER: 5",
        "Analysis:\nThe centre is best.\nANSWER: 5",
    ],
)
def test_replies_that_name_cell_5(reply):
    assert read_move(reply) == 4


@pytest.mark.parametrize(
    "answer",
    [
        *("", "n", "five", "0", "10", "-5", "\u22125", ".5", "5.5", "5,5", "1*2", "5%", "5?"),
        *("4 or 5", "5 or six", "4-5", "(2, 2)", "4 ANSWER: 5", "b2", "2nd", "row 2, middle"),
        *("not 5", "don't play 5", "any except 5", "5 is bad", "> 5", "\u0665", "5 \u0666"),
        *("\n1. Take the centre", "5\nSo my final answer: the corner", "5\nBetter answer: 7"),
        pytest.param("9" * 10_000, id="huge"),
    ],
)
def test_a_last_answer_in_doubt_is_none_whatever_came_before(answer):
    assert read_move(f"ANSWER: 3\nANSWER: {answer}") is None


def test_no_guess_from_other_text():
    for reply in ("5", "I play cell 5.", "The answer is 5", "Draft answer: 5", "", None):
        assert read_move(reply) is None
    assert read_move("ANSWER: 16", game="probabilistic-4x4") == 15
    with pytest.raises(PttError, match="a reply is text"):
        read_move(["ANSWER: 5"])


def lines_of(*forms):
    line = st.builds(str.format, st.sampled_from(forms), st.integers(1, 9))
    return st.lists(line, max_size=3).map("\n".join)


PROSE = ("Cell {} has good odds.", "{}", "Why this answer: it stops o from using cell {}.", "")
ASIDES = (
    "Draft answer: {}",
    "The second best answer: cell {}.",
    'I did not say "ANSWER: {}"',
    "And if o had the centre? Answer: {}",
    "ANSWER: anything but {}",
    "Answer: {} would lose",
    "~~ANSWER: {}~~",
)
ANSWERS = ("ANSWER: {}", "**Final answer:** cell {}.", "Answer:\n{}")
REASONING = [
    ("<think>", "</think>"),
    ("<thinking>\n", "\n</thinking>\n"),
    ("[THINK]", "[/THINK]"),
    ("analysisLet me see.\n", "assistantfinal"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]


@settings(max_examples=300)
@given(
    cell=st.integers(1, 9),
    form=st.sampled_from(ANSWERS),
    tags=st.sampled_from(REASONING),
    drafts=lines_of(*PROSE, *ASIDES, *ANSWERS),
    prose=lines_of(*PROSE),
    asides=lines_of(*PROSE, *ASIDES),
)
def test_a_wrapped_answer_is_that_move_or_none(cell, form, tags, drafts, prose, asides):
    opening, closing = tags
    answer = form.format(cell)
    for before in (opening + drafts + closing, drafts + closing, drafts + "\n"):
        assert read_move(f"{before}{answer}\n{asides}") in (cell - 1, None)
        assert read_move(f"{before}{answer}\n{prose}") == cell - 1
    assert read_move(opening + drafts + closing + prose) is None
    whole = opening + drafts + closing + answer
    for length in range(len(whole)):
        assert read_move(whole[:length]) in (cell - 1, None)


def test_the_reward_is_minus_the_loss():
    chat = [message("assistant", f"ANSWER: {cell}") for cell in (2, 3)]
    replies = ["ANSWER: 2", chat, "ANSWER: 1", "ANSWER: 5", "", [{"role": "assistant"}]]
    values = [[0, 0.75, 0.5, 0.25]] * 6
    found = reward(prompts=["?"] * 6, completions=replies, completion_ids=[], values=values)
    assert found == [0, -0.25, -0.75, -0.75, -0.75, -0.75]
    with pytest.raises(PttError, match="6 completions"):
        reward(replies[:2], values)
    with pytest.raises(PttError, match="6 prompts"):
        reward(replies, values, prompts=["?"])
    with pytest.raises(PttError, match="a message is a dict"):
        reward_of(["ANSWER: 9"])


def test_the_reward_reads_only_the_last_assistant_message():
    tool = message("tool", "ANSWER: 9")
    assert reward_of([message("assistant", "ANSWER: 8"), tool]) == -1 / 16
    assert reward_of([message("assistant", "ANSWER: 9"), message("assistant", "")]) == NO_ANSWER
    assert reward_of([tool]) == NO_ANSWER
    assert reward_of([]) == NO_ANSWER


def test_no_reward_for_a_draft_in_reasoning_that_the_prompt_opened():
    opened = "Your move?<|im_start|>assistant\n<think>\n"
    assert reward_of("The corner.\nANSWER: 9", opened) == NO_ANSWER
    assert reward_of("ANSWER: 3\n</think>\nANSWER: 9\nGood luck!", opened) == 0
    assert reward_of("ANSWER: 9", opened + "\n</think>\n\n") == 0
    assert reward_of("ANSWER: 9", "Reason after a <think> tag, if you like.") == 0


def test_no_reward_for_a_draft_in_reasoning_that_an_unseen_template_may_have_opened():
    def in_chat(reply):
        return reward_of([message("assistant", reply)], [message("user", "Your move?")])

    assert in_chat("The corner.\nANSWER: 9\nHold on, the odds in the centre are") == NO_ANSWER
    assert in_chat("ANSWER: 3\n</think>\nANSWER: 9\nGood luck!") == 0
    assert in_chat("The corner.\n**ANSWER: 9**\n") == 0
