"""Try an agent, or a folder of submissions, as a tournament would, and say what is wrong."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.referee import Referee
from evaluate.tournament.columns import duration
from evaluate.tournament.config import PlayFlags
from evaluate.tournament.entrants import as_player
from evaluate.tournament.store import log_as_text
from evaluate.tournament.submissions import find_submissions
from evaluate.tournament.trial import HAS_MEMORY, UNSTEADY, try_out
from ptt_env.registry import Spec
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option

GRIDS = 50
SHOWN_OUTPUT = 1000  # bytes


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[str | None, Option("file.py[:object] or module:object", positional=True)] = None
    submissions: Annotated[str | None, Option("a folder of agents to try")] = None


def _check(referee: Referee, name: str, flags: Flags) -> None:
    with contextlib.closing(referee):
        trial = try_out(referee, flags.get_game(), GRIDS, flags.seed)
    duel, guest = trial.duel, referee.guest
    if printed := log_as_text(trial.log, SHOWN_OUTPUT).splitlines():
        note("\n".join([f"{guest} printed:", *(f"  {line}" for line in printed[:10])]))
    if referee.out or duel is None:
        raise PttError(f"{name}: {referee.out and referee.out.reason}")
    conduct, games = duel.conduct[0], duel.outcomes.size
    if forfeits := sum(conduct.faults.values()):
        lost = f"{forfeits} of {games} games of {flags.game}"
        raise PttError(f"{name} forfeits {lost}: {conduct.reasons[0]}")
    if trial.is_unsteady:
        print(f"{name} runs on {flags.game}, but it {UNSTEADY}.")
    else:
        print(f"{name} is ready for {flags.game}.")
    if referee.has_memory:
        reset = "Its reset() is called" if guest.has_reset else "A reset() method would be called"
        print(f"  It {HAS_MEMORY}, which is slower.\n  {reset} before each game.")
    print(f"  It scored {duel.outcomes.mean() / 2:.2f} in {games} games against random,", end=" ")
    print(f"at {duration(conduct.seconds / conduct.moves)} a move.")
    print(f"  Its files: {', '.join(printable(path.name) for path in guest.files)}")


def _check_all(folder: str, flags: Flags) -> None:
    specs, not_entered = find_submissions(folder)
    failed = 0
    for spec in specs:
        try:
            _check(_refereed(spec, flags), spec.label, flags)
        except PttError as error:
            print(error)
            failed += 1
    if not_entered:
        print(f"No agent was found in {', '.join(not_entered)}.")
    if failed:
        raise PttError(f"{failed} of {len(specs)} submissions are not ready")


def _refereed(given: Spec | str | None, flags: Flags) -> Referee:
    player = as_player(given, flags)[0] if given else None
    if not isinstance(player, Referee):
        raise PttError("name an agent's file, as in `ptt check my_agent.py`")
    return player


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "check", __doc__))
    if flags.submissions:
        _check_all(flags.submissions, flags)
    if flags.file or not flags.submissions:
        _check(_refereed(flags.file, flags), str(flags.file), flags)


if __name__ == "__main__":
    main()
