"""Try an agent, or a folder of submissions, as a tournament would, and say what is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.referee import Referee
from evaluate.tournament.columns import duration
from evaluate.tournament.config import PlayFlags
from evaluate.tournament.entrants import as_player, try_out
from evaluate.tournament.submissions import find_submissions
from ptt_env.registry import Spec
from ptt_support.commands import command, note
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option

GRIDS = 50


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[str | None, Option("file.py[:object] or module:object", positional=True)] = None
    submissions: Annotated[str | None, Option("a folder of agents to try")] = None


def _check(referee: Referee, name: str, flags: Flags) -> None:
    duel, guest = try_out(referee, flags, GRIDS), referee.guest
    if printed := guest.take_log().decode(errors="replace").splitlines():
        note("\n".join([f"{guest} printed:", *(f"  {line}" for line in printed[:10])]))
    if referee.out or duel is None:
        raise PttError(f"{name}: {referee.out and referee.out.reason}")
    conduct, games = duel.conduct[0], duel.outcomes.size
    if forfeits := sum(conduct.faults.values()):
        raise PttError(f"{name} forfeits {forfeits} of {games} games: {conduct.reasons[0]}")
    print(f"{name} is ready for {flags.game}.")
    print(f"  It scored {duel.outcomes.mean() / 2:.2f} in {games} games against random,", end=" ")
    print(f"at {duration(conduct.seconds / conduct.moves)} a move.")
    print(f"  Its files: {', '.join(path.name for path in guest.files)}")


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
