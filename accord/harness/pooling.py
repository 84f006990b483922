"""Concatenates splits, and their predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from accord.data.split import DataSplit, Role, create_split
from accord.harness.cross_validation import Harness
from accord.harness.predictions import FoldPredictions
from accord.metrics.base import Predictions


def pool_splits(harness: Harness, name: str, splits: Sequence[DataSplit]) -> DataSplit:
    """Stack the shared columns of `splits`. The user's model gets the first split's dtypes."""
    table = pd.concat([split.table for split in splits], join="inner", ignore_index=True)
    table.index += 1
    source_frame = None
    if harness.user_model is not None and splits[0].source_frame is not None:
        inputs = [harness.user_model.get_inputs(harness.schema, split) for split in splits]
        # `concat` turns categoricals into objects where their categories differ.
        dtypes = dict.fromkeys(inputs[0].select_dtypes("category"), "category")
        source_frame = pd.concat(inputs, ignore_index=True).astype(dtypes)
    pooled = create_split(name, Role.POOLED, table, harness.schema, source_frame)
    is_weighted = any(split.sample_weight is not None for split in splits)
    return replace(
        pooled,
        sample_weight=np.concatenate([split.weights for split in splits]) if is_weighted else None,
        group_codes=_concatenate_optional([split.group_codes for split in splits]),
        timestamps=_concatenate_optional([split.timestamps for split in splits]),
    )


def _concatenate_optional(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
    present = [array for array in arrays if array is not None]
    return np.concatenate(present) if len(present) == len(arrays) else None


def pool_predictions(
    harness: Harness, name: str, first: FoldPredictions, second: FoldPredictions
) -> FoldPredictions:
    """Merge two labeled splits fold by fold. Their units stay distinct."""
    pooled = FoldPredictions(
        split=pool_splits(harness, name, [first.split, second.split]),
        row_indices=np.r_[first.row_indices, second.row_indices + len(first.split)],
        fold_indices=np.r_[first.fold_indices, second.fold_indices],
        y_true=np.r_[first.labels, second.labels],
        design=first.design.append_entries(second.design),
        predictions={
            model: Predictions.concatenate([predictions, second.predictions[model]])
            for model, predictions in first.predictions.items()
        },
        weights=np.r_[first.weights, second.weights],
    )
    return pooled.take_entries(np.argsort(pooled.fold_indices, kind="stable"))
