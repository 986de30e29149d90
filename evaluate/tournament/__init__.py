"""Play a round robin, or one challenger against the rest, and write the leaderboard."""

import contextlib
import hashlib
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evaluate.analysis.chunks import require_solvable
from evaluate.executors import core_count, run_tasks
from evaluate.flags import command, note, read_flags, read_settings
from evaluate.folders import claim_folder, folder_to_resume, quoted, refuse_changes
from evaluate.terminal import progress
from evaluate.tournament.config import FIXED, Config
from evaluate.tournament.entrants import admit, as_player
from evaluate.tournament.plan import Plan
from evaluate.tournament.reports import REPORT_FILES, Leaderboard
from evaluate.tournament.standings import standings
from evaluate.tournament.store import LOGS, PARTS, Store
from evaluate.tournament.submissions import find_submissions
from evaluate.tournament.tasks import DuelTask, ExactTask, run_task, unload_agents
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal
from ptt_env.errors import PttError
from ptt_env.grids.source import GridSource, grid_source, grids_key
from ptt_env.guests.host import Guest
from ptt_env.options import known_keys, settings_of
from ptt_env.registry import names_for, parse_spec
from ptt_env.storage import read_record, reading, write_record

SETUP_FILE = "tournament.json"
WORKERS_WITH_GUESTS = 4  # by default, since each worker keeps a few guest processes


def run_tournament(
    agents: Sequence[Any] | Mapping[str, Any] = (), *, challenger: Any = None, **settings: Any
) -> Leaderboard:
    """Play specs, functions and `Agent`s, given as a list or by label; by default the whole zoo.

    The settings are the flags of `ptt tournament`, such as `games`, `game`, `out` and `workers`.
    """
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise PttError("give the agents as a list, such as [my_function, 'optimal']")
    labels = list(agents) if isinstance(agents, Mapping) else []
    given = list(agents.values() if isinstance(agents, Mapping) else agents)
    config = Config(**known_keys(settings, settings_of(Config), "setting"))
    return _run(config, given, challenger, labels)


def _run(
    config: Config, given: list[Any], challenger: Any, labels: Sequence[str] = ()
) -> Leaderboard:
    game = config.rules
    if config.exact:
        require_solvable(game)
    source = grid_source(game, config.grid).limited(config.grids, grids_key(config.seed))
    if not given:  # submissions are measured against the two ends of the scale
        ends = ["random", "optimal"] if game.solvable else ["random"]
        given = list(ends if config.submissions else names_for(game.name))
    specs = [  # functions and objects cannot be stored
        f"{label}={each}" if label else str(each)
        for label, each in itertools.zip_longest(labels, given)
        if isinstance(each, str | Path)
    ]
    players, not_entered = _players(config, given, challenger, labels)
    has_guests = any(isinstance(agent, Guest) for agent, _ in players)
    workers = config.workers or min(core_count(), WORKERS_WITH_GUESTS if has_guests else 256)
    with claim_folder(config, "tournament", (SETUP_FILE, *REPORT_FILES, PARTS, LOGS)) as folder:
        stored = config.stored() | {"agents": specs}
        stored |= {"challenger": challenger if isinstance(challenger, str) else None}
        setup = {"config": stored, "grids": _digest(source)}
        before = _read_setup(folder, setup) if config.resume else {}
        store, entrants = Store(folder), []
        with progress("trying the agents", len(players), has_guests and not config.quiet) as report:
            for entrant, log in admit(players, config, workers, bool(config.scheduler)):
                if before.get(entrant.label, entrant.fingerprint) != entrant.fingerprint:
                    note(f"{entrant.label} has changed, so its games are played anew")
                store.log(entrant.label, log)
                entrants.append(entrant)
                report(len(entrants), "")
        for label in before.keys() - {entrant.label for entrant in entrants}:
            note(f"{label} played before, but is left out since it was not given again")
        setup["entrants"] = {entrant.label: entrant.fingerprint for entrant in entrants}
        write_record(folder / SETUP_FILE, "tournament", setup)
        ((optimal, _),) = admit([(Optimal(), "optimal[]")], config, 1, False)
        plan = Plan(config, source, entrants, None if challenger is None else entrants[-1], optimal)
        _play(plan, store, workers)
        results = {"config": stored, "not_entered": not_entered} | standings(plan, store.entries)
        board = Leaderboard(results, folder)
        board.write()
    return board


def _players(
    config: Config, given: list[Any], challenger: Any, labels: Sequence[str]
) -> tuple[list[tuple[Agent, str]], list[str]]:
    """Everybody, the challenger last; and what else lies among the submissions."""
    players = [as_player(each, config) for each in given if labels or each != challenger]
    for label, (agent, _) in zip(labels, players, strict=False):
        agent.name = str(label)
    last = [] if challenger is None else [as_player(challenger, config)]
    not_entered: list[str] = []
    if config.submissions:
        taken = [str(agent) for agent, _ in players + last]
        named = [agent.source.code for agent, _ in players + last if isinstance(agent, Guest)]
        found, not_entered = find_submissions(config.submissions, taken)
        players += [as_player(spec, config) for spec in found if spec.code not in named]
    players += last
    seen = [str(agent) for agent, _ in players]
    for label in seen:
        if seen.count(label) > 1:
            raise PttError(f"two agents are named {label!r}; name one otherwise, as in label=AGENT")
        if not label.isprintable():
            raise PttError(f"the name {label!r} holds a control character")
    if len(players) < 2:
        raise PttError(
            "a tournament needs two agents or more; --challenger plays one against the zoo"
        )
    return players, not_entered


def _digest(source: GridSource) -> str:
    return hashlib.sha256(b"" if source.pool is None else source.pool.tobytes()).hexdigest()


def _read_setup(folder: Path, setup: dict[str, Any]) -> dict[str, str]:
    """The fingerprints that the agents had, once it is clear that the games are the same."""
    with reading(folder / SETUP_FILE):
        before = read_record(folder / SETUP_FILE, "tournament")
        refuse_changes(folder, before["config"], {key: setup["config"][key] for key in FIXED}, ())
        if before["grids"] != setup["grids"]:
            raise PttError(f"{folder} cannot resume: its grid file has changed")
        return dict(before["entrants"])


def _play(plan: Plan, store: Store, workers: int) -> None:
    config = plan.config

    def work(title: str, tasks: Iterable[DuelTask | ExactTask], count: int, total: int) -> None:
        width, finished = min(workers, count), 0
        results = run_tasks(run_task, tasks, width, config.scheduler, unload_agents)
        with progress(title, total, not config.quiet) as report, contextlib.closing(results):
            for done in results:
                store.add(done.entries if done else {})
                for label, text in done.logs.items() if done else ():
                    store.log(label, text)
                report(finished := finished + (done.work if done else 0), "")

    try:
        if duels := plan.missing_duels(store.entries):
            games = sum(2 * len(block) * len(pairings) for block, pairings in duels)
            work("playing", (plan.duel_task(*duel) for duel in duels), len(duels), games)
        if exact := list(plan.exact_tasks(store.entries)):
            work("exact analysis", exact, len(exact), sum(len(task.numbers) for task in exact))
    except KeyboardInterrupt:
        note(
            f"Stopped and saved. To go on:\n  ptt tournament --resume --out {quoted(store.folder)}"
        )
        raise
    finally:
        store.save()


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
    board = _run(config, list(config.agents), config.challenger)
    if config.json:
        print(json.dumps(board.results, indent=2))
    else:
        board.print()
    note(f"Saved in {board.folder}; open {board.folder / 'leaderboard.html'}")
