"""Play a round robin, or one challenger against the rest, and write the leaderboard."""

import json
from collections.abc import Sequence

from evaluate.tournament.config import Config
from evaluate.tournament.folder import SETUP_FILE
from evaluate.tournament.running import hold_tournament
from ptt_env.registry import parse_spec
from ptt_support.commands import command, note
from ptt_support.flags import read_flags, read_settings
from ptt_support.folders import folder_to_resume
from ptt_support.storage import read_record, reading


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "tournament", __doc__, config=True)
    if given.get("resume"):  # the tournament's own settings stand in, and named agents join it
        folder = folder_to_resume(given.get("out"), "tournament")
        with reading(file := folder / SETUP_FILE):
            stored = read_settings(Config, read_record(file, "tournament")["config"], str(file))
        earlier = {parse_spec(spec).label: spec for spec in stored["agents"]}
        joining = {parse_spec(spec).label: spec for spec in given.get("agents", ())}
        stored |= {"workers": None, "scheduler": None, "json": False}
        given = stored | given | {"out": str(folder), "agents": [*(earlier | joining).values()]}
    config = Config(**given)
    board = hold_tournament(config, list(config.agents), config.challenger)
    if config.json:
        print(json.dumps(board.results, indent=2))
    else:
        board.print()
    note(f"Saved in {board.folder}; open {board.folder / 'leaderboard.html'}")
