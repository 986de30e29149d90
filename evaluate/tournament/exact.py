"""What a worker does for `--exact`: the exact figures of entrants and pairings on a few grids."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluate.analysis.blunders import BlunderSearch
from evaluate.analysis.chunks import chunks
from evaluate.analysis.meeting import Meeting
from evaluate.analysis.reach import TooManyBoards, meet_where_reachable
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.store import Entry
from evaluate.tournament.tasks import BLUNDERS, Done, Pairing, agent_of
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats

Key = str | tuple[str, str]  # an entrant's label, or a pairing's two


def exact_key(entrant: Entrant, grids: range, exploitability: bool) -> str:
    kind = "exact agent" if exploitability else "exact regret"
    return repr((kind, entrant.identity, grids.start, grids.stop))


@dataclass(frozen=True)
class ExactTask:
    game: Game
    numbers: range
    grids: Floats
    exploitability: bool
    entrants: list[Entrant]
    pairings: list[Pairing]

    def run(self) -> Done:
        involved = [
            *self.entrants,
            *(e for pairing in self.pairings for e in (pairing.a, pairing.b)),
        ]
        agents = {e.label: agent_of(e, self.game) for e in involved}
        findings = _Findings(agents, [(p.a.label, p.b.label) for p in self.pairings])
        (findings.sweep if self.exploitability else findings.follow)(self.game, self.grids)
        done = Done(len(self.numbers))
        for entrant in self.entrants:
            key = exact_key(entrant, self.numbers, self.exploitability)
            done.entries[key] = findings.of_agent(entrant.label, self.game, self.grids)
        for pairing in self.pairings:
            entry = findings.of_pairing(pairing.a.label, pairing.b.label)
            done.entries[pairing.key(self.numbers, "exact")] = entry
        return done


class _Findings:
    """An agent that fails loses its own figures and those of its pairings, and no others."""

    def __init__(self, agents: dict[str, Agent], pairs: list[tuple[str, str]]) -> None:
        self.agents, self.pairs = agents, pairs
        keys: list[Key] = [*agents, *pairs]
        self.meetings: dict[Key, list[Meeting]] = {key: [] for key in keys}
        self.failures: dict[Key, str] = {}

    def sweep(self, game: Game, grids: Floats) -> None:
        for chunk in chunks(game, grids):
            policies = {}
            for label in self.agents.keys() - self.failures.keys():
                try:
                    policies[label] = policy = chunk.policy(self.agents[label])
                except AgentError as error:
                    self.failures[label] = str(error)
                    continue
                meeting = chunk.meet(policy, chunk.optimal, with_costs=True)
                meeting.worst = chunk.worst_score(policy)
                self.meetings[label].append(meeting)
            for a, b in self.pairs:
                if a in policies and b in policies:
                    self.meetings[a, b].append(chunk.meet(policies[a], policies[b]))

    def follow(self, game: Game, grids: Floats) -> None:
        solved = GridBatch(game, grids)
        for key, meetings in self.meetings.items():
            is_pair = isinstance(key, tuple)
            a, b = (
                (self.agents[each] for each in key)
                if is_pair
                else (self.agents[str(key)], Optimal())
            )
            try:
                meetings.append(meet_where_reachable(a, b, solved, with_costs=not is_pair))
            except AgentError as error:
                self.failures[key] = str(error)
            except TooManyBoards:
                self.failures[key] = f"{a} reaches too many boards, so it has only an estimate"

    def of_agent(self, label: str, game: Game, grids: Floats) -> Entry:
        if label in self.failures:
            return Entry({"failure": self.failures[label]}, {})
        search, gaps = BlunderSearch(game), np.empty((0, 2))
        for meeting in self.meetings[label]:
            search.add(meeting.costs, len(gaps))
            gaps = np.concatenate([gaps, meeting.gaps.mean(axis=(1, 2))])
        blunders = [vars(each) for each in search.worst(self.agents[label], grids, BLUNDERS)]
        return Entry({"blunders": blunders}, {"gaps": gaps})

    def of_pairing(self, a: str, b: str) -> Entry:
        arrays: dict[str, Any] = {}
        if not self.failures.keys() & {a, b, (a, b)}:
            arrays["rates"] = np.concatenate([each.mean_rates for each in self.meetings[a, b]])
        return Entry({}, arrays)
