"""The program that a user's agent runs in. It answers a `SubprocessAgent`'s pickled requests."""

import functools
import io
import os
import pickle
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np

from ptt_env.agent import memory
from ptt_env.agent.answers import ERROR, Answers, Fault
from ptt_env.agent.in_process import InProcessAgent, as_agent, as_player
from ptt_env.agent.tracebacks import failed_line, fault_of
from ptt_env.games import Needs
from ptt_env.loading.messages import GO_ON, Question, Source
from ptt_env.loading.replies import (
    EXCUSED,
    HEARTBEAT,
    LOG_MARK,
    PROGRESS,
    Findings,
    Loaded,
    Moves,
    encode,
    encode_sign,
)
from ptt_env.loading.user_code import UsersMain, load_member
from ptt_env.loading.watching import Watcher, is_preparing_our_code
from ptt_env.positions.base import Positions
from ptt_env.rules.dice import seed_globals
from ptt_support.arrays import Floats, reuse_freed_memory
from ptt_support.errors import PttError
from ptt_support.memory import limit_own_memory
from ptt_support.processes import end_family


class Server:
    """A request names one of the public methods, and gives its arguments."""

    def __init__(self) -> None:
        # The pipes move aside, so that what the agent prints or reads cannot disturb them.
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._log = os.dup(2)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self._agent: InProcessAgent | None = None
        self._watcher = Watcher()
        self._busy = threading.Event()
        self._sending = threading.Lock()
        self._last_beat = 0.0
        self._excused = 0.0  # seconds of this request

    def serve(self) -> None:
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._let_go_of_pipes)
        threading.Thread(target=self._excuse_our_own_work, daemon=True).start()
        self._answer_requests()

    def _let_go_of_pipes(self) -> None:
        """A forked child that held them would hide this process's death from the host."""
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            for pipe in (self._requests, self._replies):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def _answer_requests(self) -> None:
        while True:
            try:
                method, *arguments = pickle.load(self._requests)
            except EOFError:  # the host is gone
                end_family(os.getpid())
                return
            self._last_beat = time.monotonic()
            self._excused = 0.0
            self._busy.set()
            if method == GO_ON:  # with the loading, whose reply then answers this
                return
            reply = getattr(self, method)(*arguments)
            self._busy.clear()
            self._send(encode(reply))

    def start(self, most_bytes: int) -> int:
        reuse_freed_memory()
        limit_own_memory(most_bytes)
        return os.getpid()

    def load(self, source: Source) -> Loaded | Fault:
        self._watcher.folder = source.folder
        try:
            if source.training:
                return self._take(*source.training(functools.partial(_load, source), self._lend))
            return self._take(_load(source), None)
        except PttError as error:
            return Fault(ERROR, str(error), failed_line(error.__cause__ or error))
        except (Exception, SystemExit) as error:
            return fault_of(error)

    def _take(self, agent: Any, facts: Any) -> Loaded:
        player = as_player(as_agent(agent))
        if not isinstance(player, InProcessAgent):  # the file's agent names yet another file
            player = InProcessAgent(player)
        self._agent = player
        return Loaded(
            games=player.games if isinstance(player.games, Needs) else tuple(player.games),
            exact=bool(player.exact),
            detail=str(player.detail),
            batched=bool(player.batched),
            has_game_hook=memory.game_hook(player.target) is not None,
            facts=facts,
        )

    def _lend(self, agent: Any, facts: Any) -> None:
        self._send(encode(self._take(agent, facts)))
        self._answer_requests()

    def try_game_hook(self, games: memory.Games) -> bool | Fault:
        """Whether the agent's `begin_game` or `reset` is to be called before each game."""
        player = self._agent
        assert player

        def ask(target: Any, position: Positions) -> Floats:
            self._beat()
            seed_globals(0)
            return player.ask_about(target, position)

        try:
            return memory.hook_begins_a_game(player.target, ask, games, "the agent")
        except (Exception, SystemExit) as error:
            return fault_of(error)

    def move(self, question: Question) -> Moves:
        return Moves(self._answer(question), self._watcher.new_files())

    def _answer(self, question: Question) -> Answers:
        player = self._agent
        assert player
        positions = question.positions
        seed_globals(question.seed)
        try:
            if question.starts_a_game:
                player.use_game_hook()
                player.begin_game()
        except (Exception, SystemExit) as error:
            faults = dict.fromkeys(range(len(positions)), fault_of(error))
            return Answers(np.zeros(positions.legal.shape), faults)
        rng = np.random.default_rng(question.seed)
        answers = player.unchecked_answers(positions, rng, forgiving=True, on_progress=self._beat)
        answers = player.with_random_moves(answers, positions)
        return answers._replace(seconds=max(answers.seconds - self._excused, 0.0))

    def findings(self) -> Findings:
        return self._watcher.findings(self._agent.files if self._agent else ())

    def mark_log(self) -> int:
        return os.write(self._log, LOG_MARK)

    def _send(self, message: bytes) -> None:
        with self._sending:
            self._replies.write(message)
            self._replies.flush()

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat > HEARTBEAT:
            self._send(encode_sign(PROGRESS))
            self._last_beat = time.monotonic()

    def _excuse_our_own_work(self) -> None:
        main = threading.main_thread().ident or 0
        while self._busy.wait():
            began = time.monotonic()
            time.sleep(HEARTBEAT)
            if is_preparing_our_code(sys._current_frames()[main]):
                self._excused += time.monotonic() - began
                self._send(encode_sign(EXCUSED))


def _load(source: Source) -> Any:
    try:
        os.chdir(source.folder)
    except OSError:
        raise PttError("its folder has been removed or locked") from None
    sys.path[:0] = source.path
    seed_globals(0)
    if source.pickled:
        return pickle.loads(source.pickled)
    sys.modules["__main__"] = UsersMain("__main__")
    stem = Path(source.code).stem
    name = stem if stem.isidentifier() and stem not in sys.modules else "ptt_users_agent"
    return load_member(source.code, source.member, name)


if __name__ == "__main__":
    Server().serve()
