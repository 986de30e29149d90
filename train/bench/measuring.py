"""What a worker does: train in a new process, and measure the agent that this then serves."""

import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluate.analysis.figures import Analysis
from evaluate.analysis.grids import grids_to_analyse, usual_count
from evaluate.analysis.matches import analyst_for
from evaluate.arena.duels import Block, Conduct
from evaluate.arena.matches import play_matches
from evaluate.arena.referee import Referee
from evaluate.arena.trial import try_out
from evaluate.scoreboard.entries import CurvePoint, RunResult
from ptt_env.agent.answers import SUM_TOLERANCE, Lost
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Random
from ptt_env.agent.exactness import ask_exactly
from ptt_env.agent.memory import sample_games
from ptt_env.agent.player import Player
from ptt_env.bench.training import Training
from ptt_env.errors import NotExact
from ptt_env.games import Game, get_game
from ptt_env.grids.source import sample_grids
from ptt_env.loading.copies import Copy, folder_for_copies
from ptt_env.loading.messages import Source
from ptt_env.loading.run_files import KEPT_AGENT, name_of_run
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_env.positions.base import Positions
from ptt_env.solver.grid_batch import GridBatch
from ptt_env.uses import BINARY_DATA
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from train.bench.homes import Parcel, log_of, reach, set_aside, write_files, write_loader
from train.bench.learners import Learner, unlimited
from train.bench.outside import Data, data_outside

CONTROL = "control"  # the name of that run's folder
TIMED_BATCH = 100
_TIMED_ROUNDS = 5
_CURVE_SHARE = 10  # a point of a curve has one in this many of the usual grids
_NOT_FOUND = re.compile(r"NotFound|Missing|No such file")


class RunTask(NamedTuple):
    learner: Learner
    training: Training
    tests: dict[str, Floats]  # the main set of grids first
    logs: Path

    @property
    def name(self) -> str:
        training = self.training
        return CONTROL if training.is_control else name_of_run(training.budget, training.seed)


@dataclass
class Outcome:
    name: str
    result: RunResult | str = ""  # or else why it failed
    by_grid: dict[str, Floats] = field(default_factory=dict)  # regrets, by the name of the set
    random: float | None = None  # the regret of `random`, which a control is compared with
    uses: tuple[str, ...] = ()
    hardware: str = ""
    not_kept: str = ""  # why its agent was not
    outside: list[Data] = field(default_factory=list)
    parcel: Parcel = field(default_factory=Parcel)


def run_one(task: RunTask) -> Outcome:
    """The solver stays in this process, so any use of it in the other one is the learner's."""
    outcome = Outcome(task.name)
    learner = task.learner
    with _home(task, outcome.parcel) as (home, copy):
        keeps_agent = not (copy or task.training.is_control)
        training = dataclasses.replace(task.training, home=str(home), keeps_agent=keeps_agent)
        source = learner.source_in(home)._replace(training=training)
        player = unlimited(SubprocessAgent(source, "the agent", keeps_log=True, copy=copy))
        player.log_file = None if copy else log_of(home)
        with contextlib.closing(player):
            try:
                outcome.result = _train_and_measure(player, task, outcome)
            except (Lost, PttError) as error:
                outcome.result = _reason(error, home)
            outcome.uses = player.take_activity().uses
            if keeps_agent and not isinstance(outcome.result, str):
                outcome.not_kept = _keep_agent(player, task, home)
            player.take_log()  # which waits for the last of it
        if learner.own_code:
            outcome.outside = data_outside(player.files, home)
            if any(data.may_be_weights for data in outcome.outside):
                outcome.uses += (BINARY_DATA,)
    return outcome


def _keep_agent(player: SubprocessAgent, task: RunTask, home: Path) -> str:
    """Write the file that loads its pickle, and return why it is not kept, if it is not."""
    game = get_game(task.training.game)
    write = functools.partial(write_loader, home, task.learner.source, game, player.exact)
    not_kept: str = player.facts["not_kept"]
    try:
        write(not_kept)
        if task.learner.own_code and not not_kept:
            not_kept = _fault_of_the_kept(player, game, home)
            if not_kept:
                write(not_kept)
    except PttError as error:  # a full disk must not cost the result
        return str(error)
    return not_kept


def _fault_of_the_kept(player: Player, game: Game, home: Path) -> str:
    """A pickle may leave state behind, as in a module that the agent imports when it is called."""
    if not player.exact or player.remembers or game.hides_odds:
        return ""  # its answers need not repeat
    source = Source.of_code(str(home / KEPT_AGENT), "agent")
    positions = _batch_of(sample_games(game))
    with contextlib.closing(unlimited(SubprocessAgent(source, "it", keeps_log=True))) as kept:
        try:
            before = ask_exactly(player, positions).probabilities
            after = ask_exactly(kept, positions).probabilities
        except (Lost, PttError) as error:
            return str(error)
    if np.allclose(before, after, atol=SUM_TOLERANCE):
        return ""
    return "it plays differently once it is loaded, so some of its state lies outside it"


