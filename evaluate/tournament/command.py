"""Play a round robin, or one challenger against the rest, and write the leaderboard."""

import json
from collections.abc import Sequence

from evaluate.tournament.config import Config
from evaluate.tournament.running import hold_tournament
from ptt_support.commands import command, note
from ptt_support.flags import read_flags


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "tournament", __doc__, config=True)
    board = hold_tournament(given, given.pop("agents", ()), given.pop("challenger", None))
    if given.get("json"):
        print(json.dumps(board.results, indent=2))
    else:
        board.print()
    note(f"Saved in {board.folder}; open {board.folder / 'leaderboard.html'}")
