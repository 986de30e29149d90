"""From stored duels to the content of `results.json`."""

import copy
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evaluate.analysis.figures import mean_gap
from evaluate.duels import LOSS, ONE_GAME, TIE, TRACED_GRIDS, WIN
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.plan import Plan
from evaluate.tournament.results import (
    LUCK_FREE,
    PLAIN,
    AgentResult,
    ExactGaps,
    ExactRates,
    PairingResult,
    SeatResult,
)
from evaluate.tournament.store import Entry
from evaluate.tournament.tally import Tally, as_score, counted_scores, luck_free_scores
from evaluate.tournament.tasks import BLUNDERS, Pairing
from ptt_env.guests.messages import KINDS
from ptt_support.arrays import Ints
from ptt_support.commands import printable
from ptt_support.intervals import RunningMean

Fields = dict[str, Any]  # some of an `AgentResult`'s


def _counts(plan: Plan, entries: Mapping[str, Entry]) -> Ints:
    """Games by agent, opponent, seat and outcome."""
    size, index = len(plan.entrants), {e.label: n for n, e in enumerate(plan.entrants)}
    counts = np.zeros((size, size, 2, 3), np.int64)
    for pairing, block in itertools.product(plan.ranked, plan.blocks):
        seats = entries[pairing.key(block)].arrays["outcomes"].T
        found = np.array([np.bincount(seat, minlength=3) for seat in seats])
        counts[index[pairing.a.label], index[pairing.b.label]] += found
        counts[index[pairing.b.label], index[pairing.a.label]] += found[::-1, ::-1]
    return counts


def _intervals(counted: tuple[float, float], luck_free: tuple[float, float] | None) -> Fields:
    """From scores with their margins."""
    score, half = counted
    ends = {"score_low": as_score(score - half), "score_high": as_score(score + half)}
    steadier = (
        {"luck_free_score": luck_free[0], "luck_free_margin": luck_free[1]} if luck_free else {}
    )
    return {"score_margin": half} | ends | steadier


def _rates(counts: Ints) -> SeatResult:
    win, loss, tie = (int(counts[outcome]) / int(counts.sum()) for outcome in (WIN, LOSS, TIE))
    return SeatResult(games=int(counts.sum()), score=win + tie / 2, win=win, loss=loss, tie=tie)


def standings(
    plan: Plan, entries: Mapping[str, Entry]
) -> tuple[list[AgentResult], list[PairingResult]]:
    plan = _without_void_pairings(plan, entries)
    counts, tally = _counts(plan, entries), Tally(plan, entries, counted_scores)
    luck_free = Tally(plan, entries, luck_free_scores) if plan.scoring == LUCK_FREE else None
    ratings, spread = (luck_free or tally).ratings()
    order = sorted(range(len(ratings)), key=lambda n: -round(float(ratings[n]), 6))
    agents = []
    for rank, (n, below) in enumerate(itertools.zip_longest(order, order[1:]), 1):
        entrant, by_seat = plan.entrants[n], counts[n].sum(axis=0)
        overall = _rates(by_seat.sum(axis=0))
        is_tied = below is not None and bool(
            ratings[n] - ratings[below]
            <= tally.margin(spread[n, n] + spread[below, below] - 2 * spread[n, below])
        )
        if is_tied and luck_free:  # near-perfect agents differ mostly against each other
            is_tied = not luck_free.clearly_beats(n, below)
        fields = _conduct(plan, entries, entrant) | _regret(plan, entries, entrant)
        row = AgentResult(
            rank=rank,
            name=entrant.label,
            detail=printable(entrant.detail),
            cautions=list(entrant.cautions),
            rating=float(ratings[n]),
            rating_margin=tally.margin(spread[n, n]),
            tied_with_next=is_tied,
            **overall,
            **_intervals(tally.of_agent(n), luck_free.of_agent(n) if luck_free else None),
            first=_rates(by_seat[0]),
            second=_rates(by_seat[1]),
            **fields | _exact(plan, entries, entrant),
        )
        agents.append(row)
    index, pairings = {entrant.label: n for n, entrant in enumerate(plan.entrants)}, []
    for pairing in plan.ranked:
        a, b = index[pairing.a.label], index[pairing.b.label]
        figures = tally.of_pairing(a, b), luck_free.of_pairing(a, b) if luck_free else None
        pairings.append(_pairing(plan, entries, pairing, counts[a, b], _intervals(*figures)))
    return agents, pairings


