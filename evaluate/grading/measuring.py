"""What a worker does: load a submission once, in a copy of its files, and play all its games."""

import contextlib
import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluate.analysis.analyst import Analyst, Totals
from evaluate.analysis.figures import FIGURES, mean_gap
from evaluate.arena.blunder import worst_blunders
from evaluate.arena.duels import Block, Duel, play_duel
from evaluate.arena.entrants import Entrant
from evaluate.arena.failures import RecordingReferee
from evaluate.arena.referee import Referee
from evaluate.arena.submissions.archives import Ungradable
from evaluate.arena.submissions.games import NAME_IN_DUELS
from evaluate.arena.submissions.one_submission import PackedSubmission
from evaluate.arena.summary import MOST_REGRET, Summary, as_score, conduct_over
from evaluate.arena.trial import try_out
from evaluate.arena.workers import Deal, referee_of
from evaluate.grading.config import Config
from evaluate.grading.grades import DOES_NOT_LOAD, OK, Against, Grade
from ptt_env.agent.answers import ERROR, ILLEGAL, KINDS, TIMEOUT, Answers
from ptt_env.loading.copies import folder_for_copies
from ptt_env.loading.process import log_as_text
from ptt_env.positions.base import Positions
from ptt_env.uses import SOLVER, ZOO
from ptt_support.arrays import Floats, Ints
from ptt_support.commands import printable

SHOWN_OUTPUT = 4000  # bytes
STATUS_BY_FAULT = {ILLEGAL: "illegal moves", ERROR: "errors", TIMEOUT: "too slow"}
_AGENTS_SIDE = 0  # in each duel

Regrets = dict[str, tuple[float, float]]  # by agent, each with its margin


@dataclass(frozen=True)
class GradeTask:
    submissions: dict[str, PackedSubmission]  # by the names of their rows
    references: list[Entrant]  # whose regret a page shows beside the student's
    config: Config
    deals: list[Deal]  # the blocks of grids that everybody plays
    different_grids: int  # among those, since a small pool goes round
    opponents: list[Entrant]
    scratch: Path | None  # for the copies, since a worker that is killed cannot remove its own


def ungraded(problem: Ungradable) -> Grade:
    """The grade of a submission that cannot be run."""
    return Grade(status=problem.status, reasons=[printable(str(problem))])


def measure(task: GradeTask) -> tuple[dict[str, Grade], Regrets]:
    """The submissions' grades, and the references' regrets."""
    optimal = [each for each in task.opponents if each.is_optimal][-1:]
    references = {each.label: _Games(referee_of(each), optimal, task) for each in task.references}
    grades = {}
    loaded = {}
    with contextlib.ExitStack() as stack:
        for name, submission in task.submissions.items():
            try:
                loaded[name] = _LoadedSubmission(submission, task, stack)
            except Ungradable as problem:
                grades[name] = ungraded(problem)
        playing = [each.games for each in loaded.values() if each.trial.loaded]
        _play_blocks([*playing, *references.values()], task.deals)
        grades |= {name: each.grade() for name, each in loaded.items()}
    return grades, {label: games.regret() for label, games in references.items()}


def _play_blocks(players: list["_Games"], deals: list[Deal]) -> None:
    """All go through the blocks together, so that each block is solved once."""
    if not players:
        return
    solved = None
    for deal in deals:
        block = deal.block()
        if solved and np.array_equal(solved.grids, block.grid_batch.grids):
            block = dataclasses.replace(block, grid_batch=solved)
        solved = block.grid_batch
        for games in players:
            games.play(block)


class _LoadedSubmission:
    """One submission after its trial, in a confined process that lasts until `stack` closes."""

    def __init__(
        self, packed: PackedSubmission, task: GradeTask, stack: contextlib.ExitStack
    ) -> None:
        config = task.config
        scratch = stack.enter_context(folder_for_copies(task.scratch))
        player = packed.player(NAME_IN_DUELS, config, scratch)
        stack.callback(player.close)
        self.packed = packed
        self.referee = RecordingReferee(player, config.move_time)
        self.trial = try_out(self.referee, config.get_game(), config.declare_exact)
        self.referee.end_trial()
        self.games = _Games(self.referee, task.opponents, task)

    def grade(self) -> Grade:
        player = self.referee.player
        failures = self.referee.failures
        if self.trial.loaded:
            grade = self.games.grade()
            grade.has_memory = player.remembers
            grade.uses = [use for use in player.take_activity().uses if use in (SOLVER, ZOO)]
        else:
            grade = Grade(status=DOES_NOT_LOAD, reasons=[failure.reason for failure in failures])
        grade.files = [printable(name) for name in self.packed.files]
        grade.failures = list(failures)
        grade.output = log_as_text(self.trial.log + player.take_log(), SHOWN_OUTPUT)
        return grade


