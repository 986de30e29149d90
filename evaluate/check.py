"""Try an agent, or a class's submissions, as grading would, and say what is wrong."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from evaluate.arena.classes.archives import scratch_folder
from evaluate.arena.classes.handed_in import Submission, submission_of
from evaluate.arena.classes.platforms import Student, alone
from evaluate.arena.classes.submissions import AgentFile, player_of, read_class, require_an_agent
from evaluate.arena.duels import Block, Duel, play_duel
from evaluate.arena.entrants import player_for
from evaluate.arena.failures import RecordingReferee
from evaluate.arena.flags import PlayFlags
from evaluate.arena.referee import Referee
from evaluate.arena.summary import Summary, conduct_over
from evaluate.arena.trial import HAS_MEMORY, UNSTEADY, Trial, try_out
from ptt_env.agent.baselines import Random
from ptt_env.agent.player import Player
from ptt_env.grids.source import sample_grids
from ptt_env.loading.process import log_as_text
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option
from ptt_support.terminal import duration, progress

STEPS = 50  # in which the games are played, so that a slow agent's progress shows
SHOWN_OUTPUT = 1000  # bytes
_NO_FILE = "name an agent's file, as in `ptt check my_agent.py`"


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[
        str | None, Option("file.py[:object], module:object, a folder or a zip", positional=True)
    ] = None
    submissions: Annotated[str | None, Option("a folder or zip of agents to try")] = None
    agent_file: AgentFile = None
    games: Annotated[int, Option("games against random, two on each grid", low=2, high=10**6)] = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.games % 2:
            raise PttError(f"games must be even, since each grid is played twice, not {self.games}")


def _play(agent: Player, name: str, flags: Flags) -> tuple[RecordingReferee, Trial, Summary]:
    game, count, stage = flags.get_game(), flags.games // 2, "games; its trial comes first"
    grids, step = sample_grids(count, game=game, seed=flags.seed), -(-count // STEPS)
    duels: list[Duel] = []
    with contextlib.closing(agent), progress(printable(name), flags.games) as report:
        referee = RecordingReferee(
            agent, flags.move_time, lambda: report(2 * step * len(duels), stage)
        )
        referee.restarts = True
        trial, stage = try_out(referee, game), "games"
        referee.end_trial()
        for first in range(0, count, step):
            block = Block(flags.seed, first, GridBatch(game, grids[first : first + step]))
            duels.append(play_duel(block, (referee, Referee(Random()))))
        report(flags.games, stage)
        agent.inspect()
    return referee, trial, Summary(duels)


def _check(agent: Player, name: str, flags: Flags) -> None:
    if agent.is_shipped:
        raise PttError(_NO_FILE)
    referee, trial, summary = _play(agent, name, flags)
    if printed := log_as_text(trial.log, SHOWN_OUTPUT).splitlines():
        note("\n".join([f"{agent} printed:", *(f"  {line}" for line in printed[:10])]))
    conduct, games = conduct_over(summary.conducts(0)), flags.games
    if mishaps := referee.failures:
        for mishap in (each for each in mishaps if each.code or each.board):
            code = f"    {mishap.code}\n" * bool(mishap.code)
            board = f"It was X, and was asked about this board:\n{mishap.board}\n" * bool(
                mishap.board
            )
            print(f"{name}: {mishap.reason}\n{code}{board}", flush=True)
        lost = f" forfeits {conduct.forfeits:,} of {games:,} games of {flags.game}"
        raise PttError(f"{name}{lost * trial.loaded}: {mishaps[0].reason}")
    if trial.is_unsteady:
        print(f"{name} runs on {flags.game}, but it {UNSTEADY}.")
    else:
        print(f"{name} is ready for {flags.game}.")
    if agent.remembers:
        reset = (
            "Its reset() is called" if agent.has_game_hook else "A reset() method would be called"
        )
        print(f"  It {HAS_MEMORY}, which is slower.\n  {reset} before each game.")
    print(f"  It scored {summary.rates['score']:.2f} in {games:,} games against random,", end=" ")
    print(f"at {duration(conduct.seconds / conduct.moves)} a move.")
    print(f"  Its files: {', '.join(printable(path.name) for path in agent.files)}")


def _check_submission(submission: Submission, scratch: Path, flags: Flags) -> None:
    if submission.note:
        print(f"{submission.name}: {submission.note}.")
    try:
        agent = player_of(submission, scratch, flags)
    except PttError as error:
        raise PttError(f"{submission.name}: {error}") from None
    _check(agent, submission.name, flags)


def _check_all(given: str, scratch: Path, flags: Flags) -> None:
    found, failed = read_class(given, scratch, flags.agent_file), 0
    require_an_agent(found, given)
    for each in found:
        try:
            _check_submission(each, scratch, flags)
        except PttError as error:
            print(error, flush=True)
            failed += bool(each.agent)
    if failed:
        count = sum(bool(each.agent) for each in found)
        raise PttError(f"{failed} of {count} submissions are not ready")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "check", __doc__))
    if not (flags.file or flags.submissions):
        raise PttError(_NO_FILE)
    path = os.path.expanduser(flags.file or "")  # noqa: PTH111 (Path raises on odd names)
    with scratch_folder() as scratch:
        if flags.submissions:
            _check_all(flags.submissions, scratch, flags)
        if flags.file and os.path.exists(path) and not path.endswith(".py"):  # noqa: PTH110
            submission = submission_of(
                alone(Path(path).resolve()), Student(), scratch, flags.agent_file
            )
            submission.name = printable(flags.file)
            _check_submission(submission, scratch, flags)
        elif flags.file:
            _check(player_for(flags.file, flags), flags.file, flags)


if __name__ == "__main__":
    main()
