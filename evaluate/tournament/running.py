"""A tournament from start to end: admit the agents, play what is missing, and report."""

import contextlib
import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import loky

from evaluate.referee import Referee
from evaluate.tournament.config import Config
from evaluate.tournament.entrants import admit
from evaluate.tournament.folder import CONTENTS, SETUP_FILE, digest_of_grids, read_setup
from evaluate.tournament.plan import Plan
from evaluate.tournament.reports import Leaderboard
from evaluate.tournament.results import Results
from evaluate.tournament.roster import default_roster, gather_players
from evaluate.tournament.standings import standings
from evaluate.tournament.store import Store
from evaluate.tournament.tasks import DuelTask, ExactTask, run_task, unload_agents
from ptt_env.baselines import Optimal
from ptt_env.grids.source import grid_source, grids_key
from ptt_env.solver.base import require_solvable
from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import claim_folder, quoted
from ptt_support.settings import known_keys, settings_of
from ptt_support.storage import write_record
from ptt_support.terminal import progress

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
    return hold_tournament(config, given, challenger, labels)


def hold_tournament(
    config: Config, given: list[Any], challenger: Any, labels: Sequence[str] = ()
) -> Leaderboard:
    game = config.get_game()
    if config.exact:
        require_solvable(game)
    source = grid_source(game, config.grid).limited(config.grids, grids_key(config.seed))
    given = given or default_roster(config)
    specs = [  # functions and objects cannot be stored
        f"{label}={each}" if label else str(each)
        for label, each in itertools.zip_longest(labels, given)
        if isinstance(each, str | Path)
    ]
    players, not_entered = gather_players(config, given, challenger, labels)
    has_guests = any(isinstance(agent, Referee) for agent, _ in players)
    workers = config.workers or min(loky.cpu_count(), WORKERS_WITH_GUESTS if has_guests else 256)
    with claim_folder(config, "tournament", CONTENTS) as folder:
        stored = config.stored() | {"agents": specs}
        stored |= {"challenger": challenger if isinstance(challenger, str) else None}
        setup = {"config": stored, "grids": digest_of_grids(source)}
        before = read_setup(folder, setup) if config.resume else {}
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
        agents, pairings = standings(plan, store.entries)
        results = Results(
            config=stored,
            not_entered=not_entered,
            challenger=plan.challenger.label if plan.challenger else None,
            agents=agents,
            pairings=pairings,
        )
        board = Leaderboard(results, folder)
        board.write()
    return board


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
