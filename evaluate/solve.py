"""Draw a board with its odds and the exact value of every move, x to move."""

import json
from collections.abc import Sequence

import numpy as np

from ptt_env.baselines import Optimal
from ptt_env.flags import BoardFlags
from ptt_env.render.scene import Scene
from ptt_env.render.text import as_text
from ptt_env.solver.base import require_solvable
from ptt_support.commands import command
from ptt_support.flags import read_flags


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = BoardFlags(**read_flags(BoardFlags, argv, "solve", __doc__))
    require_solvable(flags.get_game())
    position, rng = flags.position(), np.random.default_rng(0)
    scores = Optimal().scores(position, rng)[0]
    best = np.flatnonzero(Optimal().policy(position, rng)[0]).tolist()
    moves = {cell: float(scores[cell]) for cell in np.flatnonzero(position.legal[0]).tolist()}
    value = max(moves.values())
    if flags.json:
        named = {str(cell + 1): score for cell, score in moves.items()}
        print(json.dumps({"value": value, "moves": named, "best": [cell + 1 for cell in best]}))
        return
    notes = {cell: f"{score:.4f}" + " *" * (cell in best) for cell, score in moves.items()}
    print(as_text(Scene(position.game, position.state(0), position.grids[0]), notes))
    print("Each cell shows x's score after that move, if both then play their best.")
    print(f"Best (*): cell {', '.join(str(cell + 1) for cell in best)}, scoring {value:.4f}")


if __name__ == "__main__":
    main()
