"""The regret of each game's reference agents. It is stored, since 4×4 is slow to measure."""

import functools
from pathlib import Path
from typing import Any

from ptt_support.records import Record
from ptt_support.storage import read_record

FILE = Path(__file__).with_name("references.json")  # by `python -m benchmarks.references`


class Reference(Record):
    regret: float
    regret_by_game: list[float] | None


@functools.cache
def stored_references() -> dict[str, Any]:
    return dict(read_record(FILE, "references")["games"])


def references(game: str, validation: bool) -> dict[str, Reference]:
    """By the agent's name. A game that has none, or that is not one of ours, gives none."""
    found = stored_references().get(game, {}).get("validation" if validation else "test", {})
    return {agent: Reference(**figures) for agent, figures in found.items()}
