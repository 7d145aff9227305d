"""The least time that the textbook's method could take here, from its arithmetic and its reading."""

import timeit
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

ROUNDS = 7
SIDE = 2048
BYTES_PER_THREAD = 1 << 28  # beyond any cache


@dataclass(frozen=True)
class Work:
    """For each row."""

    operations: float = 0
    bytes: float = 0


@dataclass(frozen=True)
class Machine:
    operations_per_second: float  # in float32
    bytes_per_second: float

    def floor(self, work: Work, rows: float) -> float:
        return rows * max(work.operations / self.operations_per_second, work.bytes / self.bytes_per_second)


def measure_machine(threads: int) -> Machine:
    matrix = np.ones((SIDE, SIDE), np.float32)
    multiplying = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=ROUNDS))
    parts = np.ones((threads, BYTES_PER_THREAD // 4), np.int32)
    with ThreadPoolExecutor(threads) as pool:
        reading = min(timeit.repeat(lambda: list(pool.map(np.max, parts)), number=1, repeat=ROUNDS))
    return Machine(2 * SIDE**3 / multiplying, parts.nbytes / reading)
