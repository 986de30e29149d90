"""The program that a user's agent runs in. It answers pickled requests from `host.Guest`."""

import os
import pickle
import queue
import random
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from ptt_env.agent import Agent, FunctionAgent, as_agent, ask
from ptt_env.errors import IllegalMove
from ptt_env.games import Needs
from ptt_env.guests.loading import explain, is_users_file, load_member
from ptt_env.guests.messages import ERROR, HEARTBEAT, ILLEGAL, Fault, Source
from ptt_env.positions import Positions
from ptt_support.arrays import Floats
from ptt_support.errors import PttError

_WEIGHTS = (".npy", ".npz", ".pt", ".pth", ".pkl", ".onnx", ".safetensors")


def _load(source: Source) -> Agent:
    sys.path[:0] = source.path
    _seed_globals(0)
    if source.pickled:
        return as_agent(pickle.loads(source.pickled))  # type: ignore[no-any-return]
    stem = Path(source.code).stem
    name = stem if stem.isidentifier() and stem not in sys.modules else "ptt_guest"
    return as_agent(load_member(source.code, source.member, name))  # type: ignore[no-any-return]


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002 (for agents that use the global generator)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


def _fault(error: BaseException) -> Fault:
    return Fault(ILLEGAL if isinstance(error, IllegalMove) else ERROR, explain(error))


def _answer(
    agent: Agent, positions: Positions, seed: int, beat: Callable[[], None]
) -> tuple[Floats, dict[int, Fault], float]:
    _seed_globals(seed)
    rng, began = np.random.default_rng(seed), time.perf_counter()
    one_by_one = isinstance(agent, FunctionAgent) and not agent.batched
    probabilities, faults = np.zeros(positions.legal.shape), {}
    if not one_by_one:
        try:
            answer = _ask(agent, positions, rng)
            return answer, {}, time.perf_counter() - began
        except (Exception, SystemExit) as error:  # go on to find the positions at fault
            if len(positions) == 1:
                return probabilities, {0: _fault(error)}, time.perf_counter() - began
    for row in range(len(positions)):
        beat()
        try:
            if isinstance(agent, FunctionAgent) and one_by_one:
                probabilities[row] = agent.answer(positions, row, rng)
            else:
                probabilities[row] = _ask(agent, positions.select(np.array([row])), rng)[0]
        except (Exception, SystemExit) as error:
            faults[row] = _fault(error)
    return probabilities, faults, time.perf_counter() - began


def _ask(agent: Agent, positions: Positions, rng: np.random.Generator) -> Floats:
    # A function's answer is checked as it is read, which spares this process the import of numba.
    is_function = isinstance(agent, FunctionAgent)
    return agent.policy(positions, rng) if is_function else ask(agent, positions, rng)


def _watch_reads() -> set[str]:
    """A growing set of the files that this process opens for reading."""
    opened: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_read and not isinstance(arguments[0], int):
            opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)
    return opened


def _files(agent: Agent | None, opened: set[str]) -> list[str]:
    """The user's code and data that the agent has read so far, or names in its `files`."""
    modules = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    near = [Path(name) for name in opened | modules if name and is_users_file(name)]
    found = {
        path
        for path in near
        if path.suffix != ".pyc"
        and (path.is_relative_to(Path.cwd()) or path.suffix in (".py", *_WEIGHTS))
    }
    found |= {Path(name).resolve() for name in (agent.files if agent else ())}
    return sorted(str(path) for path in found if path.is_file())


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)  # the host is gone: end too, even in the middle of an endless move


def main() -> None:
    # The pipes move aside, so that what the agent prints or reads cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    opened, agent, last_sent = _watch_reads(), None, 0.0

    def send(message: Any) -> None:
        nonlocal last_sent
        replies.write(pickle.dumps(message))
        replies.flush()
        last_sent = time.monotonic()

    def beat() -> None:
        if time.monotonic() - last_sent > HEARTBEAT:
            send(None)

    while True:
        kind, *details = inbox.get()
        last_sent = time.monotonic()
        if kind == "files":
            send(_files(agent, opened))
        elif kind == "move" and agent:
            send(_answer(agent, details[0], details[1], beat))
        else:
            try:
                agent = _load(details[0])
                games = agent.games if isinstance(agent.games, Needs) else tuple(agent.games)
                send((games, bool(agent.exact), str(agent.detail)))
            except (Exception, SystemExit) as error:
                send(Fault(ERROR, str(error) if isinstance(error, PttError) else explain(error)))


if __name__ == "__main__":
    main()