def _without_void_pairings(plan: Plan, entries: Mapping[str, Entry]) -> Plan:
    """Between two agents that never made a legal move the second seat wins, which means nothing."""
    conducts = {entrant.label: _conduct(plan, entries, entrant) for entrant in plan.entrants}
    movers = {label for label, conduct in conducts.items() if conduct["moves"]}
    kept = copy.copy(plan)
    kept.ranked = [p for p in plan.ranked if movers & {p.a.label, p.b.label}]
    still_playing = {entrant.label for p in kept.ranked for entrant in (p.a, p.b)}
    return kept if len(still_playing) == len(plan.entrants) else plan


def _pairing(
    plan: Plan, entries: Mapping[str, Entry], pairing: Pairing, by_seat: Ints, intervals: Fields
) -> PairingResult:
    counts, games = by_seat.sum(axis=0).tolist(), plan.config.games
    row = PairingResult(
        a=pairing.a.label,
        b=pairing.b.label,
        games=games,
        wins=counts[WIN],
        losses=counts[LOSS],
        ties=counts[TIE],
        score=(counts[WIN] + counts[TIE] / 2) / games,
        score_margin=intervals["score_margin"],
    )
    if plan.scoring != PLAIN:
        row.update(intervals)
        traced = [entries[pairing.key(b)].arrays for b in plan.blocks if b.start < TRACED_GRIDS]
        if all("traces" in arrays for arrays in traced):
            seats = np.concatenate([arrays["traces"] for arrays in traced]).T
            row.distinct_games = sum(len(np.unique(seat)) for seat in seats)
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
        "reasons": [printable(reason) for reason in reasons][:3],
        "seconds_a_move": seconds / moves if seconds else None,
    }


def _regret(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    pairing = plan.for_regret.get(entrant.label)
    if pairing is None:
        known = 0.0 if plan.for_regret else None  # only `optimal` itself is not judged
        return {"regret": known, "regret_margin": known, "blunders": []}
    found = [entries[pairing.key(block)] for block in plan.blocks]
    regret = RunningMean.of((entry.arrays["regret"] for entry in found), ONE_GAME)
    blunders = (entry.facts["conduct"][pairing.judged]["blunder"] for entry in found)
    return {
        "regret": regret.mean,
        "regret_margin": regret.margin(0.0 if plan.scoring == PLAIN else None),
        "blunders": worst_blunders(blunders),
    }


def _exact(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    if not (plan.exact_ranges and entrant.exact):
        return {}
    found = [entries[plan.exact_key(entrant, numbers)] for numbers in plan.exact_ranges]
    if failures := [entry.facts["failure"] for entry in found if "failure" in entry.facts]:
        return {"exact_failure": printable(failures[0])}
    exact: dict[str, Any] = {"grids": plan.exact_ranges[-1].stop}
    gaps = np.concatenate([entry.arrays["gaps"] for entry in found])
    for name, by_grid in zip(
        ("regret", "exploitability"), gaps.T[: 1 + plan.exploitability], strict=False
    ):
        exact[name], exact[f"{name}_margin"] = mean_gap(by_grid)
    blunders = worst_blunders(blunder for entry in found for blunder in entry.facts["blunders"])
    return {"exact": ExactGaps(**exact), "blunders": blunders}


def worst_blunders(blunders: Iterable[dict[str, Any] | None]) -> list[dict[str, Any]]:
    """The costliest few, one a board."""
    by_board: dict[str, dict[str, Any]] = {}
    for blunder in sorted(filter(None, blunders), key=lambda b: -b["loss"] * (b["visits"] or 1)):
        by_board.setdefault(blunder["board"], blunder)
    return list(by_board.values())[:BLUNDERS]
