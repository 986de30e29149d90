"""The settings of `ptt grade`."""

import warnings
from dataclasses import dataclass
from typing import Annotated

from evaluate.arena.flags import DuelFlags
from evaluate.arena.submissions.download import AgentFile
from ptt_env.solver.base import require_solvable
from ptt_support.errors import PttError
from ptt_support.settings import Option


@dataclass(frozen=True, kw_only=True)
class Config(DuelFlags):
    dir: Annotated[str | None, Option("the folder or zip of submissions", positional=True)] = None
    agent_file: AgentFile = None
    against: Annotated[
        tuple[str, ...],
        Option("the opponents; by default random, and optimal or else alphabeta"),
    ] = ()
    games: Annotated[int, Option("games against each opponent", low=4, high=10**6)] = 400
    exact: Annotated[
        bool, Option("give exact regret on the grids played, where that can be had")
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.exact:
            require_solvable(self.get_game())
        if self.exact and self.openings:
            warnings.warn("with --openings, every regret is an estimate", stacklevel=1)
        if not self.dir:
            raise PttError("name the folder of submissions, as in `ptt grade class --out grades`")

    @property
    def is_exact(self) -> bool:
        """Exact analysis starts from the empty board, which is another measure than openings."""
        return self.exact and not self.openings

    def opponents(self) -> tuple[str, ...]:
        """On a solved game they include `optimal`, since regret is measured against it."""
        if self.get_game().solvable:
            return tuple(dict.fromkeys([*(self.against or ["random"]), "optimal"]))
        return self.against or ("random", "alphabeta")
