"""Accord tells whether a model's test score can be believed."""

from accord import testing
from accord.api.auditing import audit, monitor
from accord.api.augmentation import augment
from accord.api.estimation import shift, subgroups
from accord.api.generation import drift, generators, synthesize
from accord.errors import InputError
from accord.reports.report import Report, load
from accord.version import __version__

__all__ = [
    "InputError",
    "Report",
    "__version__",
    "audit",
    "augment",
    "drift",
    "generators",
    "load",
    "monitor",
    "shift",
    "subgroups",
    "synthesize",
    "testing",
]