class _Games:
    """One agent's games against each opponent, and with `--exact` its analysis on their grids."""

    def __init__(self, referee: Referee, opponents: list[Entrant], task: GradeTask) -> None:
        self._referee = referee
        self._opponents = opponents
        self._game = task.config.get_game()
        self._duels: dict[str, list[Duel]] = {opponent.label: [] for opponent in opponents}
        self._lost_by_marks = np.zeros(self._game.cells)
        self._exact: Totals | None = None  # None where the games' estimate has to do
        if task.config.is_exact and referee.player.exact and not referee.disqualified:
            self._exact = Totals(referee.player)
        self._different_grids = task.different_grids

    def play(self, block: Block) -> None:
        is_solved = self._game.solvable
        for opponent in self._opponents:
            duel = play_duel(
                block,
                sides=(self._referee, referee_of(opponent)),
                judged=_AGENTS_SIDE if is_solved else None,
                luck_free=is_solved,
                watcher=self._note_losses if opponent.is_optimal else None,
            )
            self._duels[opponent.label].append(duel)
            if duel.conduct[_AGENTS_SIDE].faults[TIMEOUT]:
                self._exact = None  # the analysis has no clock, and would leave out those forfeits
        if self._exact and block.first < self._different_grids:  # later blocks repeat a pool
            analyst = Analyst(self._game, block.grid_batch, exploitability=False, games=0)
            analyst.fill_in([self._exact])

    def _note_losses(self, _: int, side: int, __: Ints, asked: Positions, answers: Answers) -> None:
        """Add what the agent's answers give away, by the number of marks on the board."""
        if side == _AGENTS_SIDE:
            values = np.nan_to_num(asked.move_values())
            losses = values.max(axis=1) - (values * answers.probabilities).sum(axis=1)
            np.add.at(self._lost_by_marks, np.count_nonzero(asked.board, axis=1), losses)

    def _exact_regrets(self) -> Floats | None:
        """The regret on each different grid, if the analysis went through."""
        if not self._exact or self._exact.failure:
            return None
        return self._exact.by_grid[: self._different_grids, FIGURES.index("regret")]

    def _against_optimal(self) -> Summary:
        labels = [opponent.label for opponent in self._opponents if opponent.is_optimal]
        return Summary(self._duels[labels[-1]])

    def regret(self) -> tuple[float, float]:
        """On a solved game, its regret and the margin of that."""
        exact_regrets = self._exact_regrets()
        if exact_regrets is None:
            return self._against_optimal().regret()
        mean, margin = mean_gap(exact_regrets)
        return min(mean, MOST_REGRET), min(margin or 0.0, MOST_REGRET)

    def grade(self) -> Grade:
        """The part of a grade that its games decide."""
        duels = [duel for played in self._duels.values() for duel in played]
        conduct = conduct_over([duel.conduct[_AGENTS_SIDE] for duel in duels])
        commonest_fault = max(KINDS, key=lambda kind: conduct.faults[kind])
        status = STATUS_BY_FAULT[commonest_fault] if conduct.forfeits else OK
        grade = Grade(status=status, reasons=conduct.reasons[:5])
        grade.forfeits = conduct.forfeits
        grade.faults = conduct.faults
        grade.unplayed = conduct.unplayed
        grade.blunders = worst_blunders(self._game, conduct.blunders)
        grade.against = [_against(label, Summary(played)) for label, played in self._duels.items()]
        if not self._game.solvable:
            return grade
        grade.regret, grade.regret_margin = self.regret()
        games = self._against_optimal().rates["games"]
        grade.regret_by_marks = (self._lost_by_marks / games).tolist()
        if self._exact_regrets() is not None:
            grade.regret_is_exact = True
            grade.exact_grids = self._different_grids
        return grade


def _against(opponent: str, summary: Summary) -> Against:
    score = summary.score(luck_free=True)
    return Against(
        opponent=opponent, **summary.counts, score=as_score(score.mean), score_margin=score.margin()
    )
