"""A tournament from start to end: admit the agents, play what is missing, and report."""

import contextlib
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from evaluate.analysis.analyst import wants_exploitability
from evaluate.analysis.grids import WAS_TRAINED_HERE, was_trained_on
from evaluate.arena.entrants import Entrant, admit, player_for
from evaluate.arena.flags import digest_of_grids
from evaluate.arena.workers import count_workers
from evaluate.tournament.config import Config
from evaluate.tournament.folder import JOB, SETUP_FILE, plays_in_place, read_setup
from evaluate.tournament.plan import Plan
from evaluate.tournament.reports import Leaderboard
from evaluate.tournament.results import Results
from evaluate.tournament.roster import default_roster, gather_players, joined, storable
from evaluate.tournament.standings import standings
from evaluate.tournament.store import Store
from evaluate.tournament.tasks import Done, LoadTask
from ptt_env.agent.player import Player
from ptt_env.grids.source import grids_key
from ptt_support.commands import note
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.folders import claim_folder
from ptt_support.settings import known_keys, settings_of
from ptt_support.storage import write_record
from ptt_support.terminal import progress

_Task = Callable[[], Done]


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
    labelled = given.items() if isinstance(given, Mapping) else (("", each) for each in given)
    roster = [(str(label), each) for label, each in labelled]
    settings = JOB.resumed(Config, settings)
    config = Config(**settings)
    if config.resume:
        roster = joined(config.agents, roster)
        challenger = config.challenger if challenger is None else challenger
    if config.exact:
        wants_exploitability(config.get_game(), config.exploitability)  # or else refuse now
    source = config.grid_source()
    roster = roster or [("", name) for name in default_roster(config)]
    with contextlib.ExitStack() as stack:
        players, not_entered = gather_players(config, roster, challenger, stack)
        workers = count_workers(config, not all(player.is_shipped for player in players))
        folder = stack.enter_context(claim_folder(config, JOB))
        stored = config.stored() | {"agents": storable(roster)}
        stored |= {"challenger": challenger if isinstance(challenger, str) else None}
        setup: dict[str, Any] = {"config": stored, "grids": digest_of_grids(source)}
        setup |= read_setup(folder, setup) if config.resume else {"entrants": {}, "plain": False}
        setup["in_place"], store = plays_in_place(config), Store(folder)
        entrants = _admit(players, config, workers, store, setup)
        grids = source.numbered(grids_key(config.seed), 0, min(config.games // 2, 1000))
        for entrant, player in zip(entrants, players, strict=True):
            if was_trained_on(player, config.get_game(), grids):
                entrant.cautions.append(WAS_TRAINED_HERE)
        ((optimal, _),) = admit([player_for("optimal", config)], config)
        challenging = None if challenger is None else entrants[-1]
        plan = Plan(config, source, entrants, challenging, optimal, setup["plain"])
        _play(plan, store, workers)
        agents, pairings = standings(plan, store.entries)
        results = Results(
            config=stored,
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
    players: list[Player],
    config: Config,
    workers: int,
    store: Store,
    setup: dict[str, Any],
) -> list[Entrant]:
    """Try the players. The setup is written before too, so that a kill here can be resumed."""
    before, file, entrants = setup["entrants"], store.folder / SETUP_FILE, []
    untried = {str(agent): "" for agent in players}
    write_record(file, "tournament", setup | {"entrants": untried | before})
    shown = not config.quiet and not all(player.is_shipped for player in players)
    with progress("trying the agents", len(players), shown) as report:
        for entrant, log in admit(players, config, workers):
            if before.get(entrant.label, "") not in ("", entrant.fingerprint):
                note(f"{entrant.label} has changed, so its games are played anew")
            store.log(entrant.label, log)
            entrants.append(entrant)
            report(len(entrants), "")
    for label in before.keys() - untried.keys():
        note(f"{label} played before, but is left out since it was not given again")
    fingerprints = {entrant.label: entrant.fingerprint for entrant in entrants}
    write_record(file, "tournament", setup | {"entrants": fingerprints})
    return entrants


def _play(plan: Plan, store: Store, workers: int) -> None:
    config = plan.config

    def work(
        title: str, tasks: Iterable[_Task], count: int, total: int, warm_ups: Sequence[_Task] = ()
    ) -> None:
        width, finished = min(workers, count), 0
        working = run_tasks(operator.call, tasks, width, config.scheduler, warm_ups=warm_ups)
        with progress(title, total, not config.quiet) as report, working as results:
            for done in results:
                store.add(done.entries if done else {})
                for label, text in done.logs.items() if done else ():
                    store.log(label, text)
                report(finished := finished + (done.work if done else 0), "")

    try:
        if duels := plan.missing_duels(store.entries):
            games = sum(
                2 * len(block) * len(pairings) for bouts in duels for block, pairings in bouts
            )
            # The largest go first, since a network takes the longest to compile.
            by_size = sorted(plan.entrants, key=lambda entrant: -len(entrant.pickled))
            loads = [LoadTask(entrant, plan.game) for entrant in by_size if entrant.is_shipped]
            work("playing", map(plan.duel_task, duels), len(duels), games, loads)
        if exact := list(plan.exact_tasks(store.entries)):
            work("exact analysis", exact, len(exact), sum(len(task.numbers) for task in exact))
    finally:
        store.save()
