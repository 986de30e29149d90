"""What an agent's process sends back: a header, JSON, and an array's bytes.

The agent's code can write anything to that pipe, so a reply is never unpickled, and each part of
it is checked or converted here. Whatever a `read_` function raises means that it was no reply.
"""

import json
import math
import struct
import sys
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ptt_env.agent.answers import KINDS, Answers, Fault
from ptt_env.games import Needs
from ptt_env.uses import USES
from ptt_support.commands import printable

HEARTBEAT = 0.02  # seconds between a busy agent's signs of progress
LOG_MARK = b"\0"  # in its log, this follows all that it has printed so far

HEADER = struct.Struct("<cQQ")  # the kind, and the sizes of the JSON and of the array
REPLY = b"r"
PROGRESS = b"p"  # it has answered one more position
EXCUSED = b"e"  # it is importing or compiling ptt's own code

MOST_BYTES = 2**24  # of a reply, beside its answers
_BYTES_A_FAULT = 2048
_LONGEST_TEXT = 2000


class Loaded(NamedTuple):
    games: Collection[str]
    exact: bool
    detail: str
    batched: bool
    has_game_hook: bool  # a `begin_game` or a `reset`
    facts: Any  # about its training, if it had any


class Files(NamedTuple):
    """The user's files that an agent has opened since this was last reported."""

    read: list[str]  # code and data that it had not written itself
    written: list[str]


class Findings(NamedTuple):
    """What an agent has done in its process."""

    files: Files
    uses: list[str]  # of `USES`
    drew: bool  # from a generator of its own, since this was last asked


class Moves(NamedTuple):
    answers: Answers
    files: Files


def encode_sign(kind: bytes) -> bytes:
    return HEADER.pack(kind, 0, 0)


def encode(reply: Any) -> bytes:
    """Named tuples travel as lists."""
    array = b""
    if isinstance(reply, Fault):
        reply = {"fault": reply}
    elif isinstance(reply, Loaded):
        reply = reply._replace(games=_encode_games(reply.games))
    elif isinstance(reply, Moves):
        answers = reply.answers
        array = np.asarray(answers.probabilities, np.float64).tobytes()
        rows_by_fault: dict[Fault, list[int]] = {}
        for row, fault in answers.faults.items():
            rows_by_fault.setdefault(fault, []).append(row)
        reply = [list(rows_by_fault.items()), answers.seconds, reply.files]
    text = json.dumps(reply, default=lambda numpy_scalar: numpy_scalar.item()).encode()
    return HEADER.pack(REPLY, len(text), len(array)) + text + array


def _encode_games(games: Collection[str]) -> Any:
    if not isinstance(games, Needs):
        return [str(name) for name in games]
    states = [(state.__module__, state.__name__) for state in games.states]
    return {"solver": games.solver, "odds": games.odds, "states": states, "hidden": games.hidden}


def bytes_for_moves(shape: tuple[int, ...]) -> int:
    """The most that answers of this shape may take."""
    return MOST_BYTES + 8 * math.prod(shape) + _BYTES_A_FAULT * shape[0]


def read_number(content: Any, _array: bytes) -> int:
    return int(content)


def read_loaded(content: Any, _array: bytes) -> Loaded | Fault:
    if isinstance(content, dict):
        return _fault(content["fault"])
    games, exact, detail, batched, has_game_hook, facts = content
    return Loaded(
        _games(games), bool(exact), _text(detail), bool(batched), bool(has_game_hook), facts
    )


def read_game_hook(content: Any, _array: bytes) -> bool | Fault:
    return _fault(content["fault"]) if isinstance(content, dict) else bool(content)


def read_findings(content: Any, _array: bytes) -> Findings:
    files, uses, drew = content
    return Findings(_files(files), [name for name in USES if name in uses], bool(drew))


def read_moves(shape: tuple[int, ...], content: Any, array: bytes) -> Moves:
    """The answers are yet to be `checked` against the rules."""
    rows_by_fault, seconds, files = content
    probabilities = np.frombuffer(array, np.float64).reshape(shape).copy()
    faults: dict[int, Fault] = {}
    for fault, rows in rows_by_fault:
        faults |= dict.fromkeys(map(int, rows), _fault(fault))
    if not all(row in range(shape[0]) for row in faults) or not math.isfinite(seconds):
        raise ValueError("these are no answers")
    return Moves(Answers(probabilities, faults, max(float(seconds), 0.0)), _files(files))


def _text(content: Any) -> str:
    return printable(str(content)[:_LONGEST_TEXT])


def _fault(content: Any) -> Fault:
    kind, reason, code, *_ = content
    if kind not in KINDS:
        raise ValueError("this is no kind of fault")
    return Fault(kind, _text(reason), _text(code))


def _files(content: Any) -> Files:
    read, written = content
    return Files([str(name) for name in read], [str(name) for name in written])


def _games(content: Any) -> Collection[str]:
    if not isinstance(content, dict):
        return tuple(map(_text, content))
    states = tuple(_state_type(module, name) for module, name in content["states"])
    hidden = None if content["hidden"] is None else bool(content["hidden"])
    return Needs(bool(content["solver"]), bool(content["odds"]), states, hidden)


def _state_type(module: str, name: str) -> type:
    """Nothing is imported for it: no game here has a state whose module is not loaded."""
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return found if isinstance(found, type) and issubclass(found, tuple) else _UnknownState


class _UnknownState:
    """No game has this state."""
