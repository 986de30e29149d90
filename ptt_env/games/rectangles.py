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
    if not (match := _NAME.fullmatch(name)):
        return None
    kind, (rows, columns, length) = match[1], map(int, match.groups(str(USUAL_LENGTH))[1:])
    cells = rows * columns
    if not 0 < cells <= MOST_RECTANGLE_CELLS:
        raise PttError(f"{name} has {cells:,} cells, but a board has 1 to {MOST_RECTANGLE_CELLS}")
    if not 2 <= length <= max(rows, columns):
        raise PttError(
            f"{name} cannot be played: a line has at least 2 cells and must fit the board"
        )
    shape = f"-{rows}x{columns}" + f"-{length}" * (length != USUAL_LENGTH)
    usual = kind + shape * (shape != "-3x3")
    if name != usual:
        return usual
    drawing, has_odds = Drawing(rows, columns), kind == "probabilistic"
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
