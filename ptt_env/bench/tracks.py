"""The terms on which learners are compared."""

from collections.abc import Collection

from ptt_env.uses import BINARY_DATA, SOLVER, TEST_GRIDS, USES, ZOO

PROTOCOL_VERSION = 1
MODEL_FREE = "model-free"
MODEL_BASED = "model-based"
SOLVER_ASSISTED = "solver-assisted"
TRACKS = (MODEL_FREE, MODEL_BASED, SOLVER_ASSISTED)  # each allows more than the one before
SLACK = 0.02  # the share by which a run may pass its budget
FORBIDDEN = {
    MODEL_FREE: USES,
    MODEL_BASED: (SOLVER, ZOO, TEST_GRIDS, BINARY_DATA),
    SOLVER_ASSISTED: (TEST_GRIDS,),
}
SEEDS = (0, 1, 2, 3, 4)  # the default, and as many as a rank needs
BUDGETS = (10**5, 10**6)  # the default


def checked_budget(budgets: Collection[int]) -> int:
    """That of the control and of a rerun. With too few samples, every learner plays badly."""
    return min((each for each in budgets if each >= BUDGETS[0]), default=max(budgets))
