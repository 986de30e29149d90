"""Try an agent, or a class's submissions, as grading would, and say what is wrong."""

import contextlib
import math
import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from evaluate.analysis.matches import OPPONENT, MatchAnalyst, by_game_in_words
from evaluate.arena.duels import Conduct, Duel, play_duel
from evaluate.arena.entrants import player_for
from evaluate.arena.failures import Failure, RecordingReferee
from evaluate.arena.flags import DuelFlags, PlayFlags
from evaluate.arena.referee import Referee
from evaluate.arena.submissions.archives import scratch_folder
from evaluate.arena.submissions.download import AgentFile, player_of, read_class, require_an_agent
from evaluate.arena.submissions.games import NAME_IN_DUELS, admit_opponents, deals_for
from evaluate.arena.submissions.one_submission import Submission, submission_of
from evaluate.arena.submissions.platforms import UNKNOWN, alone
from evaluate.arena.summary import Summary, conduct_over
from evaluate.arena.trial import HAS_MEMORY, UNSTEADY, Trial, try_out
from evaluate.flags import Grid, GridCount
from ptt_env.agent.player import Player
from ptt_env.grids.source import grids_for
from ptt_env.loading.confinement import require_confinement
from ptt_env.loading.process import log_as_text
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option
from ptt_support.terminal import duration, progress

SHOWN_OUTPUT = 1000  # bytes
USUAL_COUNT = 100  # of games, or where the odds are hidden of matches
_NO_FILE = "name an agent's file, as in `ptt check my_agent.py`"


@dataclass(frozen=True, kw_only=True)
class Flags(PlayFlags):
    file: Annotated[
        str | None, Option("file.py[:object], module:object, a folder or a zip", positional=True)
    ] = None
    submissions: Annotated[str | None, Option("a folder or zip of agents to try")] = None
    agent_file: AgentFile = None
    against: Annotated[tuple[str, ...], Option("the opponents; by default random")] = ()
    games: Annotated[
        int | None, Option("games against each; by default 100, or 100 matches", low=2, high=10**6)
    ] = None
    grid: Grid = None
    grids: GridCount = None
    openings: Annotated[int, Option("random plies that start each game", low=0)] = 0
    plays_hidden_odds = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.games and self.games % 2:
            raise PttError(f"games must be even, since each grid is played twice, not {self.games}")

    def for_duels(self) -> DuelFlags:
        shared = ("game", "rule", "seed", "grid", "grids", "openings", "move_time", "load_time")
        return DuelFlags(**{name: getattr(self, name) for name in shared})


class _Played(NamedTuple):
    trial: Trial
    failures: list[Failure]
    conduct: Conduct
    scores: str
    regret: str = ""


class _Duels:
    """The games that `ptt grade` plays with the same flags."""

    def __init__(self, flags: Flags) -> None:
        duel_flags = flags.for_duels()
        self._each = flags.games or USUAL_COUNT
        self._deals = deals_for(duel_flags, duel_flags.grid_source(), self._each)
        self._opponents = admit_opponents(flags.against or ["random"], duel_flags)
        self.games = self._each * len(self._opponents)

    def play(self, referee: Referee, advance: Callable[[int], None]) -> tuple[Conduct, str, str]:
        opponents = {each.label: pickle.loads(each.pickled) for each in self._opponents}
        duels: dict[str, list[Duel]] = {label: [] for label in opponents}
        with contextlib.ExitStack() as stack:
            for opponent in opponents.values():
                stack.enter_context(opponent.player.unpacked())
            for deal in self._deals:
                block = deal.block()
                for label, opponent in opponents.items():
                    duel = play_duel(block, (referee, opponent), names=(NAME_IN_DUELS, label))
                    duels[label].append(duel)
                    advance(duel.outcomes.size)
        conduct = conduct_over([duel.conduct[0] for each in duels.values() for duel in each])
        scores = ", ".join(
            f"{Summary(each).rates['score']:.2f} in {self._each:,} games against {opponent}"
            for opponent, each in duels.items()
        )
        return conduct, scores, ""


class _Matches:
    """Whole matches against the blind opponent, on grids that are not the benchmark's."""

    def __init__(self, flags: Flags) -> None:
        game = flags.get_game()
        if flags.against:
            game.require_choice_of_opponent()
        if flags.openings:
            raise PttError(f"{game} is played without random openings")
        count = math.ceil(flags.games / game.match_length) if flags.games else USUAL_COUNT
        source = grids_for("test", game, flags.grid, flags.grids, flags.seed)
        grids = source.take(0, count if source.pool is None else min(count, len(source.pool)))
        self._analyst = MatchAnalyst(game, grids, games=count * game.match_length, seed=flags.seed)
        self.games = len(grids) * self._analyst.rounds * game.match_length

    def play(self, referee: Referee, advance: Callable[[int], None]) -> tuple[Conduct, str, str]:
        found, conduct = self._analyst.watch(referee)
        advance(self.games)
        scores = f"{found.score:.2f} in {self.games:,} games against {OPPONENT}"
        return conduct, scores, f"{found.text('regret')}, {by_game_in_words(found.regret_by_game)}"


