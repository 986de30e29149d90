"""`Option`, with which an agent's dataclass fields become options of its spec."""

from ptt_support.settings import Option

__all__ = ["Option"]
