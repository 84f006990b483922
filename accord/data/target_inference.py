"""Inference of the task and its classes, run once for all splits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from accord import limits
from accord.data.columns import Column, TypedColumn
from accord.data.settings import LoadSettings
from accord.data.target import Target, normalize_label
from accord.errors import InputError, format_option, match_choice
from accord.formatting import format_cell, format_names
from accord.io.readers import RawTable

MAX_INTEGER_CLASSES = 20
QUOTES = "'\" "
PUNCTUATION = ".,;:!" + QUOTES


def infer_target(
    name: str, typed: TypedColumn, tables: Mapping[str, RawTable], settings: LoadSettings
) -> tuple[Target, TypedColumn]:
    """Return the target and its column: a Categorical over the classes, or floats for regression.

    Unless `settings.task` is set, a numeric target is regression if it has more than
    MAX_INTEGER_CLASSES integer values, or more than two values that are not all integers.
    """
    if typed.column.kind == "date":
        raise InputError(
            f"The target {name!r} holds dates. Convert it to a number, such as a count of days."
        )
    is_numeric = not isinstance(next(iter(typed.values.values())), pd.Categorical)
    if is_numeric:
        _validate_finite_target(name, typed, tables)
    unique_by_split = {
        split_name: pd.Series(values).dropna().unique()
        for split_name, values in typed.values.items()
    }
    unique_values = pd.unique(np.concatenate(list(map(np.asarray, unique_by_split.values()))))
    value_count = len(unique_values)
    if value_count < 2:
        cells = [format_cell(value) for value in unique_values.tolist()]
        content = f"only {format_names(cells)}" if cells else "no value"
        raise InputError(
            f"The target {name!r} holds {content}. It needs at least two distinct values."
        )
    is_integer = is_numeric and bool((unique_values % 1 == 0).all())
    is_continuous = is_numeric and value_count > (MAX_INTEGER_CLASSES if is_integer else 2)
    notices = []

    if settings.task == "regression" or (settings.task is None and is_continuous):
        if not is_numeric:
            raise InputError(
                f"Regression needs a numeric target, but {name!r} holds "
                f"{format_names(unique_values, 3)}."
            )
        _reject_binary_options(settings, "regression")
        if is_integer and not settings.task:
            notices.append(
                f"The target {name!r} has {value_count:,} distinct integer values, so the task is "
                "regression. --task overrides that."
            )
        target = Target(name=name, task="regression")
        return target, TypedColumn(typed.column, typed.values, tuple(notices))

    limits.enforce_limit(
        value_count, limits.MAX_CLASSES, f"Classes in {name!r}", f"Check {format_option('target')}."
    )
    class_names = _map_to_class_names(unique_values.tolist(), is_numeric=is_numeric)
    renamed_classes, notices = _match_class_spellings(
        {
            tables[split_name].label: {class_names[value] for value in values.tolist()}
            for split_name, values in unique_by_split.items()
            if len(values)
        }
    )
    class_names = {value: renamed_classes.get(label, label) for value, label in class_names.items()}
    classes = _order_classes(name, class_names, settings)
    task = "binary" if len(classes) == 2 else "multiclass"
    if is_integer and task == "multiclass" and not settings.task:
        notices.append(
            f"The target {name!r} has {len(classes)} distinct integer values, treated as classes. "
            "--task regression overrides that."
        )
    original_values = dict(typed.column.original_values)
    if is_numeric:
        original_values = {
            class_name: int(value) if is_integer else value
            for value, class_name in class_names.items()
        }
    column = Column(
        kind="categorical",
        description=f"{len(classes)} classes",
        dtype=typed.column.dtype,
        original_values=original_values,
    )
    labels = tuple(original_values.get(class_name, class_name) for class_name in classes)
    target = Target(name=name, task=task, classes=tuple(classes), labels=labels)
    return target, TypedColumn(column, _encode_classes(typed, class_names, classes), tuple(notices))


def _validate_finite_target(name: str, typed: TypedColumn, tables: Mapping[str, RawTable]) -> None:
    for split_name, values in typed.values.items():
        if (is_infinite := np.isinf(values)).any():
            table = tables[split_name]
            raise InputError(
                f"The target {name!r} is infinite in row "
                f"{table.cells.index[is_infinite.argmax()]:,} of {table.label}. "
                "Correct or remove the row."
            )


def _reject_binary_options(settings: LoadSettings, task_description: str) -> None:
    if settings.positive is not None or settings.has_threshold:
        raise InputError(
            f"{format_option('positive')} and {format_option('threshold')} apply only to binary "
            f"classification, not to {task_description}."
        )


def _map_to_class_names(values: list[Any], *, is_numeric: bool) -> dict[Any, str]:
    """Map each distinct value to its class. "Yes" and "yes" are one class, even within a file."""
    if is_numeric:
        return {value: format_cell(value) for value in values}
    first_spellings = {
        normalize_label(label): label for label in reversed(values) if len(label) > 1
    }
    return {label: first_spellings.get(normalize_label(label), label) for label in values}


def _match_class_spellings(
    classes_by_table: Mapping[str, set[str]],
) -> tuple[dict[str, str], list[str]]:
    """Return the first table's class for each that differs from it in punctuation, and notices.

    Raise InputError if a table's classes are otherwise disjoint from the first table's.
    """
    (first_label, first_classes), *other_tables = classes_by_table.items()
    renamed_classes: dict[str, str] = {}
    notices = []
    for label, classes in other_tables:
        by_key = {_strip_punctuation(name): name for name in sorted(first_classes - classes)}
        matches = {
            name: by_key[_strip_punctuation(name)]
            for name in sorted(classes - first_classes)
            if _strip_punctuation(name) in by_key
        }
        if matches:
            renamed_classes |= matches
            notices.append(
                f"The labels {format_names(matches)} of {Path(label).name} are read as "
                f"{format_names(matches.values())}, from which they differ only in punctuation."
            )
        elif len(classes) > 1 and not classes & first_classes:
            raise InputError(
                f"The class labels differ: {first_label} has "
                f"{format_names(sorted(first_classes))}, and {label} has "
                f"{format_names(sorted(classes))}. Use the same labels in both."
            )
    return renamed_classes, notices


def _strip_punctuation(class_name: str) -> str:
    return normalize_label(class_name.rstrip(PUNCTUATION).lstrip(QUOTES) or class_name)


def _order_classes(name: str, class_names: Mapping[Any, str], settings: LoadSettings) -> list[str]:
    """Return the classes in sorted order, with `settings.positive` moved to the end."""
    classes = list(dict.fromkeys(class_names[value] for value in sorted(class_names)))
    if len(classes) < 2 or (settings.task == "binary" and len(classes) > 2):
        raise InputError(
            f"Binary classification needs two classes, but {name!r} has {format_names(classes)}."
        )
    if len(classes) > 2:
        _reject_binary_options(settings, f"{len(classes)} classes")
    if settings.positive is not None:
        target = Target(name=name, task="binary", classes=tuple(classes))
        code = target.encode_labels([settings.positive])[0]
        positive_class = match_choice(
            classes[code] if code >= 0 else settings.positive,
            classes,
            f"{format_option('positive')}: there is no class",
        )
        classes.remove(positive_class)
        classes.append(positive_class)
    return classes


def _encode_classes(
    typed: TypedColumn, class_names: Mapping[Any, str], classes: list[str]
) -> dict[str, pd.Categorical]:
    dtype = pd.CategoricalDtype(pd.Index(classes, dtype=object))
    encoded = {}
    for split_name, values in typed.values.items():
        inverse, unique_values = pd.factorize(pd.Series(values))
        class_codes = [classes.index(class_names[value]) for value in unique_values.tolist()]
        codes = np.array([*class_codes, -1])[inverse]
        encoded[split_name] = pd.Categorical.from_codes(codes, dtype=dtype)
    return encoded
