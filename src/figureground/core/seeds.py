"""Independent random streams, named by purpose, from one seed."""

import hashlib
from collections.abc import Iterator

import numpy as np


def derive_seed(seed: int, *purpose: object) -> int:
    """A 63-bit seed, so that adding one random choice never shifts another."""
    digest = hashlib.sha256(repr((int(seed), *map(str, purpose))).encode()).digest()
    return int.from_bytes(digest[:8], "little") >> 1


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))


def shuffled_draws(
    rows: np.ndarray, count: int, first_step: int, seed: int, *purpose: object
) -> Iterator[np.ndarray]:
    """`count` rows a step, from one shuffled epoch after another."""
    epoch, used = divmod(first_step * count, len(rows))
    waiting = random_stream(seed, *purpose, epoch).permutation(rows)[used:]
    while True:
        while len(waiting) < count:
            epoch += 1
            waiting = np.append(waiting, random_stream(seed, *purpose, epoch).permutation(rows))
        yield waiting[:count]
        waiting = waiting[count:]
