"""The stability of one feature, or of a model's score, between the training and test sets."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stability:
    """A population stability index, and the adjusted p-value of the drift test.

    `source` is "feature", or for the score of the model `name`, "fitted" or "held_out".
    """

    source: str
    name: str
    psi: float
    p_value: float | None = None
    is_drifted: bool = False
