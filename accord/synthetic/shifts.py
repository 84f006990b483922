"""Distribution shifts: target marginals for some columns, with the conditionals unchanged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from accord.data.encoding import format_level, get_numeric_values, is_categorical
from accord.data.sample_weights import get_sample_weights
from accord.data.schema import Schema
from accord.errors import InputError, format_option, match_choice
from accord.formatting import format_cell
from accord.synthetic.marginals import (
    MIN_MASS,
    MarginalConstraint,
    MeanConstraint,
    NormalConstraint,
    ShareConstraint,
)
from accord.synthetic.reweighting import compute_density_ratio

NUMBER_PATTERN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
SWEEP_STEPS = 10
RAKING_ITERATIONS = 30


@dataclass(frozen=True)
class Shift:
    """A target distribution: marginal `constraints`, or the distribution of the table `like`."""

    specs: dict[str, str]  # by column, as the user wrote them
    constraints: tuple[MarginalConstraint, ...] = ()
    like: pd.DataFrame | None = None
    like_weights: np.ndarray | None = None
    weight_column: str | None = None  # of the tables that are reweighted

    @property
    def columns(self) -> list[str]:
        if self.like is not None:
            return list(self.like)
        return [constraint.column for constraint in self.constraints]

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={spec}" for name, spec in self.specs.items())

    def compute_weights(self, table: pd.DataFrame) -> np.ndarray:
        """Return weights of shape (n_rows,) and mean 1. Raking meets several constraints.

        The weights include the sample weights, so the constraints hold in the weighted population.
        """
        weights = get_sample_weights(table, self.weight_column)
        if self.like is not None:
            weights *= compute_density_ratio(table, self.like, weights, self.like_weights)
        iteration_count = RAKING_ITERATIONS if len(self.constraints) > 1 else 1
        for constraint in self.constraints * iteration_count:
            values = table[constraint.column]
            # Under a numeric constraint, rows with a missing value keep their total weight.
            mask = values.notna().to_numpy() | isinstance(constraint, ShareConstraint)
            if mask.any():
                previous = weights[mask]
                adjusted = previous * constraint.compute_factors(values[mask], previous)
                weights[mask] = adjusted * (previous.sum() / max(adjusted.sum(), MIN_MASS))
        weights = np.where(weights > 1e-9 * weights.max(), weights, 0)
        return weights / (weights.mean() or 1)


def parse_shift(specs: Mapping[Any, Any], test_table: pd.DataFrame, schema: Schema) -> Shift:
    """Parse one spec a column: `+5` (mean), `50~3` (normal) or `CATEGORY:0.6` (share)."""
    text_specs = {
        schema.find_column(name, "shift"): (
            f"{spec:+}" if isinstance(spec, int | float) else str(spec).strip()
        )
        for name, spec in specs.items()
    }
    constraints = [_parse_spec(test_table, name, spec, schema) for name, spec in text_specs.items()]
    return Shift(text_specs, tuple(constraints), weight_column=schema.weight_column)


def create_sweep(
    column_name: str, test_table: pd.DataFrame, schema: Schema, base_shift: Shift
) -> list[Shift]:
    """Return `base_shift` combined with each of `SWEEP_STEPS` normal targets for one column.

    The means span one standard deviation on each side of the column's mean, and each target has a
    quarter of the column's standard deviation.
    """
    name = schema.find_column(column_name, "sweep")
    values = _get_numeric_column(test_table[name], schema, format_option("sweep", name))
    if name in base_shift.specs:
        raise InputError(
            f"{format_option('sweep')} and {format_option('shift')} both name {name!r}. "
            "Remove it from one of them."
        )
    column_mean, column_std = _compute_moments(test_table, name, schema)
    decimals = int(2 - np.floor(np.log10(column_std / 4)))
    std = round(column_std / 4, decimals)
    means = column_mean + column_std * np.linspace(-1, 1, SWEEP_STEPS)
    shifts = []
    for mean in means.round(decimals):
        normal = NormalConstraint(
            column=name, mean=mean, std=std, low=values.min(), high=values.max()
        )
        specs = {name: f"{mean:.12g}~{std:.12g}"} | base_shift.specs
        shifts.append(
            Shift(specs, (normal, *base_shift.constraints), weight_column=schema.weight_column)
        )
    return shifts


def draw_rejection_sample(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a mask that accepts each row with probability `weight / weights.max()`."""
    return rng.random(len(weights)) * weights.max() < weights


