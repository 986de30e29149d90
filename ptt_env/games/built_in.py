"""The games that come with ptt."""

from dataclasses import replace
from pathlib import Path

from ptt_env.games.catalogue import get_game, register_family, register_game
from ptt_env.games.drawing import Drawing
from ptt_env.games.game import Game
from ptt_env.games.rectangles import rectangle_named
from ptt_env.rules.base import LINES
from ptt_env.rules.small import Small
from ptt_env.rules.ultimate import Ultimate

_GRIDS = Path(__file__).parent.parent / "grids"
_ONE_BOARD = Drawing(3, 3)
_NINE_BOARDS = Drawing(3, 3, nested=True)

PROBABILISTIC = Game(
    name="probabilistic",
    cells=9,
    has_odds=True,
    start=Small(0, 0),
    drawing=_ONE_BOARD,
    lines=LINES,
    symmetries=_ONE_BOARD.symmetries(),
    counterpart="classic",
    solver="ptt_env.solver.backward:GraphSolver",
    benchmark=_GRIDS / "benchmark-v1.npy",
    env_id="ptt/ProbabilisticTicTacToe-v1",
    search_depths=(3, 7),
    references=("best-odds",),
)
CLASSIC = replace(
    PROBABILISTIC,
    name="classic",
    has_odds=False,
    counterpart="probabilistic",
    env_id="ptt/TicTacToe-v1",
    search_depths=(9, 9),
    references=(),
)
ULTIMATE = Game(
    name="ultimate",
    cells=81,
    has_odds=False,
    start=Ultimate(0, 0, 0, 0, 0, 0, 0, 0, sends=1),
    drawing=_NINE_BOARDS,
    lines=LINES,
    symmetries=_NINE_BOARDS.symmetries(),
    counterpart="probabilistic-ultimate",
    env_id="ptt/UltimateTicTacToe-v1",
    openings=2,
    search_depths=(5, 12),
)
PROBABILISTIC_ULTIMATE = replace(
    ULTIMATE,
    name="probabilistic-ultimate",
    has_odds=True,
    counterpart="ultimate",
    env_id="ptt/ProbabilisticUltimateTicTacToe-v1",
    openings=0,
    search_depths=(3, 5),
)
_FREE = Ultimate(0, 0, 0, 0, 0, 0, 0, 0, sends=0)

register_game(PROBABILISTIC)
register_game(CLASSIC)
register_game(ULTIMATE)
register_game(replace(ULTIMATE, rule="free", start=_FREE, search_depths=(3, 7)))
register_game(PROBABILISTIC_ULTIMATE)
register_game(replace(PROBABILISTIC_ULTIMATE, rule="free", start=_FREE, search_depths=(2, 4)))

register_family(rectangle_named)


def _register_larger_board(shape: str, env_id: str) -> None:
    game = get_game(f"probabilistic-{shape}")
    grids = _GRIDS / f"benchmark-{shape}-v1.npy"
    register_game(replace(game, env_id=env_id, benchmark=grids, references=("best-odds",)))


_register_larger_board("3x4", "ptt/ProbabilisticTicTacToe3x4-v1")
_register_larger_board("4x4", "ptt/ProbabilisticTicTacToe4x4-v1")
_register_larger_board("4x4-4", "ptt/ProbabilisticFourInARow4x4-v1")

register_game(
    replace(
        PROBABILISTIC,
        name="hidden-odds",
        match_length=20,
        counterpart=None,
        solver="ptt_env.solver.reply:ReplySolver",
        references=("prior-mean", "thompson", "posterior-mean"),
        env_id="ptt/HiddenOddsTicTacToe-v1",
    )
)
