"""Random streams for compiled code (SplitMix64).

A stream is a one-element array, because handing a NumPy generator to a kernel costs more than a
whole step. Any stream can be started directly from a key and a number, which is how a game's luck
depends on nothing but the seed and the game's number.
"""

import contextlib
import hashlib
import random
import sys
from collections.abc import Iterator
from typing import SupportsInt

import numpy as np

from ptt_support.arrays import Floats, Stream
from ptt_support.compiled import inline, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


def key(*parts: object) -> int:
    """A 63-bit key for a seed and a purpose, such as `key(seed, "grids")`."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def scramble(seed: SupportsInt) -> int:
    """Spread neighbouring seeds far apart in the stream."""
    bits = int(seed)
    return (bits ^ bits >> 64) * 0xD1342543DE82EF95 % 2**64


def seed_globals(seed: int) -> None:
    """Seed the global generators, which users' code may draw from."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


@contextlib.contextmanager
def globals_kept() -> Iterator[None]:
    """After this block, the global generators go on from where they were before it."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if "torch" in sys.modules:
            generator = sys.modules["torch"].default_generator
            stack.callback(generator.set_state, generator.get_state())
        yield


def new_stream(rng: np.random.Generator) -> Stream:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inline
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def start_stream(stream: Stream, stream_key: int, number: int) -> None:
    stream[0] = _mix(_mix(np.uint64(stream_key)) + np.uint64(number) * _STEP)


@kernel
def start_streams(streams: Stream, stream_key: int, first: int) -> None:
    """Start `streams`, shape (n, 1), at the numbers from `first` on."""
    for row in range(len(streams)):
        start_stream(streams[row], stream_key, first + row)


@inline
def draw_bits(stream: Stream) -> np.uint64:
    stream[0] += _STEP
    return _mix(stream[0])


@inline
def skip_draws(stream: Stream, count: int) -> np.uint64:
    """Pass over some draws, and return the place from which `draw_after` gives them.

    Made that way, no draw has to wait for the one before it, and grids come three times as fast.
    """
    place: np.uint64 = stream[0]
    stream[0] = place + np.uint64(count) * _STEP
    return place


@inline
def draw_after(place: np.uint64, earlier: int) -> np.uint64:
    return _mix(place + np.uint64(earlier + 1) * _STEP)


@inline
def uniform(stream: Stream) -> float:
    return int(np.int64(draw_bits(stream) >> np.uint64(11))) * 2.0**-53


@inline
def below(stream: Stream, limit: int) -> int:
    """An integer from 0 to `limit` − 1, for a limit far under 2³²."""
    return int(np.int64(draw_bits(stream) >> np.uint64(32))) * limit >> 32


@inline
def draw_outcome(stream: Stream, odds: Floats) -> int:
    """GOOD, NEUTRAL or BAD, for one cell's three odds."""
    draw = uniform(stream)
    is_not_good = draw >= odds[0]
    is_bad = (draw >= odds[0] + odds[1]) & (odds[2] > 0)  # rounding can leave the sum below 1
    return int(is_not_good) + int(is_bad)
