"""Write a report card: regret on the benchmark and on shifted odds, beside reference agents."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from evaluate.analysis.analysing import Cores
from evaluate.analysis.grids import grids_by_test
from evaluate.arena.flags import DeclareExact
from evaluate.arena.trial import tried
from evaluate.flags import GameFlags, GameName
from evaluate.report.card import Card, caption, fill_in, new_card, regret_table
from evaluate.report.page import as_html
from ptt_env.agent.base import Agent
from ptt_env.agent.origins import digest
from ptt_env.games import Game, get_game
from ptt_env.loading.registry import build, names_for, parse_spec
from ptt_support.commands import command, note
from ptt_support.errors import PttError
from ptt_support.flags import Json, Scheduler, read_flags
from ptt_support.folders import FolderFlags, Job, claim_folder
from ptt_support.settings import Option
from ptt_support.storage import read_record, reading, side_file, write_file, write_record
from ptt_support.terminal import print_table

FILES = ("report.json", "report.html")
JOB = Job("report", FILES, "report")
_NAMESAKE = " (reference)"  # added to the name of a reference if that is taken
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
    workers: Cores = None
    scheduler: Scheduler = None
    json: Json = False


def _players(flags: Flags, game: Game) -> tuple[list[Agent], list[Agent]]:
    """The agents to report on, and the references. One that is given twice is shown once."""
    usual = [name for name in REFERENCES if name in names_for(game)]
    specs = [*map(parse_spec, flags.agents)]
    names = [spec.label for spec in specs]
    if len(set(names)) < len(names):
        raise PttError("two agents have one name; name one otherwise, as in label=AGENT")
    references = [*map(parse_spec, flags.references or usual)]
    for number, spec in enumerate(references):
        if spec not in (*specs[: len(flags.agents)], *references[:number]):
            label = spec.label
            while label in names:
                label += _NAMESAKE
            names.append(label)
            specs.append(dataclasses.replace(spec, label=label))
    players = [build(spec, flags.quiet) for spec in specs]
    for agent in players:
        agent.prepare(game)
    return players[: len(flags.agents)], players[len(flags.agents) :]


def _fingerprint(flags: Flags, players: Sequence[Agent]) -> str:
    code = [(str(each), each.version, [*map(digest, each.files)]) for each in players]
    code = [each for each in code if not each[0].endswith(_NAMESAKE)]  # as stored reports have it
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
    flags = Flags(**JOB.resumed(Flags, read_flags(Flags, argv, "report", __doc__)))
    if not flags.agents:
        raise PttError("name at least one agent, as in `ptt report runs/td-1`")
    game = get_game(flags.game)
    tests = grids_by_test(game, flags.grids)
    agents, references = _players(flags, game)
    stamp = {"fingerprint": _fingerprint(flags, [*agents, *references]), "config": flags.stored()}
    with claim_folder(flags, JOB) as folder:
        file, page = (folder / name for name in FILES)
        card = (
            _stored_card(file, str(stamp["fingerprint"]))
            if flags.resume
            else new_card(game, agents, references)
        )
        write_record(file, "report", stamp | card)
        players = [tried(agent, game, flags.declare_exact) for agent in agents]
        players += [tried(agent, game) for agent in references if str(agent) in card.references]
        for _ in fill_in(
            card, game, tests, players, not flags.quiet, flags.scheduler, flags.workers
        ):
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
