"""The minority rows that each resampling method adds to one training fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.synthetic.constraints import Constraint
from accord.synthetic.differences import DifferenceGenerator, encode_differences, select_anchors
from accord.synthetic.generators import Generator
from accord.synthetic.sampling import sample_constrained_rows
from accord.synthetic.smote import fit_smote
from accord.synthetic.splits import create_synthetic_split, get_modeled_columns

MIN_GENERATOR_CLASS_ROWS = 500  # of a class that is undersampled for a generator
MAX_CLASS_ROWS = 10**9  # prevents an integer overflow under extreme weights


def count_missing_rows(
    y_true: np.ndarray, max_total: int, sample_weight: np.ndarray | None = None
) -> dict[int, int]:
    """Return, by class code, the rows that raise each class of `y_true` to the largest one.

    The counts are scaled down to at most `max_total` in all. An absent class gets none. Under
    `sample_weight` (n,), the total weights are equalized, by rows of their class's mean weight.
    """
    counts = np.bincount(y_true)
    totals = np.bincount(y_true, sample_weight)
    required_counts = counts * totals.max() / np.where(counts > 0, totals, 1)
    missing_counts = np.rint(np.minimum(required_counts - counts, MAX_CLASS_ROWS)).astype(int)
    if missing_counts.sum() > max_total:
        missing_counts = missing_counts * max_total // missing_counts.sum()
    return {code: count for code, count in enumerate(missing_counts.tolist()) if count}


@dataclass(frozen=True, kw_only=True)
class FoldBalancer:
    """Creates `row_counts[code]` rows of each class, from the rows `train_mask` of `train` only.

    Each `sample_` method returns one table for each class, with every column of `train`.
    """

    schema: Schema
    train: DataSplit
    train_mask: np.ndarray
    row_counts: Mapping[int, int]
    constraints: Sequence[Constraint]

    def sample_copies(self, rng: np.random.Generator) -> list[pd.DataFrame]:
        return [
            self.train.table.iloc[rng.choice(self._get_class_indices(code), row_count)]
            for code, row_count in self.row_counts.items()
        ]

    def sample_smote(self, rng: np.random.Generator) -> list[pd.DataFrame]:
        *features, _ = self._get_columns()
        code_columns = [name for name in features if self.schema.columns[name].is_code]
        tables = []
        for code in self.row_counts:
            class_rows = self.train.table.iloc[self._get_class_indices(code)]
            generator = fit_smote(class_rows[features], code_columns, rng)
            tables.append(self._sample_class(generator, code, rng))
        return tables

    def select_generator_rows(self, rng: np.random.Generator) -> pd.DataFrame:
        """Return the fold's rows with the largest class undersampled to the second largest.

        Fitted on all rows, a generator spends its capacity on the class that is never sampled.
        """
        counts = np.bincount(self.train.labels[self.train_mask], minlength=2)
        max_count = max(MIN_GENERATOR_CLASS_ROWS, np.sort(counts)[-2])
        indices = [
            rng.permutation(self._get_class_indices(code))[:max_count]
            for code in range(len(counts))
        ]
        return self.train.table.iloc[np.sort(np.concatenate(indices))][self._get_columns()]

    def encode_generator_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the `table` of `select_generator_rows` as a generator is fitted on it."""
        return encode_differences(table, self._select_anchors(table))

    def sample_generator(
        self, fitted: Generator, table: pd.DataFrame, rng: np.random.Generator
    ) -> list[pd.DataFrame]:
        """Sample from a generator that was `fitted` on `encode_generator_rows(table)`."""
        anchors = self._select_anchors(table)
        generator = DifferenceGenerator(generator=fitted, table=table, anchors=anchors)
        return [self._sample_class(generator, code, rng) for code in self.row_counts]

    def _sample_class(
        self, generator: Generator, code: int, rng: np.random.Generator
    ) -> pd.DataFrame:
        real = self.train.select_rows(self._get_class_indices(code))
        condition = real.table[[self.schema.target.name]][:1].reset_index(drop=True)
        row_count = self.row_counts[code]
        rows = sample_constrained_rows(generator, row_count, condition, self.constraints, rng)
        split = create_synthetic_split(real.name, rows, real, self.schema, rng)
        return split.table[list(real.table)]

    def _select_anchors(self, table: pd.DataFrame) -> dict[str, str]:
        return select_anchors(table, self.constraints, self.schema, [self.schema.target.name])

    def _get_class_indices(self, code: int) -> np.ndarray:
        return np.flatnonzero(self.train_mask & (self.train.labels == code))

    def _get_columns(self) -> list[str]:
        """Return the columns to generate, with the target last."""
        constrained = {name for rule in self.constraints for name in rule.input_columns}
        extra_columns = constrained.difference(self.schema.features)
        return get_modeled_columns(
            self.schema, [name for name in self.train.table if name in extra_columns]
        )
