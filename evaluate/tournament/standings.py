"""From stored duels to the content of `results.json`."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from evaluate.analysis.figures import mean_gap
from evaluate.arena.blunder import worst_blunders
from evaluate.arena.duels import TRACED_GRIDS, Conduct
from evaluate.arena.entrants import Entrant
from evaluate.arena.summary import Summary, as_score, conduct_over, rates_of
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
from evaluate.tournament.tally import Pair, Tally
from evaluate.tournament.tasks import Pairing, as_duel, exact_key
from ptt_support.commands import printable

Fields = dict[str, Any]  # some of an `AgentResult`'s


def standings(
    plan: Plan, entries: Mapping[str, Entry]
) -> tuple[list[AgentResult], list[PairingResult]]:
    numbers = range(len(plan.entrants))
    index = {entrant.label: n for n, entrant in enumerate(plan.entrants)}
    pairs = {(index[pairing.a.label], index[pairing.b.label]): pairing for pairing in plan.ranked}
    summaries = _without_void_pairings({k: _summary(plan, entries, p) for k, p in pairs.items()})
    counts = np.zeros((len(numbers), 2, 3), np.int64)  # games by agent, seat and outcome
    for (a, b), summary in summaries.items():
        counts[a] += summary.by_seat
        counts[b] += summary.by_seat[::-1, ::-1]
    conducts = [_conduct(summaries, n) for n in numbers]
    tally = Tally(summaries, False, plan.scoring == PLAIN)
    luck_free = Tally(summaries, True, False) if plan.scoring == LUCK_FREE else None
    sound = [n for n in numbers if conducts[n].forfeits <= counts[n].sum() / 2]
    ratings, spread = (luck_free or tally).ratings(sound)
    order = sorted(numbers, key=lambda n: -round(float(ratings[n]), 6))
    agents = []
    for rank, (n, below) in enumerate(itertools.zip_longest(order, order[1:]), 1):
        entrant, conduct = plan.entrants[n], conducts[n]
        is_tied = below is not None and bool(
            ratings[n] - ratings[below]
            <= tally.margin(spread[n, n] + spread[below, below] - 2 * spread[n, below])
        )
        if is_tied and luck_free:  # near-perfect agents differ mostly against each other
            is_tied = not luck_free.clearly_beats(n, below)
        fields: Fields = _regret(plan, entries, entrant) | _exact(plan, entries, entrant)
        fields |= conduct.faults
        row = AgentResult(
            rank=rank,
            name=entrant.label,
            detail=printable(entrant.detail),
            cautions=entrant.cautions,
            rating=float(ratings[n]),
            rating_margin=tally.margin(spread[n, n]),
            tied_with_next=is_tied,
            **rates_of(counts[n].sum(axis=0)),
            **_intervals(tally.of_agent(n), luck_free.of_agent(n) if luck_free else None),
            first=SeatResult(**rates_of(counts[n, 0])),
            second=SeatResult(**rates_of(counts[n, 1])),
            moves=conduct.moves - conduct.forfeits,
            reasons=[printable(reason) for reason in conduct.reasons[:3]],
            seconds_a_move=conduct.seconds / conduct.moves if conduct.seconds else None,
            **fields,
        )
        agents.append(row)
    pairings = []
    for pair, summary in summaries.items():
        figures = tally.of_pairing(*pair), luck_free.of_pairing(*pair) if luck_free else None
        pairings.append(_pairing(plan, entries, pairs[pair], summary, _intervals(*figures)))
    return agents, pairings


def _summary(plan: Plan, entries: Mapping[str, Entry], pairing: Pairing) -> Summary:
    return Summary(as_duel(entries[pairing.key(block)]) for block in plan.blocks)


def _conduct(summaries: Mapping[Pair, Summary], agent: int) -> Conduct:
    own = (each.conducts(pair.index(agent)) for pair, each in summaries.items() if agent in pair)
    return conduct_over([*itertools.chain(*own)])


def _without_void_pairings(summaries: dict[Pair, Summary]) -> dict[Pair, Summary]:
    """Between two agents that never made a legal move the second seat wins, which means nothing."""
    conducts = {n: _conduct(summaries, n) for n in {*itertools.chain(*summaries)}}
    movers = {n for n, conduct in conducts.items() if conduct.moves > conduct.forfeits}
    kept = {pair: summary for pair, summary in summaries.items() if movers & {*pair}}
    return kept if {*itertools.chain(*kept)} == conducts.keys() else summaries


def _intervals(counted: tuple[float, float], luck_free: tuple[float, float] | None) -> Fields:
    """From scores with their margins."""
    score, half = counted
    ends = {"score_low": as_score(score - half), "score_high": as_score(score + half)}
    steadier = (
        {"luck_free_score": luck_free[0], "luck_free_margin": luck_free[1]} if luck_free else {}
    )
    return {"score_margin": half} | ends | steadier


def _pairing(
    plan: Plan, entries: Mapping[str, Entry], pairing: Pairing, summary: Summary, intervals: Fields
) -> PairingResult:
    counts, games = summary.counts, plan.config.games
    row = PairingResult(
        a=pairing.a.label,
        b=pairing.b.label,
        games=games,
        **counts,
        score=(counts["wins"] + counts["ties"] / 2) / games,
        score_margin=intervals["score_margin"],
    )
    if plan.scoring != PLAIN:
        row.update(intervals)
        traced = [duel.traces for duel in summary.duels if duel.traces is not None]
        if len(traced) == sum(block.start < TRACED_GRIDS for block in plan.blocks):
            row.distinct_games = sum(len(np.unique(seat)) for seat in np.concatenate(traced).T)
    keys = (Pairing(pairing.a, pairing.b).key(numbers, "exact") for numbers in plan.exact_ranges)
    parts = [entries[key].arrays for key in keys if key in entries]
    if parts and all(parts):
        win, loss, tie = np.concatenate([part["rates"] for part in parts]).mean(axis=0).tolist()
        row.exact = ExactRates(score=win + tie / 2, win=win, loss=loss, tie=tie)
    return row


def _regret(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    pairing = plan.for_regret.get(entrant.label)
    if pairing is None or pairing.judged is None:
        known = 0.0 if plan.for_regret else None  # only `optimal` itself is not judged
        return {"regret": known, "regret_margin": known, "blunders": []}
    summary = _summary(plan, entries, pairing)
    regret, margin = summary.regret(0.0 if plan.scoring == PLAIN else None)
    return {"regret": regret, "regret_margin": margin, "blunders": summary.blunders(pairing.judged)}


def _exact(plan: Plan, entries: Mapping[str, Entry], entrant: Entrant) -> Fields:
    if not (plan.exact_ranges and entrant.exact):
        return {}
    found = [entries[exact_key(entrant, part, plan.exploitability)] for part in plan.exact_ranges]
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
