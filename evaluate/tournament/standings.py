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
    AgentResult,
    ExactGaps,
    ExactRates,
    PairingResult,
    SeatResult,
)
from evaluate.tournament.store import StoredResult
from evaluate.tournament.tally import Pair, Tally
from evaluate.tournament.tasks import Pairing, as_duel, exact_key
from ptt_support.commands import printable

Fields = dict[str, Any]  # some of an `AgentResult`'s


def standings(
    plan: Plan, stored: Mapping[str, StoredResult]
) -> tuple[list[AgentResult], list[PairingResult]]:
    numbers = range(len(plan.entrants))
    index = {entrant.label: n for n, entrant in enumerate(plan.entrants)}
    pairs = {(index[pairing.a.label], index[pairing.b.label]): pairing for pairing in plan.ranked}
    summaries = _without_void_pairings({k: _summary(plan, stored, p) for k, p in pairs.items()})
    counts = np.zeros((len(numbers), 2, 3), np.int64)  # games by agent, seat and outcome
    for (a, b), summary in summaries.items():
        counts[a] += summary.by_seat
        counts[b] += summary.by_seat[::-1, ::-1]
    conducts = [_conduct(summaries, n) for n in numbers]
    tally = Tally(summaries, luck_free=False)
    luck_free = Tally(summaries, luck_free=True) if plan.scoring == LUCK_FREE else None
    sound = [n for n in numbers if conducts[n].forfeits <= counts[n].sum() / 2]
    ratings, spread = (luck_free or tally).ratings(sound)
    order = sorted(numbers, key=lambda n: -round(float(ratings[n]), 6))
    agents = []
    for rank, (n, below) in enumerate(itertools.zip_longest(order, order[1:]), 1):
        entrant = plan.entrants[n]
        conduct = conducts[n]
        is_tied = False
        if below is not None:
            variance_of_gap = spread[n, n] + spread[below, below] - 2 * spread[n, below]
            is_tied = bool(ratings[n] - ratings[below] <= tally.margin(variance_of_gap))
        if is_tied and luck_free:  # near-perfect agents differ mostly against each other
            is_tied = not luck_free.clearly_beats(n, below)
        fields: Fields = _regret(plan, stored, entrant) | _exact(plan, stored, entrant)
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
        steadier = luck_free.of_pairing(*pair) if luck_free else None
        intervals = _intervals(tally.of_pairing(*pair), steadier)
        pairings.append(_pairing(plan, stored, pairs[pair], summary, intervals))
    return agents, pairings


def _summary(plan: Plan, stored: Mapping[str, StoredResult], pairing: Pairing) -> Summary:
    return Summary(as_duel(stored[pairing.key(block)]) for block in plan.blocks)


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
    """The fields for two scores, each given with its margin."""
    score, margin = counted
    fields = {
        "score_margin": margin,
        "score_low": as_score(score - margin),
        "score_high": as_score(score + margin),
    }
    if luck_free:
        fields["luck_free_score"], fields["luck_free_margin"] = luck_free
    return fields


def _pairing(
    plan: Plan,
    stored: Mapping[str, StoredResult],
    pairing: Pairing,
    summary: Summary,
    intervals: Fields,
) -> PairingResult:
    counts = summary.counts
    games = plan.config.games
    row = PairingResult(
        a=pairing.a.label,
        b=pairing.b.label,
        games=games,
        **counts,
        score=(counts["wins"] + counts["ties"] / 2) / games,
        **intervals,
    )
    traced = [duel.traces for duel in summary.duels if duel.traces is not None]
    if len(traced) == sum(block.start < TRACED_GRIDS for block in plan.blocks):
        row.distinct_games = sum(len(np.unique(seat)) for seat in np.concatenate(traced).T)
    keys = (Pairing(pairing.a, pairing.b).key(numbers, "exact") for numbers in plan.exact_ranges)
    parts = [stored[key].arrays for key in keys if key in stored]
    if parts and all(parts):
        win, loss, tie = np.concatenate([part["rates"] for part in parts]).mean(axis=0).tolist()
        row.exact = ExactRates(score=win + tie / 2, win=win, loss=loss, tie=tie)
    return row


def _regret(plan: Plan, stored: Mapping[str, StoredResult], entrant: Entrant) -> Fields:
    pairing = plan.for_regret.get(entrant.label)
    if pairing is None or pairing.judged is None:
        known = 0.0 if plan.for_regret else None  # only `optimal` itself is not judged
        return {"regret": known, "regret_margin": known, "blunders": []}
    summary = _summary(plan, stored, pairing)
    regret, margin = summary.regret()
    blunders = summary.blunders(plan.game, pairing.judged)
    return {"regret": regret, "regret_margin": margin, "blunders": blunders}


def _exact(plan: Plan, stored: Mapping[str, StoredResult], entrant: Entrant) -> Fields:
    if not (plan.exact_ranges and entrant.exact):
        return {}
    found = [stored[exact_key(entrant, part, plan.exploitability)] for part in plan.exact_ranges]
    failures = [result.facts["failure"] for result in found if "failure" in result.facts]
    if failures:
        return {"exact_failure": printable(failures[0])}
    exact: dict[str, Any] = {"grids": plan.exact_ranges[-1].stop}
    gaps = np.concatenate([result.arrays["gaps"] for result in found])
    exact["regret"], exact["regret_margin"] = mean_gap(gaps[:, 0])
    if plan.exploitability:
        exact["exploitability"], exact["exploitability_margin"] = mean_gap(gaps[:, 1])
    blunders = (blunder for result in found for blunder in result.facts["blunders"])
    return {"exact": ExactGaps(**exact), "blunders": worst_blunders(plan.game, blunders)}
