"""Try one agent's file as a tournament would, and say what is wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from evaluate.flags import command, note, read_flags
from evaluate.tournament.columns import duration
from evaluate.tournament.config import PlayFlags
from evaluate.tournament.entrants import as_player, try_out
from ptt_env.errors import PttError
from ptt_env.guests.host import Guest
from ptt_env.options import Option

GRIDS = 50


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[str | None, Option("file.py[:object] or module:object", positional=True)] = None


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "check", __doc__))
    guest = as_player(flags.file, flags)[0] if flags.file else None
    if not isinstance(guest, Guest):
        raise PttError("name an agent's file, as in `ptt check my_agent.py`")
    duel = try_out(guest, flags, GRIDS)
    if printed := guest.take_log().decode(errors="replace").splitlines():
        note("\n".join([f"{guest} printed:", *(f"  {line}" for line in printed[:10])]))
    if guest.out or duel is None:
        raise PttError(f"{flags.file}: {guest.out and guest.out.reason}")
    conduct, games = duel.conduct[0], duel.outcomes.size
    if forfeits := sum(conduct.faults.values()):
        raise PttError(f"{flags.file} forfeits {forfeits} of {games} games: {conduct.reasons[0]}")
    print(f"{flags.file} is ready for {flags.game}.")
    print(f"It scored {duel.outcomes.mean() / 2:.2f} in {games} games against random,", end=" ")
    print(f"at {duration(conduct.seconds / conduct.moves)} a move.")
    print(f"Its files: {', '.join(path.name for path in guest.files)}")


if __name__ == "__main__":
    main()
