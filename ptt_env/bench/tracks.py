"""The terms on which learners are compared."""

PROTOCOL_VERSION = 1
MODEL_FREE = "model-free"
MODEL_BASED = "model-based"
SOLVER_ASSISTED = "solver-assisted"
TRACKS = (MODEL_FREE, MODEL_BASED, SOLVER_ASSISTED)  # each allows more than the one before
SLACK = 0.02  # the share by which a run may pass its budget