def apply_mean_shift(
    table: pd.DataFrame, shift: Shift, weights: np.ndarray, schema: Schema
) -> pd.DataFrame | None:
    """Translate each shifted numeric feature to its mean under `weights`; change nothing else.

    Return None if `shift` has no such feature.
    """
    share_columns = {
        constraint.column
        for constraint in shift.constraints
        if isinstance(constraint, ShareConstraint)
    }
    names = [
        name
        for name in shift.columns
        if name in schema.features and not is_categorical(table[name]) and name not in share_columns
    ]
    if not names:
        return None
    shifted_table = table.copy()
    for name in names:
        values = table[name]
        weighted_mean = (values * weights).sum() / weights[values.notna()].sum()
        shifted_table[name] += np.nan_to_num(
            weighted_mean - _compute_moments(table, name, schema)[0]
        )
    return shifted_table


def _compute_moments(table: pd.DataFrame, name: str, schema: Schema) -> tuple[float, float]:
    """Return the mean and the standard deviation of column `name` under the sample weights."""
    values = table[name]
    if schema.weight_column is None:
        return values.mean(), values.std()
    weights = get_sample_weights(table, schema.weight_column) * values.notna()
    mean = (values * weights).sum() / weights.sum()
    return mean, np.sqrt(((values - mean) ** 2 * weights).sum() / weights.sum())


def _parse_spec(table: pd.DataFrame, name: str, spec: str, schema: Schema) -> MarginalConstraint:
    column = table[name]
    option = format_option("shift", f"{name}={spec}")
    if share_match := re.fullmatch(rf"(.*):\s*({NUMBER_PATTERN})", spec, re.DOTALL):
        return _create_share_constraint(column, share_match[1], float(share_match[2]), option)

    values = _get_numeric_column(column, schema, option)
    low, high = values.min(), values.max()
    normal_match = re.fullmatch(rf"([-+]?{NUMBER_PATTERN})\s*~\s*({NUMBER_PATTERN})", spec)
    constraint: MeanConstraint | NormalConstraint
    if re.fullmatch(rf"[-+]{NUMBER_PATTERN}", spec):
        constraint = MeanConstraint(name, _compute_moments(table, name, schema)[0] + float(spec))
    elif normal_match and 1e-30 < (std := float(normal_match[2])) < 1e30:
        mean = float(normal_match[1])
        constraint = NormalConstraint(column=name, mean=mean, std=std, low=low, high=high)
    else:
        raise InputError(
            f"{option} matches none of {name}=+5, {name}=50~3 and {name}=CATEGORY:0.6."
        )
    if not low <= constraint.mean <= high:
        raise InputError(
            f"{option} requires a mean of {constraint.mean:.6g}, but the test set ranges from "
            f"{low:.6g} to {high:.6g}. No rows support that mean: use a smaller shift."
        )
    return constraint


def _create_share_constraint(
    column: pd.Series, value_text: str, share: float, option: str
) -> ShareConstraint:
    distinct_values = column.reset_index(drop=True).dropna().drop_duplicates()
    index_by_text = {format_cell(value): index for index, value in distinct_values.items()}
    error_prefix = f"{option}: the test set has no row with"
    row_index = index_by_text[
        match_choice(format_level(value_text, column), index_by_text, error_prefix)
    ]
    if share > 1 or (column == column.iloc[row_index]).all():
        raise InputError(f"{option} requires a share from 0 to 1, and rows with other values.")
    return ShareConstraint(str(column.name), get_numeric_values(column)[row_index], share)


def _get_numeric_column(column: pd.Series, schema: Schema, option: str) -> pd.Series:
    """Return the non-missing values of `column`, which must be numeric and not constant."""
    if is_categorical(column) or schema.columns[str(column.name)].kind == "date":
        example = format_option("shift", f"{column.name}=CATEGORY:0.6")
        raise InputError(f"{option} requires a numeric column. For categories use {example}.")
    if column.nunique() < 2:
        raise InputError(f"{option}: the column is constant in the test set.")
    return column.dropna()
