"""The arguments that every environment with an opponent takes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from ptt_env.envs.feedback import FEEDBACK
from ptt_env.envs.stepping import AGENT, COIN, OPPONENT
from ptt_env.errors import UnknownArgument
from ptt_env.games import Game
from ptt_env.games.catalogue import ENV_VERSION
from ptt_support.errors import PttError, advice, brief
from ptt_support.settings import read_choice, read_count

_STARTERS = {"random": COIN, "agent": AGENT, "opponent": OPPONENT}
_MOST_GAMES = 10**6

USUAL = ...  # the opponent if none is named, since None means self-play


@dataclass(kw_only=True)
class Arguments:
    """The docstring of `TicTacToeEnv` explains these arguments."""

    opponent: Any = USUAL
    first: str = "random"
    grid: Any = None
    illegal: str = "lose"
    observation: str = "flat"
    rule: str = "standard"
    version: int = ENV_VERSION
    max_episode_steps: int | None = None
    feedback: bool = False
    threads: int | None = None
    games: int | None = None
    evidence: str | None = None

    def __post_init__(self) -> None:
        self.starter = _STARTERS[read_choice(self.first, _STARTERS, "first")]
        read_choice(self.illegal, ("lose", "raise"), "illegal")
        require_version(self.version)
        self.feedback = FEEDBACK.read(self.feedback)
        if self.threads is not None:
            self.threads = read_count(self.threads, "threads", low=1)
        if self.max_episode_steps is not None:
            limit = read_count(self.max_episode_steps, "max_episode_steps")
            if limit < 1 and limit != -1:  # `gym.make` reads −1 as no limit
                raise PttError(f"max_episode_steps must be at least 1, not {limit}")
            self.max_episode_steps = max(limit, 0)
        if self.games is not None:
            self.games = read_count(self.games, "games", low=1)
            if self.games > _MOST_GAMES:
                raise PttError(f"games must be at most {_MOST_GAMES:,}, not {self.games:,}")
        if self.evidence is not None:
            read_choice(self.evidence, ("totals", "latest"), "evidence")

    def require_fit_for(self, game: Game) -> None:
        for name in ("games", "evidence"):
            if getattr(self, name) is not None and not game.hides_odds:
                raise PttError(f"{name} is only for a game that hides its odds, not for {game}")


ARGUMENT_NAMES = tuple(field.name for field in fields(Arguments))


def read_arguments(given: Mapping[str, Any]) -> Arguments:
    require_known_arguments(given, [*ARGUMENT_NAMES, "render_mode"])
    return Arguments(**given)


def require_version(version: Any) -> None:
    if type(version) is not int or version != ENV_VERSION:
        raise PttError(
            f"version must be {ENV_VERSION}, not {brief(version)}; use it or a -v{ENV_VERSION} id, "
            "and compare `winner` and `reason` in `info` with the codes in ptt_env.codes"
        )


def require_known_arguments(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            # TorchRL always passes `frameskip`, and drops it only on these words of Python's.
            raise UnknownArgument(
                f"the env got an unexpected keyword argument {brief(name)}; {advice(name, known)}"
            )
