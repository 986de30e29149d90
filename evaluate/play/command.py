"""Play against any agent or watch two, in the terminal or in the browser, with a tutor."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from evaluate.flags import GameFlags, Grid, Rule
from evaluate.play.session import HUMAN, default_opponent
from evaluate.play.terminal import play_games
from ptt_env.grids.source import grid_source
from ptt_env.loading.registry import make_player
from ptt_support.commands import command
from ptt_support.errors import PttError, require_extra
from ptt_support.flags import read_flags
from ptt_support.settings import Option


@dataclass(frozen=True, kw_only=True)
class Flags(GameFlags):
    agents: Annotated[
        tuple[str, ...],
        Option(
            "your opponent; or x and o, each an agent or human; with --web, the agents to offer",
            positional=True,
        ),
    ] = ()
    rule: Rule = "standard"
    grid: Grid = None
    seed: Annotated[int | None, Option("replay this game", low=0, high=2**53 - 1)] = None  # type: ignore[assignment]
    first: Annotated[Literal["random", "x", "o"], Option("who starts")] = "random"
    games: Annotated[int | None, Option("how many games; by default it asks", low=1)] = None
    tutor: Annotated[bool, Option("on solved games, always show the value of each cell")] = False
    web: Annotated[bool, Option("serve the game as a page on 127.0.0.1")] = False
    port: Annotated[int, Option("its port; 0 takes any free one", low=0, high=65_535)] = 8000


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "play", __doc__))
    game = flags.get_game()
    source = grid_source(game, flags.grid)
    if flags.web:
        require_extra("web", "flask", "waitress")
        from evaluate.play.web import make_app, serve

        opening = {"first": flags.first, "seed": flags.seed, "tutor": flags.tutor}
        serve(make_app(flags.agents, game, source, opening), flags.port)
        return
    if len(flags.agents) > 2:
        raise PttError("name one opponent, or two players for x and o")
    specs = (HUMAN, *(flags.agents or [default_opponent(game)]))[-2:]
    players = {
        mark: None if s == HUMAN else make_player(s) for mark, s in zip("xo", specs, strict=True)
    }
    for agent in filter(None, players.values()):
        agent.prepare(game)
    seed = secrets.randbelow(10**6) if flags.seed is None else flags.seed
    play_games(game, source, players, seed, flags.first, flags.games, flags.tutor)
