"""The test positions as a task for Inspect AI, which imports this module when it starts."""

from collections import defaultdict

import numpy as np

from ptt_env.games import get_game
from ptt_env.text.data_sets import TEST_POSITIONS_VERSION, labelled_test_set
from ptt_env.text.prompts import PROMPT_VERSION, read_move, reward
from ptt_support.errors import require_extra
from ptt_support.intervals import RunningMean

require_extra("inspect", "inspect_ai")

from inspect_ai import Task, task  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer  # noqa: E402
from inspect_ai.solver import TaskState  # noqa: E402

FAULTS = ("empty", "unreadable", "illegal")
_ONE_BLUNDER = 0.5  # about what an illegal move loses


@metric  # type: ignore[untyped-decorator]
def summary() -> Metric:
    """Positions on one grid are alike, so each grid is one sample for the interval."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:  # as when Inspect starts
            return {"loss": np.nan}
        marks = [each.score.as_dict() for each in scores]
        means = {key: np.array([mark[key] for mark in marks], float).mean() for key in marks[0]}
        by_grid = defaultdict(list)
        for each, mark in zip(scores, marks, strict=True):
            by_grid[str((each.sample_metadata or {})["grid"])].append(mark["loss"] - means["loss"])
        figures = {"loss": means["loss"]}
        if len(by_grid) > 1:
            size = len(scores) / len(by_grid)  # sums over this weigh grids by their positions
            gaps = np.array([sum(gaps) / size for gaps in by_grid.values()])
            figures["margin"] = RunningMean.of([gaps], _ONE_BLUNDER / size).margin()
        return figures | {fault: means[fault] for fault in FAULTS}

    return compute


@scorer(metrics=[summary()])  # type: ignore[untyped-decorator]
def move_loss() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        reply, row = state.output.completion, state.metadata
        move = read_move(reply, game=row["game"])
        if move is None:
            fault = "unreadable" if reply.strip() else "empty"
        else:
            fault = "" if row["board"][move] == "." else "illegal"
        marks = {"loss": abs(reward([reply], [row["values"]])[0])}
        marks |= {kind: float(kind == fault) for kind in FAULTS}
        return Score(value=marks, answer=None if move is None else str(move + 1))

    return score


def positions(game: str = "probabilistic") -> Task:
    """A model's mean loss on the 1,000 test positions of a game of the ladder."""
    samples = [
        Sample(row.pop("prompt"), id=row.pop("id"), metadata=row)
        for row in labelled_test_set(get_game(game)).rows()
    ]
    version = f"positions {TEST_POSITIONS_VERSION}, prompt {PROMPT_VERSION}"
    return Task(samples, scorer=move_loss(), version=version)


# Inspect puts the package's name in front by itself, except in an editable install.
for _name in ("positions", "ptt_env/positions"):
    task(name=_name)(positions)
