"""Encodes typed columns as one float32 matrix for the reference models, fitted within a fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from accord.stats.transforms import compute_explained_variance

MAX_FEATURES = 64
MAX_OUTCOME_COLUMNS = 8  # the number of target encodings of one categorical column
MAX_SELECTION_ROWS = 4000
SELECTION_BIN_COUNT = 12
SMOOTHING = 10  # the weight of the global mean in a category's mean, in rows
CROSS_FIT_FOLD_COUNT = 5


@dataclass(frozen=True, kw_only=True)
class EncodedFold:
    """The inputs of the reference models for one fold.

    Attributes
    ----------
    x_train : ndarray of shape (train_count, feature_count)
        In random order, so that any prefix is a random sample.
    y_train : ndarray of shape (train_count,)
    x_held_out : ndarray of shape (held_out_count, feature_count)
    relevance : ndarray of shape (feature_count,)
        Each feature's association with the target, scaled to a maximum of 1.
    class_count : int
        0 for regression.
    sample_weight : ndarray of shape (train_count,) or None
    """

    x_train: np.ndarray
    y_train: np.ndarray
    x_held_out: np.ndarray
    relevance: np.ndarray
    class_count: int
    sample_weight: np.ndarray | None = None


def encode_fold(
    columns: Sequence[np.ndarray],
    y_true: np.ndarray,
    class_count: int,
    train_indices: np.ndarray,
    held_out_indices: np.ndarray,
    rng: np.random.Generator,
) -> EncodedFold:
    """Select the `MAX_FEATURES` most informative columns and encode them.

    Parameters
    ----------
    columns : sequence of ndarray of shape (n,)
        Floats, which are standardized, or integer category codes, which are target-encoded.
    y_true : ndarray
        Read only at `train_indices`.
    train_indices, held_out_indices : ndarray
        Indices into `columns`. `train_indices` must be in random order.
    """
    train_count = len(train_indices)
    outcomes = _encode_outcomes(y_true[train_indices], class_count, rng)
    sample, sample_outcomes = train_indices[:MAX_SELECTION_ROWS], outcomes[:MAX_SELECTION_ROWS]
    strengths = np.array(
        [
            compute_explained_variance(_bin_values(values[sample]), sample_outcomes)
            for values in columns
        ]
    )
    selected = np.sort(np.argsort(-strengths, kind="stable")[:MAX_FEATURES])

    row_indices = np.r_[train_indices, held_out_indices]
    features: list[np.ndarray] = []
    feature_strengths: list[float] = []
    for column_index in selected.tolist():
        values = columns[column_index][row_indices]
        if values.dtype == float:
            encoded = _standardize_values(values, train_count)
        else:
            encoded = _encode_categories(values, outcomes)
        features += encoded
        feature_strengths += [strengths[column_index]] * len(encoded)

    matrix = np.array(features or [np.zeros(len(row_indices))], np.float32).T
    relevance = np.array(feature_strengths or [0.0]) + 1 / len(sample)
    return EncodedFold(
        x_train=np.ascontiguousarray(matrix[:train_count]),
        y_train=y_true[train_indices],
        x_held_out=np.ascontiguousarray(matrix[train_count:]),
        relevance=((relevance / relevance.max()) ** 0.25).astype(np.float32),
        class_count=class_count,
    )


def _encode_outcomes(y_true: np.ndarray, class_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the target as columns: itself, one-hot, or a random projection of many classes."""
    if class_count <= 2:
        return y_true[:, None].astype(float)
    if class_count <= MAX_OUTCOME_COLUMNS:
        return np.eye(class_count)[y_true]
    return rng.standard_normal((class_count, MAX_OUTCOME_COLUMNS))[y_true]


def _bin_values(values: np.ndarray) -> np.ndarray:
    """Return quantile bin codes of floats, with a separate code for NaN. Codes are unchanged."""
    if values.dtype != float:
        return values
    edge_indices = np.arange(1, SELECTION_BIN_COUNT) * len(values) // SELECTION_BIN_COUNT
    edges = np.sort(values)[edge_indices]
    return np.searchsorted(edges, values) + SELECTION_BIN_COUNT * np.isnan(values)


def _standardize_values(values: np.ndarray, train_count: int) -> list[np.ndarray]:
    """Return the standardized `values` and a missing indicator, omitting a constant one.

    The first `train_count` values give the winsorized mean and scale. An arcsinh compresses
    outliers and keeps their order.
    """
    is_missing = np.isnan(values)
    indicators = [is_missing] if is_missing[:train_count].any() else []
    observed = values[:train_count][~is_missing[:train_count]]
    observed.sort()
    if not len(observed):
        return []
    if observed[-1] - observed[0] <= 1e-9 * abs(observed[0]):
        return indicators
    trim_count = len(observed) // 200
    winsorized = observed.clip(observed[trim_count], observed[-1 - trim_count])
    scale = winsorized.std() if winsorized[-1] > winsorized[0] else observed.std()
    standardized = ((values - winsorized.mean()) / (3 * scale)).clip(-1e6, 1e6).astype(np.float32)
    standardized[is_missing] = 0
    return [3 * np.arcsinh(standardized), *indicators]


def _encode_categories(codes: np.ndarray, outcomes: np.ndarray) -> list[np.ndarray]:
    """Return one smoothed target encoding of `codes` (n,) for each column of `outcomes`.

    `outcomes` belongs to the first, training, codes. Where categories are small, those rows are
    cross-fitted, so that a row's outcome does not leak into its encoding.
    """
    train_count, level_count = len(outcomes), codes.max() + 1
    train_codes = codes[:train_count]
    counts = np.bincount(train_codes, minlength=level_count)
    use_cross_fitting = np.count_nonzero(counts) > train_count / 50
    cells = train_codes * CROSS_FIT_FOLD_COUNT + np.arange(train_count) % CROSS_FIT_FOLD_COUNT
    out_of_fold_counts = counts[train_codes] - np.bincount(cells)[cells]
    encodings = []
    for outcome in (outcomes - outcomes.mean(axis=0)).T:
        sums = np.bincount(train_codes, outcome, level_count)
        means = (sums / (counts + SMOOTHING))[codes]
        if use_cross_fitting:
            out_of_fold_sums = sums[train_codes] - np.bincount(cells, outcome)[cells]
            means[:train_count] = out_of_fold_sums / (out_of_fold_counts + SMOOTHING)
        if (scale := means[:train_count].std()) > 1e-12:
            encodings.append(means / scale)
    return encodings
