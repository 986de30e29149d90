"""Write a report card: regret on the benchmark and on shifted odds, beside reference agents."""

import dataclasses
import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from evaluate.analysis.analysing import Cores
from evaluate.analysis.grids import grids_by_test
from evaluate.arena.flags import DeclareExact
from evaluate.arena.trial import tried
from evaluate.flags import GameFlags, GameName
from evaluate.report.card import Card, caption, fill_in, new_card, on_illegal_moves, regret_table
from evaluate.report.page import as_html
from ptt_env.agent.in_process import as_player
from ptt_env.agent.player import Player
from ptt_env.games import Game, get_game
from ptt_env.loading.registry import Spec, agent_class, build, names_for, parse_spec
from ptt_support.commands import command, note
from ptt_support.errors import PttError
from ptt_support.flags import Json, Scheduler, read_flags
from ptt_support.folders import FolderFlags, Job, Work, claim_folder
from ptt_support.settings import Option
from ptt_support.storage import reading, side_file, write_file, write_record
from ptt_support.terminal import print_table

RECORD = "report.json"
PAGE = "report.html"
JOB = Job("report", (RECORD, PAGE), "report")
_FIXED = ("game", "agents", "grids", "declare_exact")  # on resuming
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


def _specs(flags: Flags, game: Game) -> list[Spec]:
    """The agents to report on, and then the references. One that is given twice is shown once."""
    usual = [name for name in REFERENCES if name in names_for(game)]
    specs = [parse_spec(agent) for agent in flags.agents]
    names = [spec.label for spec in specs]
    if len(set(names)) < len(names):
        raise PttError("two agents have one name; name one otherwise, as in label=AGENT")
    seen = list(specs)
    for spec in map(parse_spec, flags.references or usual):
        if spec in seen:
            continue
        seen.append(spec)
        label = spec.label
        while label in names:
            label += _NAMESAKE
        names.append(label)
        specs.append(dataclasses.replace(spec, label=label))
    return specs


def _about(spec: Spec) -> str:
    """What an agent is, for a reader who does not know the zoo."""
    source = spec.code or spec.options.get("run")
    if source:
        return f"An agent from {Path(source).name}."
    return (inspect.getdoc(agent_class(spec.name)) or "").partition("\n")[0]


def _work_of(flags: Flags, players: Sequence[Player]) -> Work:
    settings = {key: getattr(flags, key) for key in _FIXED}
    inputs = {f"agent {player}": player.fingerprint() for player in players}
    return Work(settings, inputs)


def _stored_card(folder: Path) -> Card:
    with reading(folder / RECORD):
        record = JOB.read(folder)
        return Card(**{key: record[key] for key in Card.__annotations__ if key in record})


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**JOB.resumed(Flags, read_flags(Flags, argv, "report", __doc__)))
    if not flags.agents:
        raise PttError("name at least one agent, as in `ptt report runs/td-1`")
    game = get_game(flags.game)
    game.require_open_odds("this command")
    tests = grids_by_test(game, flags.grids)
    specs = _specs(flags, game)
    players = [as_player(build(spec, flags.quiet)) for spec in specs]
    for agent in players:
        agent.prepare(game)
    agents = players[: len(flags.agents)]
    references = players[len(flags.agents) :]
    work = _work_of(flags, players)
    setup = {"config": flags.stored(), "inputs": work.inputs}
    with claim_folder(flags, JOB) as folder:
        if flags.resume and JOB.can_continue(folder, work):
            card = _stored_card(folder)
        else:
            about = {spec.label: _about(spec) for spec in specs[len(agents) :]}
            card = new_card(game, agents, references, about)
        write_record(folder / RECORD, "report", setup | card)
        players = [tried(agent, game, flags.declare_exact) for agent in agents]
        players += [tried(agent, game) for agent in references]
        shown = not flags.quiet
        for _ in fill_in(card, game, tests, players, shown, flags.scheduler, flags.workers):
            write_record(folder / RECORD, "report", setup | card)
        with side_file(folder / PAGE) as page:
            write_file(page, as_html(card))
    if flags.json:
        print(json.dumps(card, indent=2))
    else:
        for sentence in on_illegal_moves(card):
            print(sentence, end="\n\n")
        headers, *rows = regret_table(card)
        print_table(headers, rows)
        print(f"\n{caption(card)}")
    note(f"Saved in {folder}; open {page}")
