"""Evaluations of generators, and descriptions of drift streams."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from accord.results.checks import Status


@dataclass(frozen=True, kw_only=True)
class Fidelity:
    """How closely synthetic rows match the real rows that the generator was fitted on."""

    shape_similarity: float
    pair_similarity: float
    copy_rate: float
    expected_copy_rate: float
    missing_categories: Mapping[str, Sequence[str]]
    collapsed_columns: Sequence[str]
    column_similarities: Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How well a set of rows reproduces the models' scores on the oracle."""

    error: float
    subgroup_error: float
    shift_error: float
    utility: float
    violation_rate: float


@dataclass(frozen=True, kw_only=True)
class Memorization:
    """The measures of `privacy.memorization`, with 95% intervals.

    The near copies are those of any real set. The DCR share and the membership AUC are for the
    set `set_name`, and are NaN without held-out rows.
    """

    is_memorized: bool
    set_name: str
    near_copy_rate: float
    near_copy_rate_low: float
    near_copy_rate_high: float
    expected_near_copy_rate: float
    dcr_share: float = math.nan
    dcr_share_low: float = math.nan
    dcr_share_high: float = math.nan
    membership_auc: float = math.nan
    membership_auc_low: float = math.nan
    membership_auc_high: float = math.nan


@dataclass(frozen=True, kw_only=True)
class GeneratorEvaluation:
    """One generator's measures, averaged over its fits. `synthesize` measures no agreement."""

    name: str
    seconds: float | None
    losses: Mapping[str, Sequence[float]]
    fidelity: Fidelity
    verdict: Status | None = None
    detection_auc: float | None = None
    agreement: Agreement | None = None
    fit_errors: Sequence[float] | None = None  # `agreement.error` of each fit
    error_low: float | None = None
    error_high: float | None = None
    memorization: Memorization | None = None  # of the fit that copies most

    @property
    def is_rejected(self) -> bool:
        """Whether the generator copies real rows and fails."""
        is_memorized = self.memorization is not None and self.memorization.is_memorized
        return is_memorized and self.verdict is Status.FAIL


@dataclass(frozen=True, kw_only=True)
class GeneratorComparison:
    """How much smaller one generator's error is than the next one's, with Welch's interval."""

    better: str
    worse: str
    difference: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, kw_only=True)
class ColumnDependence:
    """Tests of whether the drifting column depends on `column`."""

    column: str
    explained_variance: float
    p_anova: float
    p_levene: float
    is_used: bool = False


@dataclass(frozen=True, kw_only=True)
class StreamYear:
    """One year of a drift stream. `mean` is a share where a category drifts."""

    name: str
    row_count: int
    is_drifting: bool
    mean: float
