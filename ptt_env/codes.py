"""Names for the numbers in `info`. Each is NONE, or −1, while there is nothing to tell."""

from enum import IntEnum

from ptt_env.rules import base

__all__ = ["Outcome", "Reason", "Winner"]


class Outcome(IntEnum):
    """What the dice made of a move."""

    NONE = -1
    GOOD = base.GOOD
    NEUTRAL = base.NEUTRAL
    BAD = base.BAD


class Winner(IntEnum):
    """Where the caller plays both seats, x is PLAYER_0 and o is PLAYER_1."""

    NONE = -1
    AGENT = 0
    OPPONENT = 1
    TIE = 2
    PLAYER_0 = AGENT
    PLAYER_1 = OPPONENT


class Reason(IntEnum):
    """Why a game ended."""

    NONE = -1
    LINE = 0
    FULL_BOARD = 1
    ILLEGAL_MOVE = 2
