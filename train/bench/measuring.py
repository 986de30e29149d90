"""What a worker does: train in a new process, and measure the agent that this then serves."""

import contextlib
import math
from pathlib import Path
from typing import NamedTuple

from evaluate.analysis.analyst import Analyst
from evaluate.analysis.figures import Analysis
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.trial import try_out
from evaluate.scoreboard.entries import RunResult
from ptt_env.agent.answers import Lost
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Random
from ptt_env.bench.tasks import Training
from ptt_env.errors import NotExact
from ptt_env.games import Game, get_game
from ptt_env.grids.source import sample_grids
from ptt_env.loading.messages import Source
from ptt_env.loading.process import LOG_LIMIT, log_as_text
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats
from ptt_support.errors import PttError

TIMED_GRIDS = 100
_NO_LIMIT_GB = 10**6


class RunTask(NamedTuple):
    source: Source
    files: dict[str, bytes]
    training: Training
    tests: dict[str, Floats]  # the main set of grids first


class Outcome(NamedTuple):
    training: Training
    result: RunResult | str  # or else why it failed
    written: dict[str, bytes]  # what it printed, and the files that it made in its folder
    uses: list[str]
    elsewhere: list[str]  # the user's files that it read outside its folder
    hardware: str
    by_grid: dict[str, Floats]  # its regret on each grid, by the name of the set


def run_one(task: RunTask) -> Outcome:
    """The solver stays in this process, so any use of it in the other one is the learner's."""
    player = SubprocessAgent(
        task.source._replace(training=task.training), "the agent", keeps_log=True
    )
    player.load_time = math.inf
    player.gigabytes = _NO_LIMIT_GB
    copy = player.in_a_copy(task.files) if task.files else contextlib.nullcontext()
    with copy, contextlib.closing(player):
        log = b""
        hardware = ""
        by_grid: dict[str, Floats] = {}
        result: RunResult | str
        try:
            player.load()
            log = player.take_log()  # before the trial takes it
            hardware = player.facts["hardware"]
            result, by_grid = _measure(player, task)
        except (Lost, PttError) as error:
            reason = error.fault.reason if isinstance(error, Lost) else str(error)
            result = reason.replace(" when asked to load", " in training")
        uses = list(player.take_activity().uses)
        printed = log_as_text(log + player.take_log(), LOG_LIMIT)
        written = {}
        elsewhere = []
        if task.files:
            home = Path(player.source.folder).resolve()
            elsewhere = [str(f) for f in player.files if not f.resolve().is_relative_to(home)]
            in_copy = player.files_in_copy()  # which ends its process
            written = {name: data for name, data in in_copy.items() if name not in task.files}
        if printed:
            written["output.log"] = printed.encode()
    return Outcome(task.training, result, written, uses, elsewhere, hardware, by_grid)


def _measure(player: SubprocessAgent, task: RunTask) -> tuple[RunResult, dict[str, Floats]]:
    game = get_game(task.training.game)
    referee = Referee(player, forgiving=True)
    try_out(referee, game, declare_exact=True)
    if referee.disqualified:
        raise PttError(referee.disqualified.reason)
    shifts = {name: _analyse(player, game, grids) for name, grids in task.tests.items()}
    by_grid = {name: each.by_grid["regret"] for name, each in shifts.items()}
    first = shifts.pop(next(iter(shifts)))
    timed = Block(0, 0, GridBatch(game, sample_grids(TIMED_GRIDS, game=game)))
    conduct = play_duel(timed, (Referee(player), Referee(Random()))).conduct[0]
    result = RunResult(
        budget=task.training.budget,
        seed=task.training.seed,
        **{key: player.facts[key] for key in ("samples", "seconds", "cpu_seconds")},
        regret=max(first.regret, 0.0),
        estimated=any(each.estimated for each in (first, *shifts.values())),
        illegal=first.illegal,
        seconds_a_move=conduct.seconds / conduct.moves,
    )
    if shifts:
        result.shifts = {name: max(each.regret, 0.0) for name, each in shifts.items()}
    return result, by_grid


def _analyse(agent: Agent, game: Game, grids: Floats) -> Analysis:
    """An agent is taken to be exact until it shows otherwise."""
    try:
        return Analyst(game, grids, exploitability=False).analyse([agent])[0]
    except NotExact:
        agent.exact = False
        return _analyse(agent, game, grids)
