"""The terms on which learners are compared."""

PROTOCOL_VERSION = 1
MODEL_FREE, MODEL_BASED, SOLVER_ASSISTED = TRACKS = ("model-free", "model-based", "solver-assisted")
SLACK = 0.02  # the share by which a run may pass its budget
