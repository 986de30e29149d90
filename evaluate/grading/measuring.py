"""What a worker does: load a submission once, in a copy of its files, and play all its games."""

import contextlib
import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluate.analysis.analyst import Analyst, Sheet
from evaluate.analysis.figures import mean_gap
from evaluate.arena.blunder import worst_blunders
from evaluate.arena.duels import Block, Duel, play_duel
from evaluate.arena.entrants import Entrant, as_player, referee_for
from evaluate.arena.summary import Summary, as_score, conduct_over
from evaluate.arena.trial import try_out
from evaluate.arena.workers import Deal, referee_of, unpack
from evaluate.grading.config import Config
from evaluate.grading.grades import OK, Against, Grade
from ptt_env.answers import ERROR, ILLEGAL, KINDS, TIMEOUT
from ptt_env.guests.process import log_as_text
from ptt_env.registry import Spec
from ptt_support.commands import printable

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
        loaded = [sitting for sitting in sittings if sitting.trial.loaded]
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
        config, self.task, self.game = task.config, task, task.deals[0].game
        spec = Spec(_NAME, code=str(task.agent_file), member="agent")
        self.referee = referee = referee_for(as_player(spec, config).agent, config)
        referee.reloads = False
        stack.enter_context(unpack(referee.agent.guest, task.files))
        stack.callback(referee.agent.close)
        self.trial = try_out(referee, self.game, config.declare_exact)
        self.duels: list[list[Duel]] = [[] for _ in task.opponents]
        is_exact = config.exact and referee.agent.exact and not referee.out
        self.sheet = Sheet(referee.agent) if is_exact else None

    def play(self, block: Block) -> None:
        solvable = self.game.solvable
        for opponent, played in zip(self.task.opponents, self.duels, strict=True):
            sides = self.referee, referee_of(opponent, self.game)
            played.append(play_duel(block, sides, 0 if solvable else None, luck_free=solvable))
        if self.sheet:
            analyst = Analyst(self.game, block.grid_batch, exploitability=False, games=0)
            analyst.fill_in([self.sheet])

    def grade(self) -> Grade:
        task, referee, guest = self.task, self.referee, self.referee.agent.guest
        files = list(map(printable, task.files))
        grade = Grade(
            name=task.name, fingerprint=task.fingerprint, status=OK, reasons=[], files=files
        )
        if not self.trial.loaded:
            assert referee.out
            grade.status, grade.reasons = "does not load", [referee.out.reason]
        else:
            _sum_up(self.duels, task, grade)
            grade.has_memory, grade.uses = referee.agent.remembers, guest.inspect().uses
        if self.sheet and not self.sheet.failure:  # or else its games still give an estimate
            grade.regret, grade.regret_margin = mean_gap(self.sheet.by_grid[:, -2])
            grade.regret_is_exact = True
        output = log_as_text(self.trial.log + guest.take_log(), SHOWN_OUTPUT)
        copy = guest.source.folder + os.sep  # which means nothing to the student
        grade.reasons = [reason.replace(copy, "") for reason in grade.reasons]
        grade.output = output.replace(copy, "")
        return grade


def _sum_up(duels: list[list[Duel]], task: GradeTask, grade: Grade) -> None:
    grade.against = []
    for opponent, summary in zip(task.opponents, map(Summary, duels), strict=True):
        score = summary.score(luck_free=True)
        row = Against(opponent=opponent.label, **summary.counts)
        row.score, row.score_margin = as_score(score.mean), score.margin()
        grade.against.append(row)
        if opponent.is_optimal:
            grade.regret, grade.regret_margin = summary.regret()
    conducts = [duel.conduct[0] for played in duels for duel in played]
    conduct = conduct_over(conducts)
    grade.forfeits, grade.reasons = conduct.forfeits, conduct.reasons[:5]
    grade.status = CAUSES[max(KINDS, key=conduct.faults.__getitem__)] if grade.forfeits else OK
    grade.blunders = worst_blunders(each.blunder for each in conducts)
