"""A position as text."""

from collections.abc import Mapping

from ptt_env.render.scene import Scene

_CLOSED = {"x": "x won", "o": "o won", "-": "drawn"}


def as_text(scene: Scene, notes: Mapping[int, str] | None = None) -> str:
    """The board, the latest moves and who is to move. On 3×3, `notes` adds a line to cells."""
    lines = [board_as_text(scene, notes)]
    if scene.game.has_odds:
        shown = "good/neutral/bad" if scene.game.cells == 9 else "good/bad"
        lines.append(f"odds in %: {shown}")
    lines += [move.describe(scene.game) for move in scene.moves]
    line = "-".join(str(square + 1) for square in scene.winning_line)
    unit = "cells" if scene.game.cells == 9 else "boards"
    return "\n".join([*lines, scene.status + (f" with {unit} {line}" if line else "")])


def board_as_text(scene: Scene, notes: Mapping[int, str] | None = None) -> str:
    if scene.game.cells == 9:
        squares = [_cell(scene, cell, notes) for cell in range(9)]
    else:
        squares = [_small_board(scene, board) for board in range(9)]
    width = 2 + max(8 * scene.game.has_odds, 3, *(len(line) for lines in squares for line in lines))
    bars = ["─" * width] * 3
    rows = [
        "\n".join(
            f"│{'│'.join(text.center(width) for text in across)}│"
            for across in zip(*squares[first : first + 3], strict=True)
        )
        for first in (0, 3, 6)
    ]
    inside = f"\n├{'┼'.join(bars)}┤\n".join(rows)
    return f"┌{'┬'.join(bars)}┐\n{inside}\n└{'┴'.join(bars)}┘"


def _cell(scene: Scene, cell: int, notes: Mapping[int, str] | None) -> list[str]:
    mark = scene.marks[cell]
    lines = [str(cell + 1) if mark == "." else mark.upper()]
    if scene.game.has_odds:
        lines.append("/".join(scene.percents(cell)) if mark == "." else "")
    return [*lines, notes.get(cell, "")] if notes else lines


def _small_board(scene: Scene, board: int) -> list[str]:
    marks, legal, owner = scene.marks, scene.legal, scene.owners[board]
    cells = []
    for action in range(9 * board, 9 * board + 9):
        if marks[action] != ".":
            text = marks[action].upper()
        elif scene.game.has_odds and owner == ".":
            text = "/".join(scene.percents(action)[::2])
        else:
            text = str(action % 9 + 1) if legal[action] else "·"
        cells.append(text.center(6 if scene.game.has_odds else 2))
    title = f"{board + 1}: {_CLOSED[owner]}" if owner != "." else f"board {board + 1}"
    if legal[9 * board : 9 * board + 9].any():
        title = f"[{title}]"
    return [title.center(9), *(" ".join(cells[first : first + 3]) for first in (0, 3, 6))]
