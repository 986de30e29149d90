"""What an analysis returns."""

import hashlib
from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np

from evaluate.arena.blunder import Blunder
from ptt_support.arrays import Floats
from ptt_support.errors import PttError
from ptt_support.intervals import margin
from ptt_support.tables import html_table
from ptt_support.terminal import percent, with_margin

ROUNDING = 1e-13  # a smaller figure is no regret, but the error of floating point
ENOUGH_GRIDS = 30  # for an interval over grids to hold
FIGURES = ("win", "loss", "tie", "score", "regret", "exploitability")
HEADERS = ("win", "loss", "tie", "regret", "exploitability")
ESTIMATE_NOTE = (
    "An estimate comes from sampled games with the luck taken out. It is given for an agent that "
    "reaches too many boards, keeps memory, or whose move probabilities are not known. If yours "
    "has no memory and makes no random draws, --declare-exact gives exact figures, if need "
    "be with fewer --grids."
)


@dataclass(frozen=True)
class Figures:
    """Means over grids, as fractions. Regret is always against `optimal`."""

    win: float
    loss: float
    tie: float
    score: float
    regret: float
    exploitability: float | None  # None where it was not computed
    margins: dict[str, float | None]  # half of each 95% interval; None for an exact figure
    samples: InitVar[Floats]  # (grids, rounds, FIGURES); no field, so that `asdict` gives JSON

    def __post_init__(self, samples: Floats) -> None:
        vars(self)["_samples"] = samples

    @property
    def by_grid(self) -> dict[str, Floats]:
        """Each figure that was computed, as an array with an entry for each grid."""
        columns = zip(FIGURES, vars(self)["_samples"].mean(axis=1).T, strict=True)
        return {name: column for name, column in columns if not np.isnan(column).any()}

    def cells(self) -> list[str]:
        """One row under HEADERS."""
        gaps = (self.text(name) for name in HEADERS[3:])
        return [percent(self.win), percent(self.loss), percent(self.tie), *gaps]

    def text(self, figure: str) -> str:
        value = getattr(self, figure)
        return "" if value is None else with_margin(value, self.margins[figure])

    def _repr_html_(self) -> str:
        return html_table(FIGURES, [[self.text(name) for name in FIGURES]])


@dataclass(frozen=True)
class Analysis(Figures):
    """Figures with a fair coin for the first move, then by seat, and the worst blunders."""

    agent: str
    against: str
    details: dict[str, str]  # by agent, such as the engine that played
    grids: int
    first: Figures
    second: Figures
    blunders: Sequence[Blunder]
    estimated: bool  # from sampled games, where the figures are otherwise exact on each grid
    illegal: float  # the share of its games that it loses by an illegal move
    illegal_reason: str  # of one such move
    regret_by_marks: Sequence[float]  # its share from boards with 0, 1, ... marks; needs blunders
    illegal_regret: float | None  # its share from illegal moves; needs blunders
    grids_digest: str
    regret_by_game: Sequence[float] = ()  # of a match, where the odds are hidden

    def compare(self, other: "Analysis") -> Figures:
        """These figures less the other's, grid by grid, which is far tighter than either alone."""
        if (self.grids_digest, self.against) != (other.grids_digest, other.against):
            raise PttError("two analyses compare only on the same grids and against one opponent")
        ours, theirs = (vars(each)["_samples"] for each in (self, other))
        if ours.shape[1] != theirs.shape[1] and 1 not in (ours.shape[1], theirs.shape[1]):
            raise PttError("two estimates compare only if they played as many games")
        return Figures(**summarise(ours - theirs))

    def rows(self) -> list[list[str]]:
        """Under agent, seat and HEADERS."""
        name = f"{self.agent} (estimate)" if self.estimated else self.agent
        seats = (["", seat, *getattr(self, seat).cells()] for seat in ("first", "second"))
        return [[name, "either", *self.cells()], *seats]

    def _repr_html_(self) -> str:
        caption = f"Against {self.against} ({basis(self.grids)})"
        return html_table(["agent", "seat", *HEADERS], self.rows(), caption)


def digest_of(grids: Floats) -> str:
    return hashlib.sha256(grids.tobytes()).hexdigest()[:16]


def mean_gap(by_grid: Floats) -> tuple[float, float | None]:
    """The mean of a figure over grids, without rounding errors, and its margin."""
    by_grid = np.where(np.abs(by_grid) < ROUNDING, 0.0, by_grid)
    return float(by_grid.mean()), margin(by_grid, skewed=True)


def basis(grids: int) -> str:
    """What figures on this many grids are."""
    if grids == 1:
        return "one grid"
    warning = "; these are too few grids to trust them" if grids < ENOUGH_GRIDS else ""
    return f"means over {grids:,} grids, with 95% intervals{warning}"


def summarise(samples: Floats) -> dict[str, Any]:
    """The fields of `Figures`. The interval is over the grids, or on one grid over its rounds."""
    samples = np.where(np.abs(samples) < ROUNDING, 0.0, samples)
    units = samples[0] if len(samples) == 1 else samples.mean(axis=1)
    found = [(None, None) if np.isnan(each).any() else mean_gap(each) for each in units.T]
    means, margins = (dict(zip(FIGURES, each, strict=True)) for each in zip(*found, strict=True))
    return means | {"margins": margins, "samples": samples}
