"""The game for language models: a position as a prompt, a reply as a move, and its reward."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from ptt_env.games import Game, get_game, words
from ptt_env.positions.base import Position
from ptt_support.errors import PttError, brief

PROMPT_VERSION = 1  # raised with any change of wording, since that changes models' results

_EMPHASIS = str.maketrans("*_`", "   ")
_LABEL = re.compile(r"\banswer[\s\"'}]*[:\uff1a]")
# One whole number that stands by itself: not -5, .5, b5, 5th or 5%, and with no other beside it.
_ONE_NUMBER = re.compile(r"\D*(?<![\w.\u2212\u2013-])([0-9]{1,3})(?![\w%])\D*")
_DOUBT = re.compile(r"\b(?:or|not|except)\b|n['\u2019]t\b|\b(?:row|column|col)\s+\d")


def prompt(position: Position) -> str:
    """The rules, the board and the odds, with cells numbered from 1, and how to answer."""
    if not isinstance(position, Position):
        raise PttError(f"prompt takes one Position, as an agent gets it, not {brief(position)}")
    game, marks = position.game, position.board.tolist()
    rules, columns, width = _rules(game), game.drawing.columns, len(str(game.cells))
    cells = [(str(cell), "x", "o")[mark].rjust(width) for cell, mark in enumerate(marks, 1)]
    rows = (" | ".join(cells[first : first + columns]) for first in range(0, game.cells, columns))
    odds = (
        f"Cell {cell}: {_odds(*triple)}"
        for cell, triple in enumerate(position.grid.tolist(), 1)
        if not marks[cell - 1]
    )
    paragraphs = [
        rules,
        "\n".join(["This is the board. An empty cell shows its number.", *rows]),
        *["\n".join(["These odds hold for both players, all game long.", *odds])] * game.has_odds,
        "Pick the empty cell that gives you the highest expected score. End your reply with a "
        'line of the form "ANSWER: n", where n is the number of that cell.',
    ]
    return "\n\n".join(paragraphs)


@functools.cache
def _rules(game: Game) -> str:
    if game.drawing.nested:
        raise PttError(f"there is a prompt only for games on one board, and {game} has several")
    return (
        f"You are x in a game of {words.title(game)}, and it is your turn.\n\n"
        f"{' '.join([words.goal(game), *words.rules(game)])} A win scores 1, a tie 0.5 and a "
        "loss 0. After this move, both players will play perfectly."
    )


@functools.lru_cache(1024)  # the samplers have few kinds of cell
def _odds(good: float, neutral: float, bad: float) -> str:
    return f"good {100 * good:g}%, neutral {100 * neutral:g}%, bad {100 * bad:g}%"


def read_move(reply: str | None, *, game: str | Game = "probabilistic") -> int | None:
    """The action, counted from 0, that the reply's last line with `ANSWER:` names.

    It is None unless that line names exactly one cell of the board. The cell may be taken.
    """
    return _read_move(reply, get_game(game).cells)


def _read_move(reply: str | None, cells: int) -> int | None:
    if not isinstance(reply, str | None):
        raise PttError(f"a reply is text, not {brief(reply)}")
    for line in reversed((reply or "").lower().translate(_EMPHASIS).splitlines()):
        if label := _LABEL.search(line):
            answer = line[label.end() :]
            number = None if _DOUBT.search(answer) else _ONE_NUMBER.fullmatch(answer)
            return int(number[1]) - 1 if number and 1 <= int(number[1]) <= cells else None
    return None


def reward(completions: Sequence[Any], values: Sequence[Sequence[float]], **_: Any) -> list[float]:
    """Minus the loss of each completion's move. No answer counts as an illegal move.

    A completion is text or a list of messages, and `values` is that column of `ptt positions`.
    """
    if isinstance(completions, str) or len(completions) != len(values):
        raise PttError(f"give a list of {len(values)} completions, one for each row of values")
    rewards = []
    for completion, row in zip(completions, values, strict=True):
        reply = completion[-1].get("content") if isinstance(completion, list) else completion
        move = _read_move(reply, len(row))
        rewards.append(float((0.0 if move is None else row[move]) - max(row)))
    return rewards
