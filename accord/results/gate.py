"""The results of the release gate: waivers, and the comparison with the champion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto


class WaiverState(StrEnum):
    """What a waiver did in one run."""

    APPLIED = auto()
    EXPIRED = auto()  # it would have applied to a result that now blocks
    UNMATCHED = auto()


@dataclass(frozen=True, kw_only=True)
class WaiverRecord:
    """One waiver and its effect. `expires` is the last day on which it applies, in ISO format."""

    check: str
    column: str | None
    reason: str | None
    expires: str | None
    state: WaiverState


@dataclass(frozen=True, kw_only=True)
class PairedDifference:
    """The challenger's score minus the champion's on the same rows, with a 95% interval.

    `p_value` is one-sided, for a worse challenger, and adjusted for multiple comparisons.
    """

    rows: int
    challenger: float
    champion: float
    difference: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True, kw_only=True)
class WorseSubgroup(PairedDifference):
    """A subgroup in which the challenger is worse. Only `p_value` allows for the search."""

    where: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class ChampionComparison(PairedDifference):
    """The comparison on all test rows, and the worse subgroups out of `subgroups_searched`."""

    margin: float
    changed_share: float  # of the predictions
    subgroups: Sequence[WorseSubgroup] = ()
    subgroups_searched: int = 0
