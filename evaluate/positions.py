"""Write positions from play, each with the exact value of every move, as JSON lines or arrays."""

import contextlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from evaluate.arena.duels import Block, largest_block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.trial import tried
from evaluate.flags import GameFlags
from ptt_env.agent.answers import Answers
from ptt_env.grids.source import grids_for
from ptt_env.positions.base import Positions
from ptt_env.positions.labels import label
from ptt_env.solver.base import require_solvable
from ptt_env.solver.grid_batch import GridBatch
from ptt_env.text.data_sets import TEST_POSITIONS, Labelled, labelled_test_set
from ptt_support.arrays import Ints
from ptt_support.commands import command, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option
from ptt_support.storage import replacing, write_array_parts
from ptt_support.terminal import progress

GRIDS_A_PART = 64  # whatever the count, so that a larger count begins with the same positions


@dataclass(frozen=True, kw_only=True)
class Flags(GameFlags):
    count: Annotated[int, Option("positions to write", low=1, high=10**8)] = TEST_POSITIONS
    player: Annotated[str, Option("the agent that plays both sides")] = "optimal:epsilon=0.25"
    test: Annotated[bool, Option("write the game's fixed test positions instead")] = False
    out: Annotated[str | None, Option("the file to write: FILE.jsonl or FILE.npz")] = None
    force: Annotated[bool, Option("replace that file if it exists")] = False
    quiet: Annotated[bool, Option("show no progress")] = False


def _met_in(block: Block, sides: tuple[Referee, Referee]) -> Positions:
    """Each distinct position of the two games on each grid, by grid and then in order of play."""
    seen = []

    def watch(starter: int, side: int, games: Ints, positions: Positions, answers: Answers) -> None:
        answers.require(str(sides[side].player))
        seen.append(np.column_stack([positions.grid_index, positions.states]))

    play_duel(block, sides, watcher=watch, names=("x", "o"))
    met, when = np.unique(np.concatenate(seen), axis=0, return_index=True)
    met = met[np.lexsort((when, met[:, 0]))]
    return Positions(met[:, 1:].copy(), block.grid_batch, met[:, 0].copy())


def _from_play(flags: Flags, sides: tuple[Referee, Referee]) -> Iterator[Labelled]:
    game = flags.get_game()
    source = grids_for("training", game, seed=flags.seed)
    size = min(GRIDS_A_PART, largest_block(game))
    done = 0
    held = GridBatch(game, np.empty((size, game.cells, 3)))  # each part takes the last one's place
    with progress("positions", flags.count, not flags.quiet) as report:
        for first in itertools.count(0, size):
            held.grids[:] = source.take(first, size)
            held.changed(np.arange(size))
            met = _met_in(Block(flags.seed, first, held), sides).select(slice(flags.count - done))
            values = label(held, met.states, met.grid_index)
            yield Labelled(f"{game}-seed{flags.seed}", done, met, values)
            done += len(met)
            report(done, "")
            if done == flags.count:
                return


def _write(path: Path, count: int, parts: Iterable[Labelled]) -> None:
    if path.suffix == ".npz":
        write_array_parts(path, "positions", count, (part.arrays() for part in parts))
        return
    with replacing(path) as file:
        file.writelines(f"{json.dumps(row)}\n".encode() for part in parts for row in part.rows())


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Flags, argv, "positions", __doc__)
    flags = Flags(**given)
    game = flags.get_game()
    path = Path(flags.out or "").expanduser()
    require_solvable(game)
    idle = sorted(given.keys() & {"count", "player", "seed"})
    if flags.test and idle:
        raise PttError(f"the test positions are fixed, so --test takes no --{idle[0]}")
    if path.suffix not in (".jsonl", ".npz"):
        raise PttError("name the file to write, with --out FILE.jsonl or --out FILE.npz")
    if path.exists() and not flags.force:
        raise PttError(f"{path} exists; add --force to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)
    if flags.test:
        _write(path, flags.count, [labelled_test_set(game)])
    else:
        x = tried(flags.player, game)
        o = tried(flags.player, game)  # a player for each side, since it may have memory
        with contextlib.closing(x), contextlib.closing(o):
            _write(path, flags.count, _from_play(flags, (Referee(x), Referee(o))))
    print(printable(f"Wrote {flags.count:,} positions of {game} to {path}"))


if __name__ == "__main__":
    main()
