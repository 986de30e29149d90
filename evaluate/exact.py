"""Exact win, loss and tie rates, regret and exploitability, and each agent's worst blunders."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.analysis.figures import Analysis, Figures, analyse_all, choose_grids
from ptt_env.flags import GameFlags, Grid, GridCount
from ptt_env.games import Game
from ptt_env.registry import make_agent
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.flags import Json, read_flags
from ptt_support.settings import Option
from ptt_support.terminal import percent, print_table, with_margin

HEADERS = ("win", "loss", "tie", "regret", "exploitability")


@dataclass(frozen=True, kw_only=True)
class Flags(GameFlags):
    agents: Annotated[tuple[str, ...], Option("agents to analyse", positional=True)] = ()
    against: Annotated[str, Option("the opponent for the win, loss and tie rates")] = "optimal"
    grid: Grid = None
    grids: GridCount = None
    blunders: Annotated[int, Option("blunders to show for each agent", low=0, high=100)] = 2
    json: Json = False


def cells_of(figures: Figures) -> list[str]:
    """One row under HEADERS."""
    gaps = (with_margin(getattr(figures, name), figures.margins[name]) for name in HEADERS[3:])
    return [percent(figures.win), percent(figures.loss), percent(figures.tie), *gaps]


def _print(results: Sequence[Analysis], game: Game) -> None:
    count = results[0].grids
    basis = f"means over {count:,} grids, with 95% intervals" if count > 1 else "one grid"
    print(f"Exact results on {game} against {results[0].against} ({basis})\n")
    rows = []
    for result in results:
        rows.append([result.agent, "either", *cells_of(result)])
        rows += [["", seat, *cells_of(getattr(result, seat))] for seat in ("first", "second")]
    print_table(["agent", "seat", *HEADERS], rows, left=2)
    for name, detail in {k: v for result in results for k, v in result.details.items()}.items():
        print(f"{name} played with {detail}")
    for result in results:
        for rank, blunder in enumerate(result.blunders, 1):
            print(
                f"\nBlunder {rank} of {result.agent}, as x: cell {blunder.played} gives away "
                f"{blunder.loss:.3f}, met {blunder.visits:.2g} times a game on this grid"
            )
            print(blunder.draw(game))


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "exact", __doc__))
    if not flags.agents:
        raise PttError("name at least one agent, as in `ptt exact td`; `ptt agents` lists them")
    grids = choose_grids(flags.get_game(), flags.grid, flags.grids, flags.seed)
    agents, against = [make_agent(spec) for spec in flags.agents], make_agent(flags.against)
    results = analyse_all(agents, against, flags.get_game(), grids, flags.blunders, shown=True)
    if flags.json:
        print(json.dumps([dataclasses.asdict(result) for result in results], indent=2))
    else:
        _print(results, flags.get_game())


if __name__ == "__main__":
    main()
