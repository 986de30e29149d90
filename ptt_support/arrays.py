"""Names for the array types in signatures, and arrays that suit vector instructions."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Bytes = NDArray[np.int8]
Bools = NDArray[np.bool_]
Stream = NDArray[np.uint64]  # one element: the state of a random stream


def aligned_empty(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no vector of eight floats straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + 8)
    bytes_to_next_line = -spare.ctypes.data % 64
    skip = bytes_to_next_line // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


@functools.cache
def reuse_freed_memory() -> None:
    """Once glibc has freed one large array, it reuses smaller ones' memory without page faults."""
    np.empty(30 * 2**20, np.uint8)
