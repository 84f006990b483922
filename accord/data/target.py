"""The target column: its task, its classes, and the encoding of labels."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from accord.data.columns import BOOLEAN_DIGITS
from accord.formatting import format_cell, normalize_text


@dataclass(frozen=True, kw_only=True)
class Target:
    """The prediction target. `task` is "binary", "multiclass", "regression" or "none"."""

    name: str
    task: str
    classes: tuple[str, ...] = ()  # in a binary task, the positive class is second
    labels: tuple[Any, ...] = ()  # the classes as the user's model represents them

    @property
    def class_count(self) -> int:
        """The number of classes, which is 0 for regression."""
        return len(self.classes)

    def encode_labels(self, labels: Any) -> np.ndarray:
        """Return each label's index in `classes`, or -1. An exact match precedes a normalized."""
        exact_codes = {name: code for code, name in enumerate(self.classes)}
        normalized_codes = {normalize_label(name): code for code, name in enumerate(self.classes)}
        inverse, unique_labels = pd.factorize(pd.Series(labels))
        class_codes = [
            exact_codes.get(format_cell(label), normalized_codes.get(normalize_label(label), -1))
            for label in unique_labels.tolist()
        ]
        return np.array([*class_codes, -1])[inverse]

    def get_y_true(self, values: pd.Series) -> np.ndarray:
        """Return the class codes (-1 if missing) or the float values of a typed target column."""
        return values.array.codes.astype(np.intp) if self.classes else values.to_numpy(float)


def normalize_label(label: Any) -> str:
    """Return a key under which "Yes" equals "yes", and True, "1.0" and 1 are equal."""
    text = normalize_text(format_cell(label))
    return BOOLEAN_DIGITS.get(text, re.sub(r"^(-?\d+)\.0+$", r"\1", text))
