"""The games `probabilistic-RxC-K` and `classic-RxC-K`: K in a row, on R rows and C columns."""

import re

from ptt_env.games.drawing import Drawing
from ptt_env.games.game import Game
from ptt_env.rules.rectangle import MOST_RECTANGLE_CELLS, empty_rectangle
from ptt_support.errors import PttError

USUAL_LENGTH = 3  # which a name leaves out

# Solving eight grids side by side is quicker, for as long as a list of all moves fits in memory.
MOST_GRAPH_CELLS = 12
_SMALL_SOLVER = "ptt_env.solver.backward:GraphSolver"
_LARGE_SOLVER = "ptt_env.solver.packed:PackedSolver"
_NAME = re.compile(r"(probabilistic|classic)-([0-9]{1,9})[x×]([0-9]{1,9})(?:-([0-9]{1,9}))?")


def rectangle_named(name: str) -> Game | str | None:
    """The game of this name, or its usual name if it has another. None for other names."""
    match = _NAME.fullmatch(name)
    if not match:
        return None
    kind = match[1]
    rows = int(match[2])
    columns = int(match[3])
    length = int(match[4] or USUAL_LENGTH)
    cells = rows * columns
    if not 0 < cells <= MOST_RECTANGLE_CELLS:
        raise PttError(f"{name} has {cells:,} cells, but a board has 1 to {MOST_RECTANGLE_CELLS}")
    if not 2 <= length <= max(rows, columns):
        raise PttError(
            f"{name} cannot be played: a line has at least 2 cells and must fit the board"
        )
    shape = f"-{rows}x{columns}"
    if length != USUAL_LENGTH:
        shape += f"-{length}"
    usual = kind if shape == "-3x3" else kind + shape
    if name != usual:
        return usual
    drawing = Drawing(rows, columns)
    has_odds = kind == "probabilistic"
    return Game(
        name=name,
        cells=cells,
        has_odds=has_odds,
        start=empty_rectangle(rows, columns, length),
        drawing=drawing,
        lines=drawing.lines(length),
        symmetries=drawing.symmetries(),
        counterpart=("classic" if has_odds else "probabilistic") + shape,
        solver=_SMALL_SOLVER if cells <= MOST_GRAPH_CELLS else _LARGE_SOLVER,
        search_depths=(3, 6) if has_odds else (6, 12),
    )
