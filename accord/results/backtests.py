"""The scores of forward-chained backtests, and of the out-of-time test that follows them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BacktestWindow:
    """A score with its 95% interval, and the baseline's score, from `start` to `end` inclusive."""

    start: float
    end: float
    is_test: bool
    row_count: int
    value: float
    low: float
    high: float
    baseline_value: float


@dataclass(frozen=True, kw_only=True)
class Backtests:
    """The windows of one model in time order. The last is the test set.

    `baseline` is "last value" or "seasonal". If `has_dates`, times are seconds since 1970 in UTC.
    `time_columns` is empty if time is the row order.
    """

    model: str
    baseline: str
    time_columns: Sequence[str]
    has_dates: bool
    windows: Sequence[BacktestWindow]
