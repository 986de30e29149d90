"""The agent zoo. Each module is one agent, listed in the entry-point group `ptt.agents`."""

from ptt_env.loading.registry import make_agent as make
from ptt_env.loading.registry import names_for as names
from ptt_env.uses import ZOO, note_use

__all__ = ["make", "names"]

note_use(ZOO)