class _Checker:
    def __init__(self, flags: Flags, scratch: Path) -> None:
        self._flags = flags
        self._scratch = scratch
        self._hides_odds = flags.get_game().hides_odds
        self._schedule = _Matches(flags) if self._hides_odds else _Duels(flags)
        self._games = self._schedule.games

    def check_class(self, download: str) -> None:
        submissions = read_class(download, self._scratch, self._flags.agent_file)
        require_an_agent(submissions, download)
        failed = 0
        for submission in submissions:
            try:
                self.check_submission(submission)
            except PttError as error:
                print(error, flush=True)
                if submission.agent:
                    failed += 1
        if failed:
            count = sum(bool(each.agent) for each in submissions)
            raise PttError(f"{failed} of {count} submissions are not ready")

    def check_submission(self, submission: Submission) -> None:
        if submission.note:
            print(f"{submission.name}: {submission.note}.")
        try:
            player = player_of(submission, self._scratch, self._flags)
        except PttError as error:
            raise PttError(f"{submission.name}: {error}") from None
        self.check(player, submission.name)

    def check(self, player: Player, name: str) -> None:
        """Print what was found. A fault ends in a `PttError`."""
        if player.is_shipped:
            raise PttError(_NO_FILE)
        trial, failures, conduct, scores, regret = self._play(player, name)
        printed = log_as_text(trial.log, SHOWN_OUTPUT).splitlines()
        if printed:
            note("\n".join([f"{player} printed:", *(f"  {line}" for line in printed[:10])]))
        if failures:
            for failure in failures:
                _print_failure(name, failure)
            forfeits = self._forfeits(conduct) if trial.loaded else ""
            raise PttError(f"{name}{forfeits}: {failures[0].reason}")
        if trial.is_unsteady:
            print(f"{name} runs on {self._flags.game}, but it {UNSTEADY}.")
        else:
            print(f"{name} is ready for {self._flags.game}.")
        if player.remembers:
            episode = "match" if self._hides_odds else "game"
            print(f"  It {HAS_MEMORY.replace('game', episode)}, which is slower.")
            if player.has_game_hook:
                print(f"  Its begin_game() or reset() is called before each {episode}.")
            else:
                print(f"  A begin_game() method would be called before each {episode}.")
        print(f"  It scored {scores}, at {duration(conduct.seconds / conduct.moves)} a move.")
        if regret:
            print(f"  Its regret is {regret}")
        print(f"  Its files: {', '.join(printable(path.name) for path in player.files)}")

    def _play(self, player: Player, name: str) -> _Played:
        finished = 0
        questions = 0

        def show_progress() -> None:
            nonlocal questions
            questions += 1
            report(finished, f"games; it has been asked {questions:,} times")

        def advance(games: int) -> None:
            nonlocal finished
            finished += games

        with contextlib.ExitStack() as stack:
            stack.callback(player.close)
            report = stack.enter_context(progress(printable(name), self._games))
            referee = RecordingReferee(player, self._flags.move_time, show_progress)
            referee.restarts = True  # so that the trial sees whether it loads alike twice
            trial = try_out(referee, self._flags.get_game())
            referee.end_trial()
            found = self._schedule.play(referee, advance)
            report(finished, "games")
            player.take_activity()  # which notes the files that it has read
        return _Played(trial, referee.failures, *found)

    def _forfeits(self, conduct: Conduct) -> str:
        text = f" forfeits {conduct.forfeits:,} of {self._games:,} games of {self._flags.game}"
        unplayed = sum(conduct.unplayed.values())
        return f"{text}, {unplayed:,} of them unplayed" if unplayed else text


def _print_failure(name: str, failure: Failure) -> None:
    if not (failure.code or failure.board):
        return  # the command's last line says all that there is
    print(f"{name}: {failure.reason}")
    if failure.code:
        print(f"    {failure.code}")
    if failure.board:
        print(f"It was X, and was asked about this board:\n{failure.board}")
    print(flush=True)


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "check", __doc__))
    if not (flags.file or flags.submissions):
        raise PttError(_NO_FILE)
    path = os.path.expanduser(flags.file or "")  # noqa: PTH111 (Path raises on odd names)
    is_submission = os.path.exists(path) and not path.endswith(".py")  # noqa: PTH110
    if flags.submissions or is_submission:
        require_confinement(flags.unconfined)
    with scratch_folder() as scratch:
        checker = _Checker(flags, scratch)
        if flags.submissions:
            checker.check_class(flags.submissions)
        if flags.file and is_submission:
            uploads = alone(Path(path).resolve())
            submission = submission_of(uploads, UNKNOWN, scratch, flags.agent_file)
            submission.name = printable(flags.file)
            checker.check_submission(submission)
        elif flags.file:
            checker.check(player_for(flags.file, flags), flags.file)


if __name__ == "__main__":
    main()
