"""Builds a model's input frame: its columns by name, in its order and in its dtypes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.errors import InputError, format_option
from accord.formatting import format_cell, format_names, normalize_text
from accord.io.readers import normalize_column_names
from accord.suites.adapters.base import Adapter, Categories


def match_input_columns(
    adapter: Adapter, schema: Schema, option_name: str
) -> dict[str, str] | None:
    """Map each column that the model names to its feature name, in the model's order.

    An exact match precedes one that ignores case and equates spaces with underscores. Return None
    if the model gets every column that is not withheld, in the order of the table.
    """
    if not (feature_names := adapter.feature_names):
        return None
    by_key = {_normalize_name(name): name for name in schema.columns}
    matches = {
        name: name.strip() if name.strip() in schema.columns else by_key.get(_normalize_name(name))
        for name in feature_names
    }
    unmatched = [name for name, column in matches.items() if column is None]
    if unmatched and adapter.requires_all_features:
        raise InputError(
            f"{format_option(option_name)} needs the columns {format_names(unmatched)}, which the "
            f"table lacks. It has {format_names(schema.columns, 12)}."
        )
    return None if unmatched else {str(column): name for name, column in matches.items()}


def _normalize_name(name: str) -> str:
    return re.sub(r"\s", "_", normalize_text(name.strip()))


def select_inputs(
    schema: Schema, split: DataSplit, feature_names: Mapping[str, str] | None
) -> pd.DataFrame:
    """Return the keys of `feature_names`, renamed to its values, in the user's original dtypes."""
    names = list(feature_names or ())
    if not names or not all(name in split.table for name in names):
        feature_names = None
        names = [
            name
            for name in schema.columns
            if name not in schema.withheld_columns and name in split.table
        ]
    frame = _read_columns(schema, split, names)
    if feature_names is None or list(map(str, frame.columns)) == list(feature_names.values()):
        return frame
    return frame.set_axis(list(feature_names.values()), axis=1)


def _read_columns(schema: Schema, split: DataSplit, names: list[str]) -> pd.DataFrame:
    if split.source_frame is None:
        return schema.restore_table(split.table[names])[names]
    source_names = normalize_column_names(split.source_frame.columns)
    indices_by_name = {normalize_text(name): index for index, name in enumerate(source_names)}
    exact_indices = {name: index for index, name in enumerate(source_names)}
    column_indices = [
        exact_indices[name] if name in exact_indices else indices_by_name[normalize_text(name)]
        for name in names
    ]
    frame = split.source_frame.iloc[split.table.index - 1, column_indices].reset_index(drop=True)
    has_same_names = [source_names[index] for index in column_indices] == names
    return frame if has_same_names else frame.set_axis(names, axis=1)


def resolve_category_dtypes(
    categories: Categories, train_inputs: pd.DataFrame
) -> dict[Any, pd.CategoricalDtype]:
    """Return each column's dtype. Categories that the model does not store are those of train."""
    return {
        name: train_inputs[name].astype("category").dtype
        if values is None
        else pd.CategoricalDtype(pd.Index(values))
        for name, values in categories.items()
    }


def cast_categories(
    inputs: pd.DataFrame, dtypes: Mapping[Any, pd.CategoricalDtype]
) -> pd.DataFrame:
    """Convert the columns in `dtypes`. A value that is not a category becomes missing."""
    converted = inputs.copy(deep=False)
    for name, dtype in dtypes.items():
        inverse, values = pd.factorize(inputs[name])
        codes = _find_category_codes(values.tolist(), dtype.categories.tolist())
        converted[name] = pd.Categorical.from_codes(np.array([*codes, -1])[inverse], dtype=dtype)
    return converted


def _find_category_codes(values: Sequence[Any], categories: Sequence[Any]) -> list[int]:
    """Match exactly, or else as text: a CSV file does not distinguish 1 from "1"."""
    exact_codes = {category: code for code, category in enumerate(categories)}
    text_codes = {format_cell(category): code for code, category in enumerate(categories)}
    return [exact_codes.get(value, text_codes.get(format_cell(value), -1)) for value in values]
