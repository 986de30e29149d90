"""A tournament from start to end: admit the agents, play what is missing, and report."""

import contextlib
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from evaluate.analysis.analyst import wants_exploitability
from evaluate.analysis.grids import WAS_TRAINED_HERE, was_trained_on
from evaluate.arena.entrants import Entrant, admit
from evaluate.arena.workers import count_workers
from evaluate.tournament.config import Config
from evaluate.tournament.folder import JOB, Fingerprints, read_fingerprints, work_of, write_setup
from evaluate.tournament.plan import Plan
from evaluate.tournament.reports import Leaderboard
from evaluate.tournament.results import Results
from evaluate.tournament.roster import default_roster, gather_players, joined, storable
from evaluate.tournament.standings import standings
from evaluate.tournament.store import Store
from evaluate.tournament.tasks import LoadTask, TaskResult
from ptt_env.agent.player import Player
from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import claim_folder
from ptt_support.settings import known_keys, settings_of
from ptt_support.terminal import progress

_Task = Callable[[], TaskResult]


def run_tournament(
    agents: Sequence[Any] | Mapping[str, Any] = (), *, challenger: Any = None, **settings: Any
) -> Leaderboard:
    """Play specs, functions and `Agent`s, given as a list or by label; by default the whole zoo.

    The settings are the flags of `ptt tournament`, such as `games`, `game`, `out` and `workers`.
    """
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise PttError("give the agents as a list, such as [my_function, 'optimal']")
    return hold_tournament(known_keys(settings, settings_of(Config), "setting"), agents, challenger)


def hold_tournament(
    settings: dict[str, Any], given: Iterable[Any] | Mapping[str, Any], challenger: Any
) -> Leaderboard:
    if isinstance(given, Mapping):
        roster = [(str(label), each) for label, each in given.items()]
    else:
        roster = [("", each) for each in given]
    config = Config(**JOB.resumed(Config, settings))
    if config.resume:
        roster = joined(config.agents, roster)
        challenger = config.challenger if challenger is None else challenger
    if config.exact:
        wants_exploitability(config.get_game(), config.exploitability)  # or else refuse now
    source = config.grid_source()
    work = work_of(config, source)
    roster = roster or [("", name) for name in default_roster(config)]
    stored_settings = config.stored() | {
        "agents": storable(roster),
        "challenger": challenger if isinstance(challenger, str) else None,
    }
    with contextlib.ExitStack() as stack:
        players, not_entered = gather_players(config, roster, challenger, stack)
        workers = count_workers(config, not all(player.is_shipped for player in players))
        folder = stack.enter_context(claim_folder(config, JOB))
        before: Fingerprints = {}
        if config.resume and JOB.can_continue(folder, work):
            before = read_fingerprints(folder)
        store = Store(folder)

        # The setup is written before the trials too, so that a kill during them can be resumed.
        untried = {str(player): "" for player in players}
        write_setup(folder, stored_settings, work, untried | before)
        entrants = _admit(players, config, workers, store, before)
        write_setup(folder, stored_settings, work, {e.label: e.fingerprint for e in entrants})

        plan = Plan(config, source, entrants, None if challenger is None else entrants[-1])
        _play(plan, store, workers)
        agents, pairings = standings(plan, store.results)
        results = Results(
            config=stored_settings,
            not_entered=not_entered,
            challenger=plan.challenger.label if plan.challenger else None,
            scoring=plan.scoring,
            pool=None if source.pool is None else len(source.pool),
            agents=agents,
            pairings=pairings,
        )
        board = Leaderboard(results, folder)
        board.write()
    return board


def _admit(
    players: list[Player], config: Config, workers: int, store: Store, before: Fingerprints
) -> list[Entrant]:
    """Try the players, and say how they differ from those that played before."""
    entrants = []
    shown = not config.quiet and not all(player.is_shipped for player in players)
    with progress("trying the agents", len(players), shown) as report:
        for entrant, log in admit(players, config, workers):
            earlier = before.get(entrant.label)
            if earlier and earlier != entrant.fingerprint:
                note(f"{entrant.label} has changed, so its games are played anew")
            store.log(entrant.label, log)
            entrants.append(entrant)
            report(len(entrants), "")
    for label in before.keys() - {entrant.label for entrant in entrants}:
        note(f"{label} played before, but is left out since it was not given again")
    pool = config.grid_source().pool
    if pool is not None:
        for entrant, player in zip(entrants, players, strict=True):
            if was_trained_on(player, config.get_game(), pool[: config.games // 2]):
                entrant.cautions.append(WAS_TRAINED_HERE)
    return entrants


def _play(plan: Plan, store: Store, workers: int) -> None:
    config = plan.config

    def run(
        title: str, tasks: Iterable[_Task], count: int, total: int, warm_ups: Sequence[_Task] = ()
    ) -> None:
        """Run `count` tasks, whose work adds up to `total`, and store their results."""
        width = min(workers, count)
        working = run_tasks(operator.call, tasks, width, config.scheduler, warm_ups=warm_ups)
        finished = 0
        with progress(title, total, not config.quiet) as report, working as results:
            for result in results:
                done = result or TaskResult()  # None only says that time has passed
                store.add(done.stored)
                for label, text in done.logs.items():
                    store.log(label, text)
                finished += done.work
                report(finished, "")

    try:
        missing = plan.missing_duels(store.results)
        if missing:
            games = sum(duels.games for task in missing for duels in task)
            # The largest go first, since a network takes the longest to compile.
            by_size = sorted(plan.entrants, key=lambda entrant: -len(entrant.pickled))
            loads = [LoadTask(entrant, plan.game) for entrant in by_size if entrant.is_shipped]
            run("playing", map(plan.duel_task, missing), len(missing), games, loads)
        exact = list(plan.exact_tasks(store.results))
        if exact:
            run("exact analysis", exact, len(exact), sum(len(task.numbers) for task in exact))
    finally:
        store.save()
