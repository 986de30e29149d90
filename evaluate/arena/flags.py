"""The settings of the commands that let users' agents play."""

import hashlib
import warnings
from dataclasses import dataclass
from typing import Annotated, Any

from evaluate.flags import GameFlags, Grid, GridCount, Rule
from ptt_env.grids.source import GridSource, grids_for
from ptt_support.commands import printable
from ptt_support.errors import PttError
from ptt_support.flags import Json, Scheduler, Workers
from ptt_support.folders import FolderFlags
from ptt_support.settings import Option

# What decides the games themselves, and so cannot change when a tournament is resumed.
FIXED = ("game", "rule", "seed", "grid", "grids", "openings")

DeclareExact = Annotated[
    bool, Option("take a user's agent to make no random draws; this is checked")
]


@dataclass(frozen=True, kw_only=True)
class PlayFlags(GameFlags):
    rule: Rule = "standard"
    move_time: Annotated[
        float, Option("seconds that a user's agent may take for a move", low=0.01, high=86_400)
    ] = 2.0
    load_time: Annotated[float, Option("and to load", low=0.1, high=86_400)] = 30.0
    unconfined: Annotated[bool, Option("let submissions do all that you can do")] = False


@dataclass(frozen=True, kw_only=True)
class DuelFlags(FolderFlags, PlayFlags):
    """What tournaments and grading share."""

    games: Annotated[int, Option("games a pairing, two on each grid", low=4, high=10**8)] = 1000
    grid: Grid = None
    grids: GridCount = None
    openings: Annotated[
        int | None, Option("random plies that start each game; 2 on ultimate, else 0", low=0)
    ] = None
    exact: Annotated[bool, Option("on solved games, add exact figures over the benchmark")] = False
    declare_exact: DeclareExact = False
    workers: Workers = None
    scheduler: Scheduler = None
    json: Json = False

    def __post_init__(self) -> None:
        super().__post_init__()
        game = self.get_game()
        most = max(game.cells // 2, game.openings)
        if self.openings is None:
            object.__setattr__(self, "openings", game.openings)
        elif self.openings > most:
            raise PttError(f"on {game}, openings must be at most {most}, not {self.openings}")
        if self.games % 2:
            raise PttError(f"games must be even, since each grid is played twice, not {self.games}")
        if self.workers and self.scheduler:
            raise PttError("give either workers or a scheduler, not both")
        if self.declare_exact and not self.exact:
            warnings.warn("--declare-exact does nothing without --exact", stacklevel=1)

    def grid_source(self) -> GridSource:
        return grids_for("test", self.get_game(), self.grid, self.grids, self.seed)


def digest_of_grids(source: GridSource) -> str:
    return hashlib.sha256(b"" if source.pool is None else source.pool.tobytes()).hexdigest()


def title(config: dict[str, Any]) -> str:
    """Stored `DuelFlags` in one line."""
    rule = "" if config["rule"] == "standard" else f", {config['rule']} rule"
    grid = f", grids from {config['grid']}" if config["grid"] else ""
    openings = f", {config['openings']} random opening plies" if config["openings"] else ""
    played = f"{config['games']:,} games a pairing{openings}, seed {config['seed']}"
    return printable(f"{config['game']}{rule}{grid}: {played}")
