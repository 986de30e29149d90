"""What a worker does: load a submission once, in a copy of its files, and play all its games."""

import contextlib
import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluate.analysis.figures import mean_gap
from evaluate.analysis.reach import TooManyBoards, meet_where_reachable
from evaluate.duels import LOSS, ONE_GAME, TIE, WIN, Block, Duel, play_duel
from evaluate.grading.config import Config
from evaluate.grading.grades import OK, Grade, Meeting
from evaluate.referee import Referee
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.standings import worst_blunders
from evaluate.tournament.store import log_as_text
from evaluate.tournament.tally import as_score
from evaluate.tournament.tasks import Deal, agent_of, unpack
from evaluate.tournament.trial import try_out
from ptt_env.baselines import Optimal
from ptt_env.errors import AgentError
from ptt_env.guests.host import Guest
from ptt_env.guests.messages import ERROR, ILLEGAL, KINDS, TIMEOUT, Source
from ptt_support.arrays import Floats
from ptt_support.commands import printable
from ptt_support.intervals import RunningMean

SHOWN_OUTPUT = 4000  # bytes
CAUSES = {ILLEGAL: "illegal moves", ERROR: "errors", TIMEOUT: "too slow"}
_NAME = "the agent"  # its draws depend on its name, and must not on the student's


@dataclass(frozen=True)
class GradeTask:
    name: str
    fingerprint: str
    agent_file: Path
    files: dict[str, bytes]
    config: Config
    deals: list[Deal]
    opponents: list[Entrant]


def measure(tasks: list[GradeTask]) -> list[Grade]:
    """These go through the blocks together, so that each block is solved once for all."""
    with contextlib.ExitStack() as stack:
        sittings = [_Sitting(task, stack) for task in tasks]
        loaded = [sitting for sitting in sittings if sitting.trial.duel]
        solved = None
        for block in (deal.block() for deal in tasks[0].deals if loaded):
            if solved and np.array_equal(solved.grids, block.grid_batch.grids):
                block = dataclasses.replace(block, grid_batch=solved)
            solved = block.grid_batch
            for sitting in loaded:
                sitting.play(block)
        return [sitting.grade() for sitting in sittings]


class _Sitting:
    """One submission, loaded once in a process of its own until `stack` closes."""

    def __init__(self, task: GradeTask, stack: contextlib.ExitStack) -> None:
        config, source = task.config, Source.of_code(str(task.agent_file), "agent")
        self.task, self.game = task, task.deals[0].game
        self.referee = referee = Referee(Guest(source, _NAME, config.load_time), config.move_time)
        referee.reloads = False
        stack.enter_context(unpack(referee.guest, task.files))
        stack.callback(referee.close)
        self.trial = try_out(referee, self.game)
        self.duels: list[list[Duel]] = [[] for _ in task.opponents]
        may_be_exact = referee.guest.exact or config.declare_exact
        is_exact = config.exact and may_be_exact and not (referee.has_memory or referee.out)
        self.exact_regrets: list[Floats] | None = [] if is_exact else None  # by block

    def play(self, block: Block) -> None:
        solvable = self.game.solvable
        for opponent, played in zip(self.task.opponents, self.duels, strict=True):
            agents = self.referee, agent_of(opponent, self.game)
            played.append(play_duel(block, agents, 0 if solvable else None, luck_free=solvable))
        if self.exact_regrets is not None:
            try:
                meeting = meet_where_reachable(self.referee, Optimal(), block.grid_batch)
                self.exact_regrets.append(meeting.gaps[..., 0].mean(axis=(1, 2)))
            except (AgentError, TooManyBoards):  # its games still give an estimate
                self.exact_regrets = None

    def grade(self) -> Grade:
        task, referee, guest = self.task, self.referee, self.referee.guest
        files = list(map(printable, task.files))
        grade = Grade(
            name=task.name, fingerprint=task.fingerprint, status=OK, reasons=[], files=files
        )
        if self.trial.duel is None:
            assert referee.out
            grade.status, grade.reasons = "does not load", [referee.out.reason]
        else:
            _sum_up(self.duels, task, grade)
            grade.has_memory, grade.uses = referee.has_memory, guest.inspect().uses
        if self.exact_regrets:
            grade.regret, grade.regret_margin = mean_gap(np.concatenate(self.exact_regrets))
            grade.regret_is_exact = True
        output = log_as_text(self.trial.log + guest.take_log(), SHOWN_OUTPUT)
        copy = guest.source.folder + os.sep  # which means nothing to the student
        grade.reasons = [reason.replace(copy, "") for reason in grade.reasons]
        grade.output = output.replace(copy, "")
        return grade


def _sum_up(duels: list[list[Duel]], task: GradeTask, grade: Grade) -> None:
    grade.against = []
    for opponent, played in zip(task.opponents, duels, strict=True):
        grade.against.append(_meeting(opponent.label, played))
        if opponent.is_optimal:
            regret = RunningMean.of((d.regret for d in played if d.regret is not None), ONE_GAME)
            grade.regret, grade.regret_margin = min(regret.mean, 0.5), regret.margin()
    conducts = [duel.conduct[0] for played in duels for duel in played]
    faults = {kind: sum(conduct.faults[kind] for conduct in conducts) for kind in KINDS}
    grade.forfeits = sum(faults.values())
    grade.status = CAUSES[max(KINDS, key=faults.__getitem__)] if grade.forfeits else OK
    grade.reasons = list(dict.fromkeys(r for conduct in conducts for r in conduct.reasons))[:5]
    grade.blunders = worst_blunders(conduct.blunder for conduct in conducts)


def _meeting(opponent: str, duels: list[Duel]) -> Meeting:
    counts = sum(np.bincount(duel.outcomes.ravel(), minlength=3) for duel in duels)
    wins, losses, ties = np.take(counts, [WIN, LOSS, TIE]).tolist()
    scores = (d.outcomes.mean(axis=1) / 2 if d.luck_free is None else d.luck_free for d in duels)
    score = RunningMean.of(scores, ONE_GAME)
    figures = {"score": as_score(score.mean), "score_margin": score.margin()}
    return Meeting(opponent=opponent, wins=wins, losses=losses, ties=ties, **figures)
