"""Conversion of synthetic rows to a `DataSplit` for scoring, or to a table for export."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from accord.data.columns import Column
from accord.data.encoding import is_categorical
from accord.data.schema import Schema
from accord.data.split import DataSplit, Role, create_split


def get_modeled_columns(schema: Schema, extra_columns: Iterable[str] = ()) -> list[str]:
    """Return the columns that a generator is fitted on, with predictions and the target last."""
    last_columns = [*schema.prediction_columns, schema.target.name]
    input_columns = dict.fromkeys([*extra_columns, *schema.features])
    if schema.weight_column:
        input_columns[schema.weight_column] = None
    return [name for name in input_columns if name not in last_columns] + last_columns


def create_synthetic_split(
    name: str,
    table: pd.DataFrame,
    real: DataSplit,
    schema: Schema,
    rng: np.random.Generator,
    role: Role = Role.SYNTHETIC,
) -> DataSplit:
    """Return the synthetic `table` as a split with every column of `real`.

    Columns that were not modeled are copied from random real rows, in case a model reads them.
    """
    unmodeled = real.table.drop(columns=[column for column in table if column in real.table])
    filler = unmodeled.iloc[rng.integers(len(real), size=len(table))].reset_index(drop=True)
    full_table = pd.concat([table.reset_index(drop=True), filler], axis=1)
    if len(probability_columns := list(schema.prediction_columns)) > 1:
        probabilities = full_table[probability_columns].clip(1e-9)
        full_table[probability_columns] = probabilities.div(probabilities.sum(axis=1), axis=0)
    if weight_column := schema.weight_column:  # a generator may leave the range of the weights
        real_weights = real.table[weight_column]
        weights = full_table[weight_column].fillna(real_weights.mean())
        full_table[weight_column] = weights.clip(real_weights.min(), real_weights.max())
    full_table.index += 1
    split = create_split(name, role, full_table, schema)
    if schema.group_column and schema.group_column not in table:
        # A missing group makes each synthetic row its own cluster.
        return replace(split, group_codes=np.full(len(table), -1, np.intp))
    return split


def stack_tables(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Return the concatenation of `tables`, and each table's row indices in it."""
    end_offsets = np.cumsum([len(table) for table in tables])
    return pd.concat(tables), np.split(np.arange(end_offsets[-1]), end_offsets[:-1])


def add_sequential_identifiers(
    synthetic_table: pd.DataFrame, real_table: pd.DataFrame, columns: Mapping[str, Column]
) -> tuple[pd.DataFrame, dict[str, Column]]:
    """Fill `columns` with row numbers, as real identifiers and free text identify people.

    Return the table, and `columns` without their real values. Integers remain integers.
    """
    table = synthetic_table.copy(deep=False)
    row_indices = np.arange(len(table))
    numbered_columns = {}
    for name, column in columns.items():
        is_integer = column.is_integer or types.is_integer_dtype(column.dtype)
        if is_categorical(real_table[name]) and not is_integer:
            identifiers = "synthetic-" + pd.Index(row_indices + 1).astype(str)
            table[name] = pd.Categorical.from_codes(row_indices, identifiers)
        else:
            table[name] = row_indices + 1.0
        numbered_columns[name] = replace(
            column, is_integer=is_integer, is_code=False, original_values={}, original_cells=None
        )
    return table, numbered_columns
