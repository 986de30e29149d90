"""The conditions for a rank."""

from typing import NamedTuple

from evaluate.scoreboard.entries import Entry
from ptt_env.bench.tracks import (
    FORBIDDEN,
    MODEL_FREE,
    PROTOCOL_VERSION,
    SEEDS,
    SOLVER_ASSISTED,
    TRACKS,
)
from ptt_env.grids.source import TEST_SET_VERSION
from ptt_env.uses import BINARY_DATA

CONTROL_FACTOR = 2
LEAST_CONTROL = 0.01  # or a solver would pass, since twice its regret of 0 is 0
_ROUNDING = 1e-9


class Obstacle(NamedTuple):
    reason: str
    advice: str
    track: str | None = None  # on which the entry must be made afresh; None if it can resume


def is_current(entry: Entry) -> bool:
    versions = entry.versions["protocol"], entry.versions["test_sets"]
    return versions == (PROTOCOL_VERSION, TEST_SET_VERSION)


def obstacle(entry: Entry, budget: int) -> Obstacle | None:
    """Why the entry has no rank at this budget, or None if it has one.

    What needs a fresh start comes first, so that nobody finishes runs that cannot count.
    """
    return _needs_a_fresh_start(entry, budget) or _needs_more_runs(entry, budget)


def _needs_a_fresh_start(entry: Entry, budget: int) -> Obstacle | None:
    if not is_current(entry):
        reason = "it was measured under another version of the protocol or of the test sets"
        return Obstacle(reason, "Run it afresh", entry.track)
    forbidden = [use for use in FORBIDDEN[entry.track] if use in entry.uses]
    if forbidden:
        reason = f"it uses {' and '.join(map(_in_words, forbidden))}, which its track forbids"
        allowing = [track for track in TRACKS if {*FORBIDDEN[track]}.isdisjoint(entry.uses)]
        if allowing:
            return Obstacle(
                reason, "Do without, or enter it on a track that allows that", allowing[0]
            )
        return Obstacle(reason, "Do without, and run it afresh", entry.track)
    if any(run.samples == 0 for run in entry.at(budget)):
        advice = "Let it learn in the task's environments, and run it afresh"
        return Obstacle("a run took no samples", advice, entry.track)
    needed = _least_control(entry)
    if needed is not None and entry.control is not None and entry.control < needed - _ROUNDING:
        reason = (
            f"its control was paid for losing, but has a regret of only {entry.control:.4f}, "
            f"where a rank needs {needed:.4f}"
        )
        advice = (
            "If it learns too slowly to show this, start at a larger budget. "
            "If it brings knowledge of the game, change its track"
        )
        return Obstacle(reason, advice, SOLVER_ASSISTED)
    return None


def _in_words(use: str) -> str:
    return "a binary file that may hold trained weights" if use == BINARY_DATA else f"ptt's {use}"


def _least_control(entry: Entry) -> float | None:
    """The regret that its control needs. None on other tracks, or while the real run is missing."""
    real = [run.regret for run in entry.runs if (run.budget, run.seed) == entry.controlled_run()]
    if entry.track != MODEL_FREE or not real:
        return None
    needed = max(CONTROL_FACTOR * real[0], LEAST_CONTROL)
    return needed if entry.random is None else min(needed, entry.random)


def _needs_more_runs(entry: Entry, budget: int) -> Obstacle | None:
    failures = [each for each in entry.failures if each.control or each.budget == budget]
    if failures:
        failed = sum(not failure.control for failure in failures)
        reason = f"{failed} of its runs failed" if failed else "its control run failed"
        return Obstacle(reason, "If you change the learner, run it afresh. Otherwise try again")
    unfinished = Obstacle("some of its runs are not finished", "Finish them")
    seeds = {run.seed for run in entry.at(budget)}
    if not seeds >= {*entry.config["seeds"]}:
        return unfinished
    if len(seeds) < len(SEEDS):
        return Obstacle(f"it has only {len(seeds)} of {len(SEEDS)} seeds", "Add the others")
    if entry.track != MODEL_FREE:
        return None
    if _least_control(entry) is None:
        return unfinished
    return Obstacle("it has no control run", "Add one") if entry.control is None else None
