"""Enforcement of the size limits on input tables. `label` names the table in the message."""

from accord import limits

SAMPLING_REMEDY = "Pass a random sample of its rows."


def enforce_byte_limit(byte_count: int, label: str) -> None:
    """Reject a file whose decompressed size is over the limit."""
    limits.enforce_limit(
        byte_count, limits.MAX_BYTES, f"Decompressed bytes in {label}", SAMPLING_REMEDY
    )


def enforce_column_limit(column_count: int, label: str) -> None:
    """Reject a table with too many columns."""
    limits.enforce_limit(
        column_count, limits.MAX_COLUMNS, f"Columns in {label}", "Remove the unneeded columns."
    )


def enforce_shape_limits(row_count: int, column_count: int, label: str) -> None:
    """Reject a table with too many rows, columns or cells."""
    enforce_column_limit(column_count, label)
    enforce_row_and_cell_limits(row_count, row_count * column_count, label)


def enforce_row_and_cell_limits(row_count: int, cell_count: int, label: str) -> None:
    """Reject a table, or the part of it that has been read, with too many rows or cells."""
    limits.enforce_limit(row_count, limits.MAX_ROWS, f"Rows in {label}", SAMPLING_REMEDY)
    limits.enforce_limit(cell_count, limits.MAX_CELLS, f"Cells in {label}", SAMPLING_REMEDY)
