"""From stored duels to the content of `results.json`."""

import copy
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evaluate.duels import LOSS, TIE, WIN
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.plan import Plan
from evaluate.tournament.ratings import TIE_VARIANCE, fit_ratings
from evaluate.tournament.results import (
    AgentResult,
    ExactGaps,
    ExactRates,
    PairingResult,
    SeatResult,
)
from evaluate.tournament.store import Entry
from evaluate.tournament.tasks import BLUNDERS, Pairing, exact_key
from ptt_env.guests.messages import KINDS
from ptt_support.arrays import Floats, Ints
from ptt_support.intervals import critical_value, margin

Fields = dict[str, Any]  # some of an `AgentResult`'s


class _Tally:
    """Sums over grids, taken a block at a time so that memory does not grow with the games."""

    def __init__(self, plan: Plan, entries: Mapping[str, Entry]) -> None:
        size, index = len(plan.entrants), {e.label: n for n, e in enumerate(plan.entrants)}
        self.grids = plan.config.games // 2
        self.counts = np.zeros((size, size, 2, 3), np.int64)  # [agent, opponent, seat, outcome]
        self.squares = np.zeros((size, size))  # of a pairing's points on one grid
        products = np.zeros((size, size))  # of two agents' total points on one grid
        for block in plan.blocks:
            totals = np.zeros((size, len(block)))
            for pairing in plan.ranked:
                a, b = index[pairing.a.label], index[pairing.b.label]
                first, second = entries[pairing.key(block)].arrays["outcomes"].T
                counts = np.array([np.bincount(seat, minlength=3) for seat in (first, second)])
                self.counts[a, b] += counts
                self.counts[b, a] += counts[::-1, ::-1]
                points = (first + second) / 2
                self.squares[a, b] += points @ points
                totals[a] += points
                totals[b] += 2 - points
            products += totals @ totals.T
        self.games: Floats = self.counts.sum(axis=(2, 3)).astype(np.float64)
        self.points: Floats = self.counts.sum(axis=2) @ np.array([0, 0.5, 1])
        total = self.points.sum(axis=1)
        self.covariance = self.centred(products, np.outer(total, total))

    def centred(self, squares: Any, squared_sum: Any) -> Any:
        """The variance of a sum over grids."""
        return (squares - squared_sum / self.grids) * self.grids / (self.grids - 1)

    def margin(self, variance: float) -> float:
        return critical_value(self.grids) * math.sqrt(max(variance, 0))


def _rates(counts: Ints) -> SeatResult:
    win, loss, tie = (int(counts[outcome]) / int(counts.sum()) for outcome in (WIN, LOSS, TIE))
    return SeatResult(games=int(counts.sum()), score=win + tie / 2, win=win, loss=loss, tie=tie)


def standings(
    plan: Plan, entries: Mapping[str, Entry]
) -> tuple[list[AgentResult], list[PairingResult]]:
    plan = _without_void_pairings(plan, entries)
    tally = _Tally(plan, entries)
    ratings, spread = fit_ratings(tally.points, tally.games, tally.covariance)
    order = sorted(range(len(ratings)), key=lambda n: -round(float(ratings[n]), 6))
    agents = []
    for rank, (n, below) in enumerate(itertools.zip_longest(order, order[1:]), 1):
        entrant, by_seat = plan.entrants[n], tally.counts[n].sum(axis=0)
        overall = _rates(by_seat.sum(axis=0))
        is_tied = below is not None and bool(
            ratings[n] - ratings[below]
            <= tally.margin(spread[n, n] + spread[below, below] - 2 * spread[n, below])
        )
        fields = _conduct(plan, entries, entrant) | _regret(plan, entries, entrant)
        row = AgentResult(
            rank=rank,
            name=entrant.label,
            detail=entrant.detail,
            rating=float(ratings[n]),
            rating_margin=tally.margin(spread[n, n]),
            tied_with_next=is_tied,
            **overall,
            score_margin=tally.margin(tally.covariance[n, n] + TIE_VARIANCE) / overall.games,
            first=_rates(by_seat[0]),
            second=_rates(by_seat[1]),
            **fields | _exact(plan, entries, entrant),
        )
        agents.append(row)
    return agents, [_pairing(plan, entries, tally, pairing) for pairing in plan.ranked]


