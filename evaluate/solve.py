"""Draw a board with its odds and the exact value of every move, x to move."""

import json
from collections.abc import Sequence

import numpy as np

from evaluate.flags import BoardFlags
from ptt_env.solver.base import best_moves, require_solvable
from ptt_support.commands import command
from ptt_support.flags import read_flags


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = BoardFlags(**read_flags(BoardFlags, argv, "solve", __doc__))
    require_solvable(flags.get_game())
    position = flags.position()
    scores = position.move_values()[0]
    best = np.flatnonzero(best_moves(position.move_values())).tolist()
    moves = {cell: float(scores[cell]) for cell in np.flatnonzero(position.legal[0]).tolist()}
    value = max(moves.values())
    if flags.json:
        named = {str(cell + 1): score for cell, score in moves.items()}
        print(json.dumps({"value": value, "moves": named, "best": [cell + 1 for cell in best]}))
        return
    print(position.draw())
    print("Each cell shows x's score after that move, if both then play their best.")
    print(f"Best (*): cell {', '.join(str(cell + 1) for cell in best)}, scoring {value:.4f}")


if __name__ == "__main__":
    main()
