"""A tournament's settings."""

from dataclasses import dataclass
from typing import Annotated

from evaluate.analysis.analysing import Exploitability
from evaluate.arena.flags import DuelFlags
from evaluate.arena.submissions.download import AgentFile
from ptt_support.settings import Option


@dataclass(frozen=True, kw_only=True)
class Config(DuelFlags):
    agents: Annotated[
        tuple[str, ...], Option("who plays; by default the whole zoo", positional=True)
    ] = ()
    challenger: Annotated[str | None, Option("play only this agent against the others")] = None
    submissions: Annotated[str | None, Option("a folder or zip of agents to enter")] = None
    agent_file: AgentFile = None
    regret: Annotated[
        bool, Option("on solved games, value every move, for regret and luck-free scores")
    ] = True
    exploitability: Exploitability = None
