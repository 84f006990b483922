"""The result of `augment`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from accord.results.commands import ScoringResult

NO_CHANGE, THRESHOLD, CLASS_WEIGHT = "none", "threshold", "class_weight"
OVERSAMPLE, SMOTE = "oversample", "smote"


@dataclass(frozen=True, kw_only=True)
class MethodGain:
    """One model's test score under one method of handling class imbalance.

    Attributes
    ----------
    gain, low, high : float
        The improvement over `NO_CHANGE`, with its 95% interval. Positive is better for a loss too.
    calibration_error, calibration_change : float
        The expected calibration error, and its increase over `NO_CHANGE`. NaN unless the model
        predicts probabilities.
    """

    method: str
    model: str
    value: float
    gain: float
    low: float
    high: float
    calibration_error: float
    calibration_change: float

    def format_gain(self) -> str:
        """Return `gain (low to high)` with three decimals, or more if all three are below 0.01."""
        if math.isnan(self.low):
            return f"{self.gain:z.3f}"
        magnitude = max(abs(self.low), abs(self.high)) or 1.0
        spec = f"z.{max(3, 1 - math.floor(math.log10(magnitude)))}f"
        return f"{self.gain:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True, kw_only=True)
class AugmentationResult(ScoringResult):
    """The result of `augment`. `recommended` is the method for the focus model."""

    augmentation: Sequence[MethodGain]
    recommended: str
