"""Reparameterization of two constrained columns, such as start and end, by their difference."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from accord.data.encoding import round_like_column
from accord.data.schema import Schema
from accord.synthetic.constraints import Constraint
from accord.synthetic.generators import Generator

MAX_SPREAD_RATIO = 0.5  # of the standard deviations of a difference and of its two columns
DIFFERENCE_SUFFIX = "\0difference"  # No column name has a NUL character.


@dataclass(frozen=True, kw_only=True)
class DifferenceGenerator:
    """A `Generator` that decodes the samples of one fitted on `encode_differences(table, ...)`."""

    generator: Generator
    table: pd.DataFrame
    anchors: dict[str, str]  # see `select_anchors`

    @property
    def losses(self) -> dict[str, list[float]]:
        return self.generator.losses

    def sample(self, row_count: int, rng: np.random.Generator) -> pd.DataFrame:
        return self._decode_rows(self.generator.sample(row_count, rng), rng)

    def sample_conditional(
        self, conditions: pd.DataFrame, rng: np.random.Generator
    ) -> pd.DataFrame:
        return self._decode_rows(self.generator.sample_conditional(conditions, rng), rng)

    def _decode_rows(self, encoded: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        rows = encoded.copy(deep=False)
        for name, anchor in self.anchors.items():
            real_column, differences = self.table[name], rows[name + DIFFERENCE_SUFFIX]
            values = round_like_column((rows[anchor] + differences).to_numpy(), real_column)
            if name in rows:
                values = np.where(rows[anchor].isna() & differences.notna(), rows[name], values)
                # SDV does not keep the missing values of different columns aligned.
                is_lost = np.isnan(values) & differences.notna().to_numpy()
                values[is_lost] = rng.choice(real_column.dropna(), is_lost.sum())
            rows[name] = values
        return rows[list(self.table)]


def select_anchors(
    table: pd.DataFrame,
    constraints: Sequence[Constraint],
    schema: Schema,
    fixed_columns: Collection[str],
) -> dict[str, str]:
    """Map each column to model as a difference to the column that is subtracted from it.

    Two columns that one inequality compares qualify if both are dates, or if their difference
    varies much less than they do: rejection sampling alone would widen that difference. No column
    in `fixed_columns` is replaced, and each anchor precedes the columns that depend on it.
    """
    anchors: dict[str, str] = {}
    for constraint in constraints:
        pair = [name for name in table if name in constraint.input_columns]
        if constraint.derived_column or len(pair) != 2 or not _is_coupled(table[pair], schema):
            continue
        if _find_root(pair[0], anchors) == _find_root(pair[1], anchors):
            continue  # Their difference already follows from others.
        for anchor, name in (pair, pair[::-1]):
            if name not in anchors and name not in fixed_columns:
                anchors[name] = anchor
                break
    order = TopologicalSorter({name: [anchor] for name, anchor in anchors.items()}).static_order()
    return {name: anchors[name] for name in order if name in anchors}


def encode_differences(table: pd.DataFrame, anchors: dict[str, str]) -> pd.DataFrame:
    """Replace each key of `anchors` by its difference, which is missing where the key is.

    Where only the anchor is missing, the column keeps its value and the difference is imputed.
    """
    columns = {}
    for name, values in table.items():
        if name in anchors:
            anchor_values = table[anchors[name]]
            differences = values - anchor_values
            columns[name + DIFFERENCE_SUFFIX] = differences.ffill().bfill().where(values.notna())
            values = values.where(anchor_values.isna())
        if name not in anchors or values.notna().any():
            columns[name] = values
    return pd.DataFrame(columns, copy=False)


def _is_coupled(pair: pd.DataFrame, schema: Schema) -> bool:
    differences = pair.iloc[:, 1] - pair.iloc[:, 0]
    if all(schema.columns[name].kind == "date" for name in pair):
        return bool(differences.notna().any())
    return bool(differences.std() < MAX_SPREAD_RATIO * pair.std().min())


def _find_root(name: str, anchors: dict[str, str]) -> str:
    while name in anchors:
        name = anchors[name]
    return name
