"""Threads that share out grids, each with its own copies of the agents."""

import contextlib
import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from evaluate.analysis.chunks import needs_no_asking
from ptt_env.agent.player import Player
from ptt_support.memory import free_memory
from ptt_support.threads import in_threads

Found = TypeVar("Found")


class ThreadPool:
    """Up to `most` threads, as far as the free memory holds them with `size` bytes each.

    If one of the agents must not be copied, the caller's thread does all the work.
    """

    def __init__(self, agents: Sequence[Player], tasks: range, most: int, size: int) -> None:
        asked = {agent.identity(): agent for agent in agents if not needs_no_asking(agent)}
        self.tasks = tasks
        self.threads = min(most, len(tasks))
        self._asks = bool(asked)
        if not all(agent.may_be_copied for agent in asked.values()):
            self.threads = 1
        if self.threads > 1:
            size += sum(agent.memory_used() for agent in asked.values())
            self.threads = max(1, min(self.threads, free_memory() // size))
        self._copies: dict[int, dict[int, Any]] = {}  # by thread, as `deepcopy` keeps them
        self._made: list[Player] = []

    def own(self, agent: Player) -> Player:
        """The copy of the agent that the calling thread is to ask."""
        if self.threads == 1 or needs_no_asking(agent):
            return agent
        copies = self._copies.setdefault(threading.get_ident(), {})
        if id(agent) not in copies:
            self._made.append(copy.deepcopy(agent, copies))
        return copies[id(agent)]  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def run(self, work: Callable[[int], Found]) -> Iterator[Iterator[tuple[int, Found]]]:
        """Gives each task with what `work` found for it, in order."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._close)
            if self.threads > 1 and self._asks:  # the cores are taken
                stack.enter_context(threadpool_limits(1, "blas"))
            results = stack.enter_context(in_threads(work, self.tasks, self.threads))
            yield zip(self.tasks, results, strict=True)

    def _close(self) -> None:
        for agent in self._made:
            agent.close()
