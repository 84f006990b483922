"""Seeded random streams, deterministic subsampling, and summaries of sample weights."""

import random
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_GLOBAL_RNG_LOCK = threading.Lock()


def create_rng(seed: int, *purpose: object) -> np.random.Generator:
    """Return a generator that depends only on `seed` and `purpose`, not on execution order.

    `purpose` is hashed by its `repr`, so `1` and `np.int64(1)` give different streams.
    """
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


@contextmanager
def seed_global_rng(seed: int) -> Iterator[None]:
    """Seed the global NumPy and `random` states under a lock, and restore them on exit."""
    with _GLOBAL_RNG_LOCK:
        numpy_state, python_state = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)


def draw_systematic_sample(weights: np.ndarray, sample_size: int) -> np.ndarray:
    """Return `sample_size` sorted indices, each repeated in proportion to `weights` (n,)."""
    cumulative_weights = np.cumsum(weights)
    midpoints = (np.arange(sample_size) + 0.5) * cumulative_weights[-1] / sample_size
    return np.searchsorted(cumulative_weights, midpoints)


def get_stride_slice(row_count: int, max_count: int) -> slice:
    """Return the slice with the smallest step that keeps at most `max_count` of the rows."""
    return slice(None, None, max(1, -(-row_count // max_count)))


def compute_effective_sample_size(weights: np.ndarray) -> float:
    """Return Kish's effective sample size of `weights` (n,), or 0 if all are zero."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0.0


def compute_weighted_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the mean of `values` (n,) under `weights` (n,), or NaN if they sum to zero."""
    total_weight = weights.sum()
    return float(values @ weights / total_weight) if total_weight > 0 else np.nan
