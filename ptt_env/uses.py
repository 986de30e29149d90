"""What this process has taken from ptt beside its envs. A learner's track allows only some."""

RULES = "rules"
SOLVER = "solver"
ZOO = "zoo"
TEST_GRIDS = "test sets"
USES = (RULES, SOLVER, ZOO, TEST_GRIDS)

used: set[str] = set()
