"""The reader of JSON Lines, and of JSON in each layout that `DataFrame.to_json` writes."""

import io
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from accord.errors import InputError
from accord.io.arrow_tables import promote_index
from accord.io.headers import create_frame_from_rows

COMMENT_PREFIXES = ("#", "//", "```")


def read_json(
    text: str, label: str, names: Sequence[str], *, has_model: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table with exact values, and with `has_model` as `pandas.read_json` types it."""
    text = text.strip()
    if text.startswith(COMMENT_PREFIXES):
        text = "\n".join(_split_lines(text))
    document, end_offset = json.JSONDecoder().raw_decode(text)
    is_record = isinstance(document, dict) and not any(
        isinstance(value, dict | list) for value in document.values()
    )
    if end_offset < len(text) or is_record:  # JSON Lines
        text = f"[{','.join(line.rstrip(',') for line in _split_lines(text))}]"
        document = json.loads(text)
    orient = _infer_orient(document, label)
    if orient == "table":
        frame = promote_index(pd.read_json(io.StringIO(text), orient="table", precise_float=True))
        return frame, frame
    frame = _build_frame(document, orient, label, names)
    for index, (_, column) in enumerate(frame.items()):
        # Integers with a null stay objects, because float64 would round large ones.
        if not (column.hasnans and pd.api.types.infer_dtype(column) == "integer"):
            frame.isetitem(index, column.infer_objects())
    if not has_model or orient in ("values", "wrapped"):
        return frame, frame
    return frame, pd.read_json(io.StringIO(text), orient=orient)


def _split_lines(text: str) -> list[str]:
    """Return the stripped lines of `text` that are neither blank nor comments."""
    lines = map(str.strip, text.replace("\r", "\n").split("\n"))
    return [line for line in lines if line and not line.startswith(COMMENT_PREFIXES)]


def _infer_orient(document: Any, label: str) -> str:
    """Return the `orient` of pandas that `document` has, or "wrapped" for {"key": [records]}."""
    if _is_list_of(document, dict):
        return "records"
    if _is_list_of(document, list):
        return "values"
    if isinstance(document, dict):
        values = list(document.values())
        if document.keys() == {"schema", "data"}:
            return "table"
        if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
            return "split"
        if _is_list_of(values, dict):
            has_row_numbers = [all(map(str.isdigit, keys)) for keys in (document, values[0])]
            if has_row_numbers[0] != has_row_numbers[1]:
                return "index" if has_row_numbers[0] else "columns"
            return "index" if len(document) > len(values[0]) else "columns"
        if sum(bool(value) and _is_list_of(value, dict) for value in values) == 1:
            return "wrapped"
        if _is_list_of(values, list):
            return "columns"
    raise InputError(f"{label} is JSON, but not a table. Export it as JSON Lines or CSV.")


def _is_list_of(value: Any, item_type: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {item_type}


def _build_frame(document: Any, orient: str, label: str, names: Sequence[str]) -> pd.DataFrame:
    """Return the cells of `document` in object columns."""
    match orient:
        case "values":
            return create_frame_from_rows(document, label, names)
        case "split":
            return pd.DataFrame(document["data"], columns=document["columns"], dtype=object)
        case "index":
            document = list(document.values())
        case "wrapped":
            document = next(rows for rows in document.values() if rows and _is_list_of(rows, dict))
    return pd.DataFrame(document, dtype=object)
