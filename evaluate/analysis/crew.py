"""Threads that share out grids, each with its own copies of the agents."""

import contextlib
import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from evaluate.analysis.chunks import needs_no_asking
from ptt_env.agent.base import Agent
from ptt_support.memory import free_memory
from ptt_support.threads import in_threads

Result = TypeVar("Result")


class Crew:
    """Up to `most` threads, as far as the free memory holds them with `size` bytes each.

    If one of the agents must not be copied, the caller's thread does all the work.
    """

    def __init__(self, agents: Sequence[Agent], tasks: range, most: int, size: int) -> None:
        asked = [agent for agent in agents if not needs_no_asking(agent)]
        self.tasks, self.threads, self._asks = tasks, min(most, len(tasks)), bool(asked)
        if not all(agent.may_be_copied for agent in asked):
            self.threads = 1
        if self.threads > 1:
            size += sum(
                {id(each.guest): each.guest.memory for each in asked if each.guest}.values()
            )
            self.threads = max(1, min(self.threads, free_memory() // size))
        self._copies: dict[int, dict[int, Any]] = {}  # by thread, as `deepcopy` keeps them
        self._made: list[Agent] = []

    def own(self, agent: Agent) -> Agent:
        """The one that the calling thread is to ask."""
        if self.threads == 1 or needs_no_asking(agent):
            return agent
        copies = self._copies.setdefault(threading.get_ident(), {})
        if id(agent) not in copies:
            self._made.append(copy.deepcopy(agent, copies))
        return copies[id(agent)]  # type: ignore[no-any-return]

    @contextlib.contextmanager
    def doing(self, work: Callable[[int], Result]) -> Iterator[Iterator[tuple[int, Result]]]:
        """Each task with its result, in order."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._close)
            if self.threads > 1 and self._asks:  # the cores are taken
                stack.enter_context(threadpool_limits(1, "blas"))
            results = stack.enter_context(in_threads(work, self.tasks, self.threads))
            yield zip(self.tasks, results, strict=True)

    def _close(self) -> None:
        for agent in self._made:
            agent.close()
