"""What a worker does: load one submission once, in a copy of its files, and play all its games."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluate.duels import LOSS, ONE_GAME, TIE, WIN, Duel, play_duel
from evaluate.grading.config import Config
from evaluate.grading.grades import OK, Grade, Meeting
from evaluate.referee import Referee
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.standings import worst_blunders
from evaluate.tournament.store import log_as_text
from evaluate.tournament.tally import as_score
from evaluate.tournament.tasks import Deal, agent_of, unpack
from evaluate.tournament.trial import try_out
from ptt_env.guests.host import Guest
from ptt_env.guests.messages import ERROR, ILLEGAL, KINDS, TIMEOUT, Source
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


def measure(task: GradeTask) -> Grade:
    config, source = task.config, Source.of_code(str(task.agent_file), "agent")
    referee = Referee(guest := Guest(source, _NAME, config.load_time), config.move_time)
    referee.reloads = False
    files = list(map(printable, task.files))
    grade = Grade(name=task.name, fingerprint=task.fingerprint, status=OK, reasons=[], files=files)
    with unpack(guest, task.files), contextlib.closing(referee):
        trial = try_out(referee, task.deals[0].game)
        if trial.duel is None:
            assert referee.out
            grade.status, grade.reasons = "does not load", [referee.out.reason]
        else:
            _play(referee, task, grade)
            grade.has_memory, grade.uses = referee.has_memory, guest.inspect().uses
        output = log_as_text(trial.log + guest.take_log(), SHOWN_OUTPUT)
    copy = guest.source.folder + os.sep  # which means nothing to the student
    grade.reasons = [reason.replace(copy, "") for reason in grade.reasons]
    grade.output = output.replace(copy, "")
    return grade


def _play(referee: Referee, task: GradeTask, grade: Grade) -> None:
    game = task.deals[0].game
    judged = 0 if game.solvable else None
    duels: list[list[Duel]] = [[] for _ in task.opponents]
    for block in (deal.block() for deal in task.deals):
        for opponent, played in zip(task.opponents, duels, strict=True):
            agents = referee, agent_of(opponent, game)
            played.append(play_duel(block, agents, judged, luck_free=game.solvable))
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
