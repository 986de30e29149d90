"""Asking an agent so that a failure costs only the position at fault."""

import time
from collections.abc import Callable

import numpy as np

from ptt_env.agent import Agent, FunctionAgent, as_probabilities, faulty_rows
from ptt_env.errors import IllegalMove
from ptt_env.guests.loading import explain
from ptt_env.guests.messages import ERROR, ILLEGAL, Answers, Fault
from ptt_env.positions import Positions
from ptt_support.arrays import Floats
from ptt_support.commands import printable


def fault_of(error: BaseException) -> Fault:
    return Fault(ILLEGAL if isinstance(error, IllegalMove) else ERROR, printable(explain(error)))


def is_batched(agent: Agent) -> bool:
    return not isinstance(agent, FunctionAgent) or agent.batched


def answer_each(
    agent: Agent,
    positions: Positions,
    rng: np.random.Generator,
    beat: Callable[[], None] = lambda: None,
) -> Answers:
    """Its answers, which are yet to be `checked`. `beat` is called between single positions."""
    began, shape = time.perf_counter(), positions.legal.shape
    probabilities, faults = np.zeros(shape), {}

    def policy(rows: slice) -> Floats:
        own = positions.select(np.arange(shape[0])[rows])  # a copy, in case the agent edits it
        for array in (vars(own).get(name) for name in ("board", "legal", "observation")):
            if array is not None:
                array.flags.writeable = True
        return as_probabilities(agent.policy(own, rng), probabilities[rows].shape, str(agent))

    if is_batched(agent) and len(positions) > 1:
        try:
            return Answers(policy(slice(None)), {}, time.perf_counter() - began)
        except (Exception, SystemExit):  # go on to find the positions at fault
            pass
    for row in range(len(positions)):
        beat()
        try:
            if isinstance(agent, FunctionAgent) and not agent.batched:
                probabilities[row] = agent.answer(positions, row, rng)
            else:
                probabilities[row] = policy(slice(row, row + 1))[0]
        except (Exception, SystemExit) as error:
            faults[row] = fault_of(error)
    return Answers(probabilities, faults, time.perf_counter() - began)


def checked(answers: Answers, positions: Positions, name: str) -> Answers:
    """With a fault for each answer that the caller's own copy of the positions does not allow."""
    probabilities = as_probabilities(answers.probabilities, positions.legal.shape, name)
    wrong = faulty_rows(probabilities, positions, name)
    faults = {row: answers.faults.get(row) or fault_of(error) for row, error in wrong}
    probabilities[list(faults)] = 0
    return Answers(probabilities, faults, answers.seconds)