def _without_void_pairings(plan: Plan, entries: Mapping[str, Entry]) -> Plan:
    """Between two agents that never made a legal move the second seat wins, which means nothing."""
    conducts = {entrant.label: _conduct(plan, entries, entrant) for entrant in plan.entrants}
    movers = {label for label, conduct in conducts.items() if conduct["moves"]}
    kept = copy.copy(plan)
    kept.ranked = [p for p in plan.ranked if movers & {p.a.label, p.b.label}]
    still_playing = {entrant.label for p in kept.ranked for entrant in (p.a, p.b)}
    return kept if len(still_playing) == len(plan.entrants) else plan


def _pairing(
    plan: Plan, entries: Mapping[str, Entry], tally: _Tally, pairing: Pairing
) -> PairingResult:
    a, b = plan.entrants.index(pairing.a), plan.entrants.index(pairing.b)
    counts, games = tally.counts[a, b].sum(axis=0).tolist(), plan.config.games
    variance = tally.centred(tally.squares[a, b], tally.points[a, b] ** 2)
    row = PairingResult(
        a=pairing.a.label,
        b=pairing.b.label,
        games=games,
        wins=counts[WIN],
        losses=counts[LOSS],
        ties=counts[TIE],
        score=float(tally.points[a, b]) / games,
        score_margin=tally.margin(variance + TIE_VARIANCE) / games,
    )
    keys = (Pairing(pairing.a, pairing.b).key(numbers, "exact") for numbers in plan.exact_ranges)
    parts = [entries[key].arrays for key in keys if key in entries]
    if parts and all(parts):
        win, loss, tie = np.concatenate([part["rates"] for part in parts]).mean(axis=0).tolist()
        row.exact = ExactRates(score=win + tie / 2, win=win, loss=loss, tie=tie)
    return row


def _conduct(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    records = [
        entries[pairing.key(block)].facts["conduct"][pairing.b is entrant]
        for pairing in plan.ranked
        if pairing.a is entrant or pairing.b is entrant
        for block in plan.blocks
    ]
    seconds, moves = (sum(record[key] for record in records) for key in ("seconds", "moves"))
    reasons = dict.fromkeys(reason for record in records for reason in record["reasons"])
    row = {kind: sum(record["faults"][kind] for record in records) for kind in KINDS}
    return row | {
        "moves": moves - sum(row.values()),
        "reasons": list(reasons)[:3],
        "seconds_a_move": seconds / moves if seconds else None,
    }


def _regret(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    pairing = plan.for_regret.get(entrant.label)
    if pairing is None:
        known = 0.0 if plan.for_regret else None  # only `optimal` itself is not judged
        return {"regret": known, "regret_margin": known, "blunders": []}
    found = [entries[pairing.key(block)] for block in plan.blocks]
    by_grid = np.concatenate([entry.arrays["regret"] for entry in found])
    blunders = _worst(entry.facts["conduct"][pairing.judged]["blunder"] for entry in found)
    return {"regret": float(by_grid.mean()), "regret_margin": margin(by_grid), "blunders": blunders}


def _exact(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    if not (plan.exact_ranges and entrant.exact):
        return {}
    found = [entries[exact_key(entrant, numbers)] for numbers in plan.exact_ranges]
    if failures := [entry.facts["failure"] for entry in found if "failure" in entry.facts]:
        return {"exact_failure": failures[0]}
    exact: dict[str, Any] = {"grids": plan.exact_ranges[-1].stop}
    gaps = np.concatenate([entry.arrays["gaps"] for entry in found])
    for name, by_grid in zip(("regret", "exploitability"), gaps.T, strict=True):
        exact |= {name: max(float(by_grid.mean()), 0.0), f"{name}_margin": margin(by_grid)}
    blunders = _worst(blunder for entry in found for blunder in entry.facts["blunders"])
    return {"exact": ExactGaps(**exact), "blunders": blunders}


def _worst(blunders: Iterable[dict[str, Any] | None]) -> list[dict[str, Any]]:
    """The costliest few, one a board."""
    by_board: dict[str, dict[str, Any]] = {}
    for blunder in sorted(filter(None, blunders), key=lambda b: -b["loss"] * (b["visits"] or 1)):
        by_board.setdefault(blunder["board"], blunder)
    return list(by_board.values())[:BLUNDERS]
