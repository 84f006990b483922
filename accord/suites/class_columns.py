"""Matches the names of score columns, such as `CLASS_prob` or `P(CLASS)`, to classes."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from accord.data.target import Target, normalize_label
from accord.errors import InputError, format_option
from accord.formatting import format_names, normalize_text

NEGATION = r"(?<![^\W_])(not|non|no)[\W_]*"
# In `fold_0` or `model_no`, a short label is no class name. In `prob_0` it is.
SCORE_WORDS = r"p|pr|prob|proba|probability|pred|predict|predicted|prediction|score|class|label|y"
MAX_AMBIGUOUS_LENGTH = 2


def match_class_columns(names: Sequence[str], target: Target, option_name: str) -> list[int]:
    """Return the index in `names` of each class's column.

    Names that hold no class are in sorted label order, as `predict_proba` returns them.
    """
    class_count = target.class_count
    sorted_ranks = [sorted(target.labels).index(label) for label in target.labels]
    indices, is_matched = _assign_columns(names, target.classes)
    if is_matched.all():
        return indices
    position_indices, has_position = _assign_columns(names, list(map(str, sorted_ranks)))
    if has_position.all():
        return position_indices
    if is_matched.sum() == class_count - 1:
        return indices
    if (np.array(indices) != sorted_ranks)[is_matched].any():
        raise InputError(
            f"{format_option(option_name)}: only some of {format_names(names)} name a class. "
            f"Name one column for each of {format_names(target.classes)}."
        )
    return sorted_ranks


def find_scored_class(name: str, target: Target) -> int:
    """Return the code of the class that a binary task's only column scores: 1 unless it says 0."""
    lengths = [_measure_match(name, label) for label in target.classes]
    if lengths[0] == lengths[1]:
        return 1
    code, text = int(np.argmax(lengths)), _split_words(name)
    pattern = _create_label_pattern(target.classes[code])
    other_words = set(re.findall(r"[^\W_]+", re.sub(pattern, " ", text)))
    other_words -= set(re.findall(r"[^\W_]+", _split_words(target.name)))
    is_ambiguous = lengths[code] <= MAX_AMBIGUOUS_LENGTH or target.classes[code][-1].isdigit()
    if is_ambiguous and not all(re.fullmatch(SCORE_WORDS, word) for word in other_words):
        return 1
    return 1 - code if re.search(f"{NEGATION}{pattern}", text) else code


def _assign_columns(names: Sequence[str], labels: Sequence[str]) -> tuple[list[int], np.ndarray]:
    """Return each label's column under the longest matches, and whether that column names it."""
    lengths = np.array([[_measure_match(name, label) for name in names] for label in labels])
    label_indices, indices = linear_sum_assignment(lengths + 1000 * (lengths > 0), maximize=True)
    return indices.tolist(), lengths[label_indices, indices] > 0


def _measure_match(name: str, label: str) -> int:
    """Return the length of the longest whole-word occurrence of `label` in `name`, or 0."""
    matches = re.finditer(_create_label_pattern(label), _split_words(name))
    return max((len(match[0]) for match in matches), default=0)


def _create_label_pattern(label: str) -> str:
    """Return the pattern of `label` as a whole word, with any separator between its words."""
    spellings = [
        r"[\W_]*".join(map(re.escape, re.split(r"[\s_]+|(?<=\w)-(?=\w)", spelling)))
        for spelling in dict.fromkeys([_split_words(label), normalize_label(label)])
    ]
    if label[-1].isdigit() and not any(map(str.isalpha, label)):  # as in `p0` or `class1`
        return rf"(?<!\d)(?<!\d\.)(?:{'|'.join(spellings)})(?:\.0)?(?!\.?\d)"
    return rf"(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])"


def _split_words(text: str) -> str:
    """Return `text` case-folded, with an underscore between the words of camel case."""
    return normalize_text(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text))
