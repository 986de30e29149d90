"""What a worker does: train in a new process, and measure the agent that this then serves."""

import contextlib
import math
from pathlib import Path
from typing import NamedTuple

from evaluate.analysis.analyst import Analyst
from evaluate.analysis.figures import Analysis
from evaluate.arena.classes.handed_in import files_in
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from evaluate.arena.trial import try_out
from evaluate.arena.workers import unpack
from evaluate.scoreboard.entries import RunResult
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Random
from ptt_env.bench.tasks import Training
from ptt_env.errors import NotExact
from ptt_env.games import Game, get_game
from ptt_env.grids.source import sample_grids
from ptt_env.loading.messages import Source
from ptt_env.loading.process import LOG_LIMIT, Lost, log_as_text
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


def run_one(task: RunTask) -> Outcome:
    """The solver stays in this process, so any use of it in the other one is the learner's."""
    guest = SubprocessAgent(task.source._replace(training=task.training), "the agent")
    guest.load_time, guest.gigabytes = math.inf, _NO_LIMIT_GB
    guest.keep_log()
    copy = unpack(guest, task.files) if task.files else contextlib.nullcontext()
    with copy, contextlib.closing(guest):
        home, log, hardware = Path(guest.source.folder).resolve(), b"", ""
        result: RunResult | str
        try:
            guest.load()
            log, hardware = guest.take_log(), guest.facts["hardware"]  # before the trial takes it
            result = _measure(guest, task)
        except (Lost, PttError) as error:
            reason = error.fault.reason if isinstance(error, Lost) else str(error)
            result = reason.replace(" when asked to load", " in training")
        found, written, elsewhere = guest.inspect(), {}, []
        if task.files:
            made = (item for item in files_in(home, "").items() if item[0] not in task.files)
            written = {name: file.read_bytes() for name, file in made}
            elsewhere = [n for n in found.files if not Path(n).resolve().is_relative_to(home)]
        if printed := log_as_text(log + guest.take_log(), LOG_LIMIT):
            written["output.log"] = printed.encode()
    return Outcome(task.training, result, written, found.uses, elsewhere, hardware)


def _measure(guest: SubprocessAgent, task: RunTask) -> RunResult:
    game, referee = get_game(task.training.game), Referee(guest, forgiving=True)
    try_out(referee, game, declare_exact=True)
    if referee.out:
        raise PttError(referee.out.reason)
    shifts = {name: _analyse(referee.agent, game, grids) for name, grids in task.tests.items()}
    first = shifts.pop(next(iter(shifts)))
    timed = Block(0, 0, GridBatch(game, sample_grids(TIMED_GRIDS, game=game)))
    conduct = play_duel(timed, (Referee(referee.agent), Referee(Random()))).conduct[0]
    result = RunResult(
        budget=task.training.budget,
        seed=task.training.seed,
        **{key: guest.facts[key] for key in ("samples", "seconds", "cpu_seconds")},
        regret=max(first.regret, 0.0),
        estimated=any(each.estimated for each in (first, *shifts.values())),
        illegal=first.illegal,
        seconds_a_move=conduct.seconds / conduct.moves,
    )
    if shifts:
        result.shifts = {name: max(each.regret, 0.0) for name, each in shifts.items()}
    return result


def _analyse(agent: Agent, game: Game, grids: Floats) -> Analysis:
    """An agent is taken to be exact until it shows otherwise."""
    try:
        return Analyst(game, grids, exploitability=False).analyse([agent])[0]
    except NotExact:
        agent.exact = False
        return _analyse(agent, game, grids)
