"""The Matthews correlation coefficient, in Gorodkin's form for any number of classes."""

from dataclasses import dataclass

import numpy as np

from accord.metrics.base import Predictions


@dataclass(frozen=True)
class MatthewsScorer:
    """The correlation of the one-hot codes of `y_true` and `y_pred`, both of shape (n,)."""

    y_true: np.ndarray
    y_pred: np.ndarray
    class_count: int

    def _compute_shares(self, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the accuracy, and the shares (class_count,) of true and of predicted classes."""
        shares = weights / weights.sum()
        return (
            shares @ (self.y_true == self.y_pred),
            np.bincount(self.y_true, shares, self.class_count),
            np.bincount(self.y_pred, shares, self.class_count),
        )

    def compute_score(self, weights: np.ndarray) -> float:
        """Return NaN if `y_true` is constant, and 0 if only `y_pred` is."""
        if not weights.any():
            return np.nan
        accuracy, actual, predicted = self._compute_shares(weights)
        true_variance, predicted_variance = 1 - actual @ actual, 1 - predicted @ predicted
        if min(true_variance, predicted_variance) < 1e-12:
            return np.nan if true_variance < 1e-12 else 0.0
        return float((accuracy - actual @ predicted) / np.sqrt(true_variance * predicted_variance))

    def compute_influence(self, weights: np.ndarray) -> np.ndarray:
        accuracy, actual, predicted = self._compute_shares(weights)
        true_variance, predicted_variance = 1 - actual @ actual, 1 - predicted @ predicted
        if min(true_variance, predicted_variance) < 1e-12:
            return np.zeros(len(weights))
        chance_terms = predicted[self.y_true] + actual[self.y_pred] - 2 * actual @ predicted
        covariance_terms = (self.y_true == self.y_pred) - accuracy - chance_terms
        scale_terms = (actual[self.y_true] - actual @ actual) / true_variance + (
            predicted[self.y_pred] - predicted @ predicted
        ) / predicted_variance
        scale = np.sqrt(true_variance * predicted_variance)
        return covariance_terms / scale + self.compute_score(weights) * scale_terms


def bind_matthews_correlation(
    y_true: np.ndarray, predictions: Predictions, _: object
) -> MatthewsScorer:
    assert predictions.labels is not None
    return MatthewsScorer(y_true, predictions.labels, predictions.values.shape[1])
