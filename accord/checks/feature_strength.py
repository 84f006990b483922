"""Rank features by their univariate association with the target."""

import numpy as np

from accord.data.encoding import bin_column
from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.stats.transforms import (
    compute_centered_ranks,
    compute_explained_variance,
    encode_by_frequency,
)

MAX_SAMPLE_ROWS = 5000
MAX_CLASS_LEVELS = 10  # rarer classes are merged into one more level
MIN_ROWS_PER_BIN = 5


def compute_feature_strengths(
    split: DataSplit, schema: Schema, bin_count: int = 10
) -> dict[str, float]:
    """Return the share of the target's variance that each feature explains, strongest first.

    The share is the adjusted R² of a one-way ANOVA on up to `bin_count` quantile bins, or on the
    categories. The outcome is the target's rank, or its one-hot encoding if it is multiclass.
    """
    sample = split.subsample_rows(MAX_SAMPLE_ROWS)
    if schema.target.class_count > 2:
        class_levels = encode_by_frequency(sample.labels, MAX_CLASS_LEVELS)
        outcomes = np.eye(MAX_CLASS_LEVELS + 1)[class_levels]
    else:
        outcomes = compute_centered_ranks(sample.labels.astype(float))[:, None]
    bin_count = min(bin_count, max(2, len(sample) // MIN_ROWS_PER_BIN))
    strengths = {
        name: compute_explained_variance(bin_column(sample.table[name], bin_count), outcomes)
        for name in schema.features
    }
    return dict(sorted(strengths.items(), key=lambda item: -item[1]))
