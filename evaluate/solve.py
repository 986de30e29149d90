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
    scores = position.move_values()
    best = (np.flatnonzero(best_moves(scores.copy())) + 1).tolist()  # as people count
    moves = {str(cell + 1): float(scores[0, cell]) for cell in np.flatnonzero(position.legal[0])}
    value = max(moves.values())
    if flags.json:
        print(json.dumps({"value": value, "moves": moves, "best": best}))
        return
    print(position.draw())
    print("Each cell shows x's score after that move, if both then play their best.")
    print(f"Best (*): cell {', '.join(map(str, best))}, scoring {value:.4f}")


if __name__ == "__main__":
    main()
