"""Write a report card: regret on the benchmark and on shifted odds, beside reference agents."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from evaluate.analysis.analysing import DeclareExact, enter
from evaluate.report.card import Card, caption, fill_in, grids_by_test, new_card, regret_table
from evaluate.report.page import as_html
from ptt_env.agent import Agent
from ptt_env.flags import GameFlags, GameName
from ptt_env.games import Game, get_game
from ptt_env.guests.host import digest
from ptt_env.registry import make_agent, names_for
from ptt_support.commands import command, note
from ptt_support.errors import PttError
from ptt_support.flags import Json, Scheduler, read_flags
from ptt_support.folders import Contents, FolderFlags, claim_folder
from ptt_support.settings import Option
from ptt_support.storage import holds, read_record, reading, side_file, write_file, write_record
from ptt_support.terminal import print_table

FILES = ("report.json", "report.html")
REFERENCES = ("ppo", "td", "best-odds", "random")


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    agents: Annotated[tuple[str, ...], Option("agents to report on", positional=True)] = ()
    game: GameName = GameFlags.game
    references: Annotated[
        tuple[str, ...], Option(f"agents to compare with; by default {', '.join(REFERENCES)}")
    ] = ()
    grids: Annotated[int | None, Option("use at most this many grids of each test set", low=1)] = (
        None
    )
    declare_exact: DeclareExact = False
    scheduler: Scheduler = None
    json: Json = False


def _written(folder: Path) -> list[Path]:
    return [folder / name for name in FILES] if holds(folder / FILES[0], "report") else []


def _players(flags: Flags, game: Game) -> tuple[list[Agent], list[Agent]]:
    """The agents to report on, and the references."""
    agents = [enter(spec, flags.declare_exact) for spec in flags.agents]
    names = [*map(str, agents)]
    if len(set(names)) < len(names):
        raise PttError("two agents have one name; name one otherwise, as in label=AGENT")
    usual = [name for name in REFERENCES if name in names_for(game)]
    references = {str(agent): agent for agent in map(make_agent, flags.references or usual)}
    for agent in (*agents, *references.values()):
        agent.prepare(game)
    return agents, [agent for name, agent in references.items() if name not in names]


def _fingerprint(flags: Flags, players: Sequence[Agent]) -> str:
    code = [(str(each), each.version, [*map(digest, each.files)]) for each in players]
    settings = flags.game, flags.agents, flags.grids, flags.declare_exact
    return hashlib.sha256(repr((code, settings)).encode()).hexdigest()[:16]


def _stored_card(path: Path, fingerprint: str) -> Card:
    with reading(path):
        record: dict[str, Any] = read_record(path, "report")
        if record["fingerprint"] != fingerprint:
            raise PttError(f"{path.parent} was started with other agents or settings")
        return Card(**{key: record[key] for key in Card.__annotations__})


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "report", __doc__))
    if not flags.agents:
        raise PttError("name at least one agent, as in `ptt report runs/td-1`")
    game = get_game(flags.game)
    tests = grids_by_test(game, flags.grids)
    agents, references = _players(flags, game)
    players = [*agents, *references]
    stamp = {"fingerprint": _fingerprint(flags, players)}
    with claim_folder(flags, "report", Contents(FILES, _written)) as folder:
        file, page = (folder / name for name in FILES)
        card = (
            _stored_card(file, stamp["fingerprint"])
            if flags.resume
            else new_card(game, agents, references)
        )
        write_record(file, "report", stamp | card)
        for _ in fill_in(card, game, tests, players, not flags.quiet, flags.scheduler):
            write_record(file, "report", stamp | card)
        with side_file(page):
            write_file(page, as_html(card))
    if flags.json:
        print(json.dumps(card, indent=2))
    else:
        headers, *rows = regret_table(card)
        print_table(headers, rows)
        print(f"\n{caption(card)}")
    note(f"Saved in {folder}; open {page}")
