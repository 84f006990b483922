"""Constraints on one column's marginal distribution, each met by reweighting rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from accord.data.encoding import bin_column, get_numeric_values

MAX_TILT = 200  # per standard deviation
MAX_SUBDIVISIONS = 17  # of a bin: half standard deviations from -4 to 4
MIN_MASS = 1e-300  # prevents division by zero


class MarginalConstraint(Protocol):
    """A target for the weighted distribution of `column`."""

    @property
    def column(self) -> str: ...

    def compute_factors(self, values: pd.Series, weights: np.ndarray) -> np.ndarray:
        """Return the multipliers of `weights`, of shape (n_rows,), that meet the target."""


@dataclass(frozen=True)
class MeanConstraint:
    """A target mean, met by exponential tilting."""

    column: str
    mean: float

    def compute_factors(self, values: pd.Series, weights: np.ndarray) -> np.ndarray:
        standardized = (values.to_numpy() - self.mean) / (values.std() or 1)

        def compute_tilt(slope: float) -> np.ndarray:
            exponents = slope * standardized
            return np.exp(exponents - exponents.max())

        def compute_mean_error(slope: float) -> float:
            return float((weights * compute_tilt(slope)) @ standardized)

        if compute_mean_error(-MAX_TILT) * compute_mean_error(MAX_TILT) >= 0:
            # The target mean is outside the range of these rows.
            return compute_tilt(MAX_TILT if compute_mean_error(0) < 0 else -MAX_TILT)
        slope = brentq(compute_mean_error, -MAX_TILT, MAX_TILT, maxiter=500, disp=False)
        return compute_tilt(slope)


@dataclass(frozen=True, kw_only=True)
class NormalConstraint:
    """A normal distribution truncated to [`low`, `high`], met by post-stratification."""

    column: str
    mean: float
    std: float
    low: float
    high: float

    def compute_factors(self, values: pd.Series, weights: np.ndarray) -> np.ndarray:
        strata = self._assign_strata(values)
        centers = np.bincount(strata, values.to_numpy()) / np.bincount(strata)
        midpoints = (centers[1:] + centers[:-1]) / 2
        edges = np.r_[self.low, midpoints, self.high].clip(self.low, self.high)
        target_masses = np.diff(ndtr((edges - self.mean) / self.std))
        return (target_masses / np.maximum(np.bincount(strata, weights), MIN_MASS))[strata]

    def _assign_strata(self, values: pd.Series) -> np.ndarray:
        """Return dense, ordered codes of quantile bins, which keep the weights even.

        A bin wider than `std` cannot follow the density, so it is subdivided.
        """
        bins = bin_column(values, min(100, max(2, len(values) // 10)))
        ranges = values.groupby(bins).agg(["min", "max"])
        is_wide = np.isin(bins, ranges.index[ranges["max"] - ranges["min"] > self.std])
        z_scores = ((values.to_numpy() - self.mean) / self.std).clip(-4, 4)
        subdivisions = np.floor(z_scores * 2).astype(int) + MAX_SUBDIVISIONS // 2
        sparse_codes = bins * MAX_SUBDIVISIONS + subdivisions * is_wide
        return (np.cumsum(np.bincount(sparse_codes) > 0) - 1)[sparse_codes]


@dataclass(frozen=True)
class ShareConstraint:
    """A target share of rows with one value."""

    column: str
    value: float  # as encoded by `get_numeric_values`
    share: float

    def compute_factors(self, values: pd.Series, weights: np.ndarray) -> np.ndarray:
        indicator = (get_numeric_values(values) == self.value).astype(int)
        masses = np.maximum(np.bincount(indicator, weights, 2), MIN_MASS)
        return ([1 - self.share, self.share] / masses)[indicator]
