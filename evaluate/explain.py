"""Show why an agent moves as it does, beside the optimal values."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from evaluate.flags import BoardFlags, Rule
from ptt_env.agent.base import Agent, ask
from ptt_env.loading.registry import make_player
from ptt_env.positions.base import Positions
from ptt_env.render.scene import Scene, whole_percent
from ptt_env.render.text import as_text
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.settings import Option
from ptt_support.terminal import print_table


@dataclass(frozen=True, kw_only=True)
class Flags(BoardFlags):
    agent: Annotated[str | None, Option("the agent to explain", positional=True)] = None
    rule: Rule = "standard"
    program: Annotated[bool, Option("print only the ProbLog program, to run with `problog`")] = (
        False
    )


def _explain(agent: Agent, position: Positions, seed: int, own: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {"agent": str(agent), "detail": agent.detail, "measure": "its score"}
    found |= own.get("keys", {})
    # The same seed twice, so that a search's scores are those behind its move.
    scores = own["scores"] if own else agent.scores(position, np.random.default_rng(seed))
    columns = {"score": scores, "probability": ask(agent, position, np.random.default_rng(seed))}
    if position.game.solvable:
        columns["optimal"] = position.move_values()
    found["moves"] = [
        {"move": position.game.move_name(action), "action": action}
        | {k: None if np.isnan(v[0, action]) else float(v[0, action]) for k, v in columns.items()}
        for action in np.flatnonzero(position.legal[0]).tolist()
    ]
    return found


def _print(found: dict[str, Any], agent: Agent, position: Positions, words: Sequence[str]) -> None:
    print(as_text(Scene(position.game, position.state(0), position.grids[0])))
    print(f"\n{agent}{f' ({agent.detail})' if agent.detail else ''} is x.", *words, sep="\n")
    best = max(move.get("optimal", 0) for move in found["moves"])
    rows = []
    for move in found["moves"]:
        score = "" if move["score"] is None else f"{move['score']:.6f}"
        plays = f"{whole_percent(move['probability'])}%" if move["probability"] else ""
        rows.append([move["move"], score, plays])
        if "optimal" in move:
            rows[-1] += [f"{move['optimal']:.4f}", f"{best - move['optimal']:.4f}"]
    headers = ["move", found["measure"], "plays", "optimal value", "gives away"]
    print()
    print_table(headers[: len(rows[0])], rows)


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "explain", __doc__))
    if flags.agent is None:
        raise PttError("name an agent, as in `ptt explain win-fast --board xox..oxo.`")
    agent = make_player(flags.agent)
    position = flags.position()
    agent.prepare(position.game)
    agent.begin_game()
    own = agent.explain_move(position)
    if flags.program:
        if "program" not in own:
            raise PttError(f"{agent} is not a ProbLog strategy, so it has no program")
        print(own["program"], end="")
    elif flags.json:
        print(json.dumps(_explain(agent, position, flags.seed, own), indent=2))
    else:
        _print(_explain(agent, position, flags.seed, own), agent, position, own.get("words", ()))


if __name__ == "__main__":
    main()
