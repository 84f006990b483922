"""Notices about a loaded dataset: empty columns and one-sided categories."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accord.data.encoding import get_numeric_values, is_categorical
from accord.data.schema import Schema
from accord.formatting import format_names


def collect_dataset_notices(schema: Schema, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return notices about the target and the features in `tables`, keyed by split name."""
    notices = []
    for name in [schema.target.name, *schema.features]:
        columns = {split_name: table[name] for split_name, table in tables.items() if name in table}
        empty_splits = [split_name for split_name, column in columns.items() if column.isna().all()]
        if empty_splits:
            notices.append(f"Column {name!r} is empty in {' and '.join(empty_splits)}.")
        elif len(columns) > 1 and is_categorical(next(iter(columns.values()))):
            noun = "classes" if name == schema.target.name else "categories"
            notices += [
                f"Only {split_name} has these {noun} of {name!r}: {format_names(categories, 4)}."
                for split_name, categories in _find_exclusive_categories(columns).items()
            ]
    return notices


def _find_exclusive_categories(columns: Mapping[str, pd.Series]) -> dict[str, list[str]]:
    """Return, by split name, the categories that occur in no other split."""
    presence_masks = {}
    for split_name, column in columns.items():
        counts = np.bincount(get_numeric_values(column), minlength=len(column.cat.categories) + 1)
        presence_masks[split_name] = counts[1:] > 0
    is_exclusive = sum(presence_masks.values()) == 1
    return {
        split_name: list(columns[split_name].cat.categories[is_present & is_exclusive])
        for split_name, is_present in presence_masks.items()
        if (is_present & is_exclusive).any()
    }
