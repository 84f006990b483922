"""Selects the sampling design of a split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from accord.data.split import DataSplit, get_cluster_ids
from accord.harness.exchangeable import ClusteredDesign, IndependentDesign
from accord.harness.sampling_design import Fold, SamplingDesign
from accord.harness.time_ordered import TimeOrderedDesign, create_time_ordered_design

__all__ = [
    "ClusteredDesign",
    "Fold",
    "IndependentDesign",
    "SamplingDesign",
    "TimeOrderedDesign",
    "compute_design_effect",
    "create_design",
    "create_designs",
    "create_time_ordered_design",
]

MIN_RECURRING_SHARE = 0.1  # of the test rows, for a panel to be about its existing groups


def create_design(split: DataSplit) -> SamplingDesign:
    """Return the design of `split`, with one entry for each row."""
    group_ids = None if split.group_codes is None else get_cluster_ids(split)
    if split.timestamps is not None:
        return create_time_ordered_design(split.timestamps, group_ids)
    if group_ids is None:
        return IndependentDesign(np.arange(len(split)))
    return ClusteredDesign(group_ids)


def create_designs(splits: Sequence[DataSplit]) -> list[SamplingDesign]:
    """Return the designs under which the first of `splits` is compared with the others.

    If the second split consists of new groups, the folds must hold out whole groups, so that
    timestamps are ignored.
    """
    if len(splits) > 1 and splits[0].timestamps is not None:
        known_codes, codes = splits[0].group_codes, splits[1].group_codes
        if known_codes is not None and codes is not None:
            is_recurring = np.isin(codes, known_codes) & (codes >= 0)
            if is_recurring.mean() < MIN_RECURRING_SHARE:
                splits = [replace(split, timestamps=None) for split in splits]
    return [create_design(split) for split in splits]


def compute_design_effect(design: SamplingDesign, values: np.ndarray) -> float:
    """Return the variance of the mean of `values` (n,) relative to independent rows, at least 1."""
    if design.has_independent_rows or not np.ptp(values) > 0:
        return 1.0
    variance = design.compute_mean_variance(values - values.mean())
    return max(1.0, variance * len(values) / values.var())
