"""Exact win, loss and tie rates, regret and exploitability, and each agent's worst blunders."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.analysis.analysing import Cores, Exploitability, analyse_and_warn, opponent_for
from evaluate.analysis.analyst import ESTIMATE_GAMES
from evaluate.analysis.figures import ESTIMATE_NOTE, HEADERS, Analysis, basis
from evaluate.analysis.grids import grids_to_analyse
from evaluate.analysis.matches import MATCH_NOTE, analyst_for, by_game_in_words
from evaluate.arena.flags import DeclareExact
from evaluate.arena.trial import tried
from evaluate.flags import GameFlags, Grid, GridCount
from ptt_env.games import Game
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.flags import Json, read_flags
from ptt_support.settings import Option
from ptt_support.terminal import print_table


@dataclass(frozen=True, kw_only=True)
class Flags(GameFlags):
    agents: Annotated[tuple[str, ...], Option("agents to analyse", positional=True)] = ()
    against: Annotated[
        str | None, Option("the opponent for the win, loss and tie rates; by default optimal")
    ] = None
    grid: Grid = None
    grids: GridCount = None
    blunders: Annotated[int, Option("blunders to show for each agent", low=0, high=100)] = 2
    exploitability: Exploitability = None
    declare_exact: DeclareExact = False
    games: Annotated[int, Option("games for an estimate", low=4, high=10**7)] = ESTIMATE_GAMES
    workers: Cores = None
    json: Json = False
    plays_hidden_odds = True


def _print(results: Sequence[Analysis], game: Game) -> None:
    leader = results[0]
    kind = "Results" if any(result.estimated for result in results) else "Exact results"
    print(f"{kind} on {game} against {leader.against} ({basis(leader.grids)})\n")
    headers = ["agent", "seat", *HEADERS]
    if all(result.exploitability is None for result in results):
        headers.remove("exploitability")
    rows = (row[: len(headers)] for result in results for row in result.rows())
    print_table(headers, rows, left=2)
    if game.hides_odds:
        print(f"\n{MATCH_NOTE}")
        for result in results:
            print(f"Regret of {result.agent} {by_game_in_words(result.regret_by_game)}")
    elif kind == "Results":
        print(f"\n{ESTIMATE_NOTE}")
    for result in results[1:]:
        gap = result.compare(leader).text("regret")
        print(f"Regret of {result.agent} less that of {leader.agent}, grid by grid: {gap}")
    for result in (result for result in results if result.illegal):
        print(f"{result.agent} loses {result.illegal:.2%} of its games by an illegal move.")
    for name, detail in {k: v for result in results for k, v in result.details.items()}.items():
        print(f"{name} played with {detail}")
    for result in results:
        for rank, blunder in enumerate(result.blunders, 1):
            met = f", met {blunder.visits:.2g} times a game on this grid" if blunder.visits else ""
            print(
                f"\nBlunder {rank} of {result.agent}, as x: cell {blunder.played} gives away "
                f"{blunder.loss:.3f}{met}"
            )
            print(blunder.draw(game))


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "exact", __doc__))
    if not flags.agents:
        raise PttError("name at least one agent, as in `ptt exact td`; `ptt agents` lists them")
    game = flags.get_game()
    grids = grids_to_analyse("test", game, flags.grid, flags.grids, flags.seed)
    analyst = analyst_for(
        game,
        grids,
        exploitability=flags.exploitability,
        games=flags.games,
        seed=flags.seed,
        workers=flags.workers,
    )
    agents = [tried(agent, game, flags.declare_exact) for agent in flags.agents]
    opponent = opponent_for(flags.against, game)
    results = analyse_and_warn(analyst, agents, opponent, flags.blunders, True)
    if flags.json:
        rows = [dataclasses.asdict(result) for result in results]
        for row, result in zip(rows[1:], results[1:], strict=True):
            row["difference"] = dataclasses.asdict(result.compare(results[0]))
        print(json.dumps(rows, indent=2))
    else:
        _print(results, game)


if __name__ == "__main__":
    main()
