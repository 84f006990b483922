"""The comparison of each subgroup's score with that of the best subgroup."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class GroupDisparity:
    """A group's score on its test rows, minus and over that of the group `best_where`.

    The 95% intervals hold simultaneously for all groups of the same columns, and refer to the
    group that is best in the population. An undefined or unbounded number is NaN.
    """

    model: str
    where: Mapping[str, str]
    best_where: Mapping[str, str]
    row_count: float
    value: float
    difference: float
    difference_low: float
    difference_high: float
    ratio: float
    ratio_low: float
    ratio_high: float
