"""Undoes a valid resampling of the training set, so that it can be compared with the test set."""

from dataclasses import dataclass, replace

import numpy as np

from accord.checks.leakage.pooled_rows import pool_rows
from accord.checks.leakage.signatures.leak import PooledRows
from accord.checks.leakage.signatures.oversampling import OversamplingScan, scan_oversampling
from accord.checks.leakage.signatures.training_resampling import (
    TrainingResampling,
    detect_training_resampling,
)
from accord.data.dataset import Dataset
from accord.harness.cross_validation import CrossPredictions


@dataclass(frozen=True, kw_only=True)
class ResamplingInspection:
    """The search for resampled classes, and the data without generated training rows.

    `training` is None unless the training set alone was resampled.
    """

    scan: OversamplingScan
    training: TrainingResampling | None
    dataset: Dataset
    pooled_rows: PooledRows

    def match_class_shares(self, predictions: CrossPredictions) -> CrossPredictions:
        """Weight the classes of a resampled training set to their shares in the test set."""
        if self.training is None:
            return predictions
        train, test = predictions.splits["train"], predictions.splits["test"]
        class_count = self.dataset.schema.target.class_count
        train_counts, test_counts = (
            np.bincount(split.labels, split.weights, class_count)
            for split in (train.split, test.split)
        )
        # Half a row keeps a class that the test set lacks in the comparison.
        class_weights = np.maximum(test_counts, 0.5) / np.where(train_counts, train_counts, 1)
        row_weights = class_weights[train.split.labels] * train.split.weights
        reweighted = train.reweight_rows(row_weights / row_weights.mean())
        return replace(predictions, splits=predictions.splits | {"train": reweighted})


def inspect_resampling(dataset: Dataset) -> ResamplingInspection:
    """Search for resampled classes, and drop the rows generated in the training set alone."""
    rows = pool_rows(dataset)
    scan = scan_oversampling(rows)
    training = detect_training_resampling(rows, scan)
    if training is not None and training.is_generated.any():
        train = dataset.splits["train"].select_rows(np.flatnonzero(~training.is_generated))
        dataset = replace(dataset, splits=dataset.splits | {"train": train})
        rows = pool_rows(dataset)
    return ResamplingInspection(scan=scan, training=training, dataset=dataset, pooled_rows=rows)
