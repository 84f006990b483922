"""Detection of the header row, which may follow a title or be absent."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from accord.errors import InputError, format_option
from accord.formatting import format_cell, format_names
from accord.io.size_limits import enforce_column_limit

MAX_HEAD_ROWS = 60  # The header, and any title above it, must lie within this many rows.
NUMBER_PATTERN = re.compile(r"\s*[-+]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


def create_frame_from_rows(rows: list[list[Any]], label: str, names: Sequence[str]) -> pd.DataFrame:
    """Return the `rows` below the header in object columns. See `find_header`."""
    head_rows = [
        [cell if isinstance(cell, str) else format_cell(cell) for cell in row]
        for row in rows[:MAX_HEAD_ROWS]
    ]
    header, first_data_index = find_header(head_rows, label, names)
    return pd.DataFrame(rows[first_data_index:], columns=header, dtype=object)


def find_header(
    head_rows: list[list[Any]], label: str, names: Sequence[str]
) -> tuple[list[Any], int]:
    """Return the column names and the index of the first data row in `head_rows`.

    Non-empty `names` are the user's column names for a file without a header. `label` names the
    file in error messages.
    """
    filled_counts = [sum(str(cell).strip() != "" for cell in row) for row in head_rows]
    if not any(filled_counts):
        raise InputError(f"{label} is empty. It needs a header and data rows.")
    # A title fills one or two cells, possibly padded to the table's width. A header fills most.
    min_filled_count = min(max(filled_counts), max(2, max(filled_counts) // 2 + 1))
    row_widths = {
        index: len(row)
        for index, row in enumerate(head_rows)
        if filled_counts[index] >= min_filled_count
    }
    modal_width = Counter(row_widths.values()).most_common(1)[0][0]
    row_index = next(index for index, width in row_widths.items() if width >= modal_width - 1)
    first_row = head_rows[row_index]
    enforce_column_limit(len(first_row), label)
    if names:
        if len(names) != len(first_row):
            raise InputError(
                f"{format_option('names')} lists {len(names)} names, "
                f"but {label} has {len(first_row)} columns."
            )
        has_header = [str(cell).strip() for cell in first_row] == list(names)
        return list(names), row_index + has_header
    body_rows = [row for row in head_rows[row_index + 1 :] if len(row) == len(first_row)]
    if _is_data_row(first_row, body_rows):
        raise InputError(
            f"{label} has no header row: its first row is {format_names(first_row, 4)}. "
            f"Pass the column names with {format_option('names', 'A,B,C')}."
        )
    # R omits the header cell above its row names.
    return [""] * (modal_width - len(first_row)) + first_row, row_index + 1


def _is_data_row(row: list[Any], body_rows: list[list[Any]]) -> bool:
    """Return whether most cells of `row` have the type or a value of the column below them."""
    cells = [str(cell).strip() for cell in row]
    numeric_flags = [bool(NUMBER_PATTERN.fullmatch(cell)) for cell in cells]
    integers = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < 9]
    if len(integers) == sum(numeric_flags) > 1 and _is_consecutive(integers):
        return False  # a header such as 0, 1, 2, or consecutive years
    match_count = 0
    body_columns = zip(*body_rows, strict=True)
    for cell, is_number, column in zip(cells, numeric_flags, body_columns, strict=False):
        column_cells = [str(body_cell).strip() for body_cell in column]
        number_count = sum(bool(NUMBER_PATTERN.fullmatch(text)) for text in column_cells)
        is_numeric_column = number_count > len(column_cells) / 2
        if is_numeric_column and not is_number and cell not in ("", "?", "NA"):
            return False
        match_count += is_number if is_numeric_column else cell in column_cells
    only_integers_match = match_count < len(cells) and match_count == len(integers)
    return bool(body_rows) and match_count > len(cells) / 2 and not only_integers_match


def _is_consecutive(integers: list[int]) -> bool:
    return integers == list(range(integers[0], integers[0] + len(integers)))
