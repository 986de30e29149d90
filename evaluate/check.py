"""Try an agent, or a folder of submissions, as a tournament would, and say what is wrong."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.arena.duels import Block, play_duel
from evaluate.arena.entrants import as_player, referee_for
from evaluate.arena.flags import PlayFlags
from evaluate.arena.referee import Referee
from evaluate.arena.submissions import find_submissions
from evaluate.arena.trial import HAS_MEMORY, UNSTEADY, try_out
from ptt_env.baselines import Random
from ptt_env.grids.source import sample_grids
from ptt_env.guests.process import log_as_text
from ptt_env.registry import Spec
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option
from ptt_support.terminal import duration

GRIDS = 50
SHOWN_OUTPUT = 1000  # bytes


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[str | None, Option("file.py[:object] or module:object", positional=True)] = None
    submissions: Annotated[str | None, Option("a folder of agents to try")] = None


def _check(given: Spec | str | None, name: str, flags: Flags) -> None:
    agent, game = given and as_player(given, flags).agent, flags.get_game()
    if not (agent and agent.guest):
        raise PttError("name an agent's file, as in `ptt check my_agent.py`")
    referee, guest = referee_for(agent, flags), agent.guest
    with contextlib.closing(guest):
        trial, referee.reloads = try_out(referee, game), False
        grids = GridBatch(game, sample_grids(GRIDS, game=game, seed=flags.seed))
        duel = play_duel(Block(flags.seed, 0, grids), (referee, Referee(Random())))
        guest.inspect()
    if printed := log_as_text(trial.log, SHOWN_OUTPUT).splitlines():
        note("\n".join([f"{guest} printed:", *(f"  {line}" for line in printed[:10])]))
    if referee.out:
        raise PttError(f"{name}: {referee.out.reason}")
    conduct, games = duel.conduct[0], duel.outcomes.size
    if forfeits := conduct.forfeits:
        lost = f"{forfeits} of {games} games of {flags.game}"
        raise PttError(f"{name} forfeits {lost}: {conduct.reasons[0]}")
    if trial.is_unsteady:
        print(f"{name} runs on {flags.game}, but it {UNSTEADY}.")
    else:
        print(f"{name} is ready for {flags.game}.")
    if referee.agent.remembers:
        reset = "Its reset() is called" if guest.remembers else "A reset() method would be called"
        print(f"  It {HAS_MEMORY}, which is slower.\n  {reset} before each game.")
    print(f"  It scored {duel.outcomes.mean() / 2:.2f} in {games} games against random,", end=" ")
    print(f"at {duration(conduct.seconds / conduct.moves)} a move.")
    print(f"  Its files: {', '.join(printable(path.name) for path in guest.files)}")


def _check_all(folder: str, flags: Flags) -> None:
    specs, not_entered = find_submissions(folder)
    failed = 0
    for spec in specs:
        try:
            _check(spec, spec.label, flags)
        except PttError as error:
            print(error)
            failed += 1
    if not_entered:
        print(f"No agent was found in {', '.join(not_entered)}.")
    if failed:
        raise PttError(f"{failed} of {len(specs)} submissions are not ready")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "check", __doc__))
    if flags.submissions:
        _check_all(flags.submissions, flags)
    if flags.file or not flags.submissions:
        _check(flags.file, str(flags.file), flags)


if __name__ == "__main__":
    main()
