"""What a worker does: load a submission once, in a copy of its files, and play all its games."""

import contextlib
import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluate.analysis.analyst import Analyst, Totals
from evaluate.analysis.figures import mean_gap
from evaluate.arena.classes.handed_in import player_in_a_copy
from evaluate.arena.duels import Block, Duel, play_duel
from evaluate.arena.entrants import Entrant
from evaluate.arena.failures import RecordingReferee
from evaluate.arena.referee import Referee
from evaluate.arena.summary import Summary, as_score, conduct_over
from evaluate.arena.trial import try_out
from evaluate.arena.workers import Deal, referee_of
from evaluate.grading.config import Config
from evaluate.grading.grades import OK, Against, Grade
from ptt_env.agent.answers import ERROR, ILLEGAL, KINDS, TIMEOUT, Answers
from ptt_env.loading.process import log_as_text
from ptt_env.positions.base import Positions
from ptt_support.arrays import Ints
from ptt_support.commands import printable

SHOWN_OUTPUT = 4000  # bytes
CAUSES = {ILLEGAL: "illegal moves", ERROR: "errors", TIMEOUT: "too slow"}
_NAME = "the agent"  # its draws depend on its name, and must not on the student's

Regrets = dict[str, tuple[float | None, float | None]]  # by agent, each with its margin


class Parcel(NamedTuple):
    """A submission, in the form that travels to a worker."""

    name: str
    fingerprint: str
    home: str
    agent: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class GradeTask:
    parcels: list[Parcel]
    references: list[Entrant]  # whose regret a page shows beside the student's
    config: Config
    deals: list[Deal]
    opponents: list[Entrant]
    scratch: Path | None  # for the copies, since a worker that is killed cannot remove its own


def measure(task: GradeTask) -> tuple[list[Grade], Regrets]:
    """All go through the blocks together, so that each block is solved once."""
    perfect = [each for each in task.opponents if each.is_optimal]
    with contextlib.ExitStack() as stack:
        sittings = [_Sitting(parcel, task, stack) for parcel in task.parcels]
        references = {
            each.label: _Games(referee_of(each), perfect[-1:], task.config)
            for each in task.references
        }
        playing = [each.games for each in sittings if each.trial.loaded] + [*references.values()]
        solved = None
        for block in (deal.block() for deal in task.deals if playing):
            if solved and np.array_equal(solved.grids, block.grid_batch.grids):
                block = dataclasses.replace(block, grid_batch=solved)
            solved = block.grid_batch
            for games in playing:
                games.play(block)
        summed = {name: games.figures() for name, games in references.items()}
        regrets = {name: (each.regret, each.regret_margin) for name, each in summed.items()}
        return [sitting.grade() for sitting in sittings], regrets


class _Games:
    """One agent's games against each opponent, and its exact analysis."""

    def __init__(self, referee: Referee, opponents: list[Entrant], config: Config) -> None:
        self.referee, self.opponents, self.game = referee, opponents, config.get_game()
        self.duels: list[list[Duel]] = [[] for _ in opponents]
        self.lost_by_marks = np.zeros(self.game.cells)
        is_exact = config.is_exact and referee.player.exact and not referee.disqualified
        self.totals = Totals(referee.player) if is_exact else None

    def play(self, block: Block) -> None:
        solvable = self.game.solvable
        for opponent, played in zip(self.opponents, self.duels, strict=True):
            sides = self.referee, referee_of(opponent)
            watcher = self._note_losses if opponent.is_optimal else None
            played.append(
                play_duel(block, sides, 0 if solvable else None, solvable, watcher=watcher)
            )
            if played[-1].conduct[0].faults[TIMEOUT]:
                self.totals = None  # which has no clock, and so would leave out those forfeits
        if self.totals:
            analyst = Analyst(self.game, block.grid_batch, exploitability=False, games=0)
            analyst.fill_in([self.totals])

    def _note_losses(self, _: int, side: int, __: Ints, asked: Positions, answers: Answers) -> None:
        if side == 0:
            values = np.nan_to_num(asked.move_values())
            losses = values.max(axis=1) - (values * answers.probabilities).sum(axis=1)
            np.add.at(self.lost_by_marks, np.count_nonzero(asked.board, axis=1), losses)

    def figures(self) -> Grade:
        """The part of a grade that its games decide."""
        conducts = [duel.conduct[0] for played in self.duels for duel in played]
        conduct = conduct_over(conducts)
        status = CAUSES[max(KINDS, key=conduct.faults.__getitem__)] if conduct.forfeits else OK
        grade = Grade(name="", fingerprint="", status=status, reasons=conduct.reasons[:5], files=[])
        grade.forfeits, grade.faults, grade.against = conduct.forfeits, conduct.faults, []
        grade.blunders = conduct.blunders
        for opponent, summary in zip(self.opponents, map(Summary, self.duels), strict=True):
            score = summary.score(luck_free=True)
            figures = summary.counts
            figures |= {"score": as_score(score.mean), "score_margin": score.margin()}
            grade.against.append(Against(opponent=opponent.label, **figures))
            if opponent.is_optimal:
                grade.regret, grade.regret_margin = summary.regret()
                grade.regret_by_marks = (self.lost_by_marks / summary.rates["games"]).tolist()
        if self.totals and not self.totals.failure:  # or else its games still give an estimate
            grade.regret, grade.regret_margin = mean_gap(self.totals.by_grid[:, -2])
            grade.regret_is_exact = True
        return grade


class _Sitting:
    """One submission, loaded once in a process of its own until `stack` closes."""

    def __init__(self, parcel: Parcel, task: GradeTask, stack: contextlib.ExitStack) -> None:
        self.parcel, config = parcel, task.config
        copy = tempfile.TemporaryDirectory(dir=task.scratch, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(copy), parcel.home)
        agent = player_in_a_copy(parcel.files, parcel.agent, folder, _NAME, config)
        stack.callback(agent.close)
        self.referee = RecordingReferee(agent, config.move_time)
        self.trial = try_out(self.referee, config.get_game(), config.declare_exact)
        self.referee.end_trial()
        self.games = _Games(self.referee, task.opponents, config)

    def grade(self) -> Grade:
        parcel, referee, player = self.parcel, self.referee, self.referee.player
        if self.trial.loaded:
            grade = self.games.figures()
            grade.has_memory, grade.uses = player.remembers, list(player.inspect().uses)
        else:
            reasons = [mishap.reason for mishap in referee.failures]
            grade = Grade(
                name="", fingerprint="", status="does not load", reasons=reasons, files=[]
            )
        grade.name, grade.fingerprint = parcel.name, parcel.fingerprint
        grade.files, grade.mishaps = list(map(printable, parcel.files)), [*referee.failures]
        grade.output = log_as_text(self.trial.log + player.take_log(), SHOWN_OUTPUT)
        return grade
