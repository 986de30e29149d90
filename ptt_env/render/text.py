"""A position as text."""

from collections.abc import Mapping
from typing import TypeVar

from ptt_env.games import Drawing
from ptt_env.render.scene import Scene

Item = TypeVar("Item")

_CLOSED = {"x": "x won", "o": "o won", "-": "drawn"}


def as_text(scene: Scene, notes: Mapping[int, str] | None = None) -> str:
    """The board, the latest moves and who is to move. `notes` adds a line to plain cells."""
    lines = [board_as_text(scene, notes)]
    if scene.game.has_odds:
        shown = "good/bad" if scene.game.drawing.nested else "good/neutral/bad"
        lines.append(f"{scene.legend}: {shown}")
    lines += scene.events
    status = scene.status
    if scene.winning_line:
        unit = "boards" if scene.game.drawing.nested else "cells"
        line = "-".join(str(square + 1) for square in scene.winning_line)
        status += f" with {unit} {line}"
    return "\n".join([*lines, status])


def board_as_text(scene: Scene, notes: Mapping[int, str] | None = None) -> str:
    drawing = scene.game.drawing
    squares = [  # each as a list of lines
        _small_board(scene, square) if drawing.nested else _cell(scene, square, notes)
        for square in range(drawing.squares)
    ]
    longest = max(len(line) for lines in squares for line in lines)
    width = 2 + max(longest, 8 if scene.game.has_odds else 3)
    rows = [_side_by_side(row, width) for row in _in_rows(squares, drawing)]
    bars = ["─" * width] * drawing.columns
    inside = f"\n├{'┼'.join(bars)}┤\n".join(rows)
    return f"┌{'┬'.join(bars)}┐\n{inside}\n└{'┴'.join(bars)}┘"


def _side_by_side(squares: list[list[str]], width: int) -> str:
    lines = []
    for across in zip(*squares, strict=True):
        inside = "│".join(text.center(width) for text in across)
        lines.append(f"│{inside}│")
    return "\n".join(lines)


def _in_rows(items: list[Item], drawing: Drawing) -> list[list[Item]]:
    return [items[n : n + drawing.columns] for n in range(0, len(items), drawing.columns)]


def _cell(scene: Scene, cell: int, notes: Mapping[int, str] | None) -> list[str]:
    mark = scene.marks[cell]
    lines = [str(cell + 1) if mark == "." else mark.upper()]
    if scene.game.has_odds:
        lines.append("/".join(scene.figures(cell)) if mark == "." else "")
    if notes:
        lines.append(notes.get(cell, ""))
    return lines


def _small_board(scene: Scene, board: int) -> list[str]:
    marks = scene.marks
    legal = scene.legal
    owner = scene.owners[board]
    drawing = scene.game.drawing
    actions = range(drawing.squares * board, drawing.squares * (board + 1))
    cells = []
    for number, action in enumerate(actions, 1):
        if marks[action] != ".":
            text = marks[action].upper()
        elif scene.game.has_odds and owner == ".":
            good, _, bad = scene.figures(action)
            text = f"{good}/{bad}"
        else:
            text = str(number) if legal[action] else "·"
        cells.append(text.center(6 if scene.game.has_odds else 2))
    title = f"{board + 1}: {_CLOSED[owner]}" if owner != "." else f"board {board + 1}"
    if legal[actions].any():
        title = f"[{title}]"
    return [title.center(9), *map(" ".join, _in_rows(cells, drawing))]