@contextlib.contextmanager
def _home(task: RunTask, parcel: Parcel) -> Iterator[tuple[Path, Copy | None]]:
    """The run's folder, with the learner's files. Somebody else's code gets a temporary one."""
    learner = task.learner
    if learner.source.confined:
        with folder_for_copies() as root:
            copy = Copy.make(learner.files, task.name, root)
            yield copy.home, copy
        return
    with reach(task.logs, parcel) as logs:
        home = logs / task.name
        set_aside(home)
        (home / learner.source.folder).mkdir(parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        write_files(home, learner.files)
        yield home, None


def _reason(error: Lost | PttError, home: Path) -> str:
    reason = error.fault.reason if isinstance(error, Lost) else str(error)
    reason = reason.replace(" when asked to load", " in training").replace(f"{home}{os.sep}", "")
    if _NOT_FOUND.search(reason):
        reason += "; a run has only the code that it imports, and what --include names"
    return reason


def _train_and_measure(player: SubprocessAgent, task: RunTask, outcome: Outcome) -> RunResult:
    training = task.training
    game = get_game(training.game)
    player.load()
    curve = []
    while "recorded_at" in player.facts:
        _try(player, game)
        grids = grids_to_analyse("validation", game, most=usual_count(game) // _CURVE_SHARE)
        regret = _regret(_analyse(player, game, grids))
        curve.append(CurvePoint(samples=player.facts["recorded_at"], regret=regret))
        player.go_on()
    outcome.hardware = player.facts["hardware"]
    _try(player, game)

    found: dict[str, Analysis] = {}
    for name, grids in task.tests.items():
        before = sum(each.grids for each in found.values())
        found[name] = _analyse(player, game, grids, _noting(training, before))
        outcome.by_grid[name] = found[name].by_grid["regret"]
    main, *shifted = found
    if training.is_control:
        outcome.random = _regret(_analyse(Random(), game, task.tests[main]))
    result = RunResult(
        budget=training.budget,
        seed=training.seed,
        **{key: player.facts[key] for key in ("samples", "seconds", "cpu_seconds")},
        regret=_regret(found[main]),
        estimated=any(each.estimated for each in found.values()),
        illegal=found[main].illegal,
        seconds_a_move=_seconds_a_move(player, game),
    )
    if shifted:
        result.shifts = {name: _regret(found[name]) for name in shifted}
    if curve:
        result.curve = curve
    if found[main].regret_by_game:
        result.regret_by_game = list(found[main].regret_by_game)
    return result


def _try(player: Player, game: Game) -> None:
    referee = Referee(player, forgiving=True)
    try_out(referee, game, declare_exact=True)
    if referee.disqualified:
        raise PttError(referee.disqualified.reason)


def _regret(analysis: Analysis) -> float:
    return max(analysis.regret, 0.0)


def _noting(training: Training, before: int) -> Callable[[int], None]:
    """Adds the count of measured grids to the run's notes, which show its progress."""

    def note(done: int) -> None:
        if training.notes:
            with contextlib.suppress(OSError):
                Path(training.notes).write_text(f"{training.budget} {before + done}")

    return note


def _analyse(
    agent: Agent, game: Game, grids: Floats, on_progress: Callable[[int], None] = lambda _: None
) -> Analysis:
    """An agent is taken to be exact until it shows otherwise."""
    analyst = analyst_for(game, grids, exploitability=False, on_progress=on_progress)
    try:
        return analyst.analyse([agent])[0]
    except NotExact:
        agent.exact = False
        return analyst.analyse([agent])[0]


def _seconds_a_move(player: Player, game: Game) -> float:
    """Batches have one size, and the first round is not timed, since an agent may compile."""
    if game.hides_odds:  # a move may take longer as the match goes on
        block = Block(0, 0, GridBatch(game, sample_grids(TIMED_BATCH, game=game)))
        conduct = Conduct()
        next(play_matches(block, Referee(player, forgiving=True), conduct, judged=False))
        return conduct.seconds / conduct.moves
    games = sample_games(game)
    if not player.remembers:
        games = [[_batch_of(games)]]
    rng = np.random.default_rng(0)
    rounds = []
    for _ in range(1 + _TIMED_ROUNDS):
        seconds = 0.0
        for turns in games:
            player.begin_game()
            seconds += sum(player.answer(each, rng, forgiving=True).seconds for each in turns)
        rounds.append(seconds)
    return float(np.median(rounds[1:])) / sum(len(each) for turns in games for each in turns)


def _batch_of(games: Sequence[Sequence[Positions]]) -> Positions:
    positions = [position for turns in games for position in turns]
    rows = np.arange(TIMED_BATCH) % len(positions)
    states = np.concatenate([each.states for each in positions])
    grids = GridBatch(positions[0].game, np.concatenate([each.grids for each in positions]))
    return Positions(states[rows], grids, rows)
