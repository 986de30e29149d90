"""The test positions as a task for Inspect AI, which imports this module when it starts."""

from collections import defaultdict

import numpy as np

from ptt_env.games import get_game
from ptt_env.text.data_sets import TEST_POSITIONS_VERSION, labelled_test_set
from ptt_env.text.prompts import PROMPT_VERSION
from ptt_env.text.replies import read_move, reward
from ptt_support.errors import require_extra
from ptt_support.intervals import RunningMean

require_extra("inspect", "inspect_ai")

from inspect_ai import Task, task  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import transcript  # noqa: E402
from inspect_ai.model import ModelOutput  # noqa: E402
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer  # noqa: E402
from inspect_ai.solver import TaskState  # noqa: E402
from inspect_ai.util import registry_info  # noqa: E402

# The first three count as an illegal move. The last two are not play, and have no loss.
FAULTS = ("empty", "unreadable", "illegal", "cut_off", "error")
_ONE_BLUNDER = 0.5  # about what an illegal move loses


@task  # type: ignore[untyped-decorator]
def positions(game: str = "probabilistic") -> Task:
    """A model's mean loss on the 1,000 test positions of a game of the ladder."""
    samples = []
    for row in labelled_test_set(get_game(game)).rows():
        metadata = {column: row[column] for column in ("game", "board", "grid", "values")}
        samples.append(Sample(row["prompt"], id=row["id"], metadata=metadata))
    version = f"positions {TEST_POSITIONS_VERSION}, prompt {PROMPT_VERSION}"
    return Task(samples, scorer=move_loss(), version=version)


# Inspect finds a package's objects only by names that begin with the package's. It puts that in
# front by itself, except in an editable install.
_PREFIX = "" if "/" in registry_info(positions).name else "ptt_env/"
task(name=f"{_PREFIX}positions")(positions)


# Reducers such as `max` and `pass_at` take higher as better, so they must not get at a loss.
@metric(name=f"{_PREFIX}summary", scores="unreduced")  # type: ignore[untyped-decorator]
def summary() -> Metric:
    """The mean loss of the replies that were play, and each fault's share of all replies."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        if not scores:  # as when Inspect starts
            return {"loss": np.nan}
        losses_by_grid = defaultdict(list)
        for sample in scores:
            loss = sample.score.value["loss"]
            if loss is not None:
                losses_by_grid[str(sample.sample_metadata["grid"])].append(loss)
        figures = _loss_and_margin(list(losses_by_grid.values()))
        for fault in FAULTS:
            figures[fault] = float(np.mean([sample.score.value[fault] for sample in scores]))
        return figures

    return compute


def _loss_and_margin(losses_by_grid: list[list[float]]) -> dict[str, float]:
    """Positions on one grid are alike, so each grid is one sample for the interval."""
    if not losses_by_grid:
        return {"loss": np.nan}
    sums = np.array([sum(losses) for losses in losses_by_grid])
    counts = np.array([len(losses) for losses in losses_by_grid])
    loss = sums.sum() / counts.sum()
    if len(losses_by_grid) == 1:
        return {"loss": loss}
    deviations = (sums - loss * counts) / counts.mean()  # a grid weighs as much as its replies
    margin = RunningMean.of([deviations], _ONE_BLUNDER / counts.mean()).margin()
    return {"loss": loss, "margin": margin}


def _move_loss() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        fault = _interruption(state.output)
        if fault is not None:
            return _score(None, fault)
        reply = state.output.completion
        row = state.metadata
        loss = abs(reward([reply], [row["values"]])[0])
        move = read_move(reply, game=row["game"])
        if move is None:
            return _score(loss, "unreadable" if reply.strip() else "empty")
        fault = None if row["board"][move] == "." else "illegal"
        return _score(loss, fault, answer=str(move + 1))

    return score


# A log drops the first part of a scorer's name, and `inspect score` looks up the rest.
scorer([summary()], name=f"{_PREFIX}move_loss")(_move_loss)
move_loss = scorer([summary()], name=f"{_PREFIX}ptt_env/move_loss")(_move_loss)


def _score(loss: float | None, fault: str | None, answer: str | None = None) -> Score:
    flags = {kind: float(kind == fault) for kind in FAULTS}
    return Score(value={"loss": loss, **flags}, answer=answer)


def _interruption(output: ModelOutput) -> str | None:
    """The fault that kept the model from finishing its reply, or None."""
    if output.empty or output.error or output.stop_reason in ("model_length", "content_filter"):
        return "error"
    if output.stop_reason == "max_tokens":
        return "cut_off"
    if output.stop_reason == "unknown" and _used_all_tokens(output):  # `hf` never gives a reason
        return "cut_off"
    return None


def _used_all_tokens(output: ModelOutput) -> bool:
    limits = [event.config.max_tokens for event in transcript().events if event.event == "model"]
    if not limits or limits[-1] is None or output.usage is None:
        return False
    return bool(output.usage.output_tokens >= limits[-1])
