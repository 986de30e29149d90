"""The settings of `ptt bench`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from evaluate.flags import GameFlags, GameName
from ptt_env.bench.tracks import BUDGETS, SEEDS
from ptt_env.games import get_game
from ptt_env.solver.base import require_solvable
from ptt_support.errors import PttError
from ptt_support.flags import Json, Scheduler, Workers
from ptt_support.folders import FolderFlags
from ptt_support.settings import Option

MOST_RUNS = 1000


@dataclass(frozen=True, kw_only=True)
class Config(FolderFlags):
    learner: Annotated[
        str | None,
        Option(
            "a file with learn(task), as in mine.py:rate=0.1, or a trainer",
            positional=True,
        ),
    ] = None
    include: Annotated[
        tuple[str, ...], Option("files and folders that it needs, beside the code that it imports")
    ] = ()
    game: GameName = GameFlags.game
    track: Annotated[
        Literal["model-free", "model-based", "solver-assisted"] | None,
        Option("what it may use; by default model-free, or what a trainer of ptt's needs"),
    ] = None
    budgets: Annotated[tuple[int, ...], Option("the samples of each run", low=1)] = BUDGETS
    seeds: Annotated[tuple[int, ...], Option("a run for each, at each budget", low=0)] = SEEDS
    shifts: Annotated[
        bool | None,
        Option("measure the largest budget on shifted odds too; by default up to 12 cells"),
    ] = None
    validation: Annotated[bool, Option("measure on validation grids, in order to tune")] = False
    description: Annotated[
        str | None, Option("one line for the scoreboard; by default the file's docstring")
    ] = None
    verify: Annotated[str | None, Option("an entry to run again at one budget, and compare")] = None
    unconfined: Annotated[
        bool, Option("with --verify, run the entry's code with all your rights")
    ] = False
    workers: Workers = None
    scheduler: Scheduler = None
    json: Json = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_solvable(get_game(self.game))
        if not 0 < len(self.budgets) * len(self.seeds) <= MOST_RUNS:
            raise PttError(f"the budgets and seeds must make from 1 to {MOST_RUNS:,} runs")
