"""A position as a prompt for a language model."""

import functools

from ptt_env.games import Game, words
from ptt_env.positions.base import Position
from ptt_support.errors import PttError, brief

PROMPT_VERSION = 1  # raised with any change of wording, since that changes models' results
_MARKS = {1: "x", -1: "o"}


def prompt(position: Position) -> str:
    """The rules, the board and the odds, with cells numbered from 1, and how to answer."""
    if not isinstance(position, Position):
        raise PttError(f"prompt takes one Position, as an agent gets it, not {brief(position)}")
    paragraphs = [_rules(position.game), _board(position)]
    if position.game.has_odds:
        paragraphs.append(_odds_of_empty_cells(position))
    paragraphs.append(
        "Pick the empty cell that gives you the highest expected score. End your reply with a "
        'line of the form "ANSWER: n", where n is the number of that cell.'
    )
    return "\n\n".join(paragraphs)


def _board(position: Position) -> str:
    game = position.game
    columns = game.drawing.columns
    width = len(str(game.cells))
    cells = [
        _MARKS.get(mark, str(number)).rjust(width)
        for number, mark in enumerate(position.board.tolist(), 1)
    ]
    lines = ["This is the board. An empty cell shows its number."]
    for first in range(0, game.cells, columns):
        lines.append(" | ".join(cells[first : first + columns]))
    return "\n".join(lines)


def _odds_of_empty_cells(position: Position) -> str:
    marks = position.board.tolist()
    lines = ["These odds hold for both players, all game long."]
    for cell, odds in enumerate(position.grid.tolist()):
        if marks[cell] == 0:
            lines.append(f"Cell {cell + 1}: {_odds(*odds)}")
    return "\n".join(lines)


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
