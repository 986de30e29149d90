"""The terms on which learners are compared."""

PROTOCOL_VERSION = 1
MODEL_FREE = "model-free"
MODEL_BASED = "model-based"
SOLVER_ASSISTED = "solver-assisted"
TRACKS = (MODEL_FREE, MODEL_BASED, SOLVER_ASSISTED)  # each allows more than the one before
SLACK = 0.02  # the share by which a run may pass its budget

USES = ("rules", "solver", "zoo", "test sets")  # what a learner can take from ptt beside its envs
FORBIDDEN = {MODEL_FREE: USES, MODEL_BASED: USES[1:], SOLVER_ASSISTED: USES[3:]}
SEEDS = (0, 1, 2, 3, 4)  # the default, and as many as a rank needs
