"""Conversion of time columns to timestamps: seconds for dates, and otherwise period numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from accord.data.dates import convert_to_seconds, infer_day_order, parse_dates
from accord.data.encoding import is_categorical
from accord.data.row_structure import RowStructure

MIN_YEAR, MAX_YEAR = 1900, 2100
MIN_LATER_SHARE = 0.9  # of a set's rows, for it to follow another set
END_QUANTILE = 0.995  # A few misdated rows do not move the end of a set.
CALENDAR_UNITS = ("year", "month", "day", "hour")
# Such as 2021-Q3 or 2021W07: a year, and a period within it.
YEAR_PERIOD_PATTERN = r"(?i)^(\d{4})[-_ ]?([QMW])(\d\d?)$"
PERIODS_PER_YEAR = {"Q": 4, "M": 12, "W": 53}


def compute_timestamps(
    table: pd.DataFrame, column_names: Sequence[str], day_order: str | None = None
) -> np.ndarray:
    """Return the time (n_rows,) of each row of `table`, with NaN where it has none.

    Several `column_names` are the leading CALENDAR_UNITS. One is a column of dates, of numbers, or
    of either as text. `day_order` is "dmy", "mdy", or None to infer it.
    """
    if len(column_names) > 1:
        return _assemble_dates([table[name].to_numpy() for name in column_names])
    column = table[column_names[0]]
    if not is_categorical(column):
        return _decode_numbers(column.to_numpy())
    seconds_by_code = _parse_text(pd.Series(column.cat.categories), column_names[0], day_order)
    return np.append(seconds_by_code, np.nan)[column.array.codes]


def compute_pooled_timestamps(
    tables: Sequence[pd.DataFrame], structure: RowStructure
) -> np.ndarray | None:
    """Return the timestamps of the rows of all `tables`, or None if there is no time column."""
    names = list(structure.time_columns)
    if not names or not all(name in table for table in tables for name in names):
        return None
    pooled = pd.concat([table[names] for table in tables])
    return fill_missing_timestamps(compute_timestamps(pooled, names, structure.day_order))


def split_packed_dates(values: np.ndarray) -> list[np.ndarray] | None:
    """Return the year, month and any day of `values` (n,) like 20210315 or 202103, or None."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    for scale in (100, 10_000):
        if not MIN_YEAR * scale <= low <= high < MAX_YEAR * scale or np.nanmax(values % 1) > 0:
            continue
        parts = [values // scale, values // (scale // 100) % 100]
        parts += [values % 100] if scale > 100 else []
        if all(
            is_in_range(part, 1, limit) for part, limit in zip(parts[1:], (12, 31), strict=False)
        ):
            return parts
    return None


def is_in_range(values: np.ndarray, low: float, high: float) -> bool:
    """Return whether all of `values` (n,) except NaN lie in [low, high]."""
    return not ((values < low) | (values > high)).any()


def compute_later_share(first: np.ndarray, second: np.ndarray) -> float:
    """Return the share of the timestamps `second` that are not before the end of `first`.

    The sets may share the boundary period, provided that `second` continues beyond it.
    """
    first, second = first[~np.isnan(first)], second[~np.isnan(second)]
    if not (len(first) and len(second)) or second.mean() <= first.mean():
        return 0.0
    end = np.quantile(first, END_QUANTILE, method="higher")
    return float((second >= end).mean()) if (second > end).any() else 0.0


def is_later(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether the set with the timestamps `second` follows the set with `first`."""
    return compute_later_share(first, second) >= MIN_LATER_SHARE


def is_later_within_entities(
    codes: np.ndarray, timestamps: np.ndarray, first_row_count: int
) -> bool:
    """Return whether the second set's rows follow the first set's rows of the same entity.

    `codes` and `timestamps` have shape (n,), and start with the `first_row_count` rows of the first
    set. Rows of other entities, and rows with the code -1, do not count.
    """
    first_codes, second_codes = np.split(codes, [first_row_count])
    ends = pd.Series(timestamps[:first_row_count]).groupby(first_codes).max()
    delays = timestamps[first_row_count:] - ends.drop(-1, errors="ignore").reindex(second_codes)
    return bool((delays.dropna() > 0).mean() >= MIN_LATER_SHARE)


def fill_missing_timestamps(timestamps: np.ndarray) -> np.ndarray:
    """Replace NaN by the median of `timestamps` (n,), of which at least one must be a number."""
    is_missing = np.isnan(timestamps)
    if not is_missing.any():
        return timestamps
    return np.where(is_missing, np.nanquantile(timestamps, 0.5, method="lower"), timestamps)


def _decode_numbers(values: np.ndarray) -> np.ndarray:
    parts = split_packed_dates(values)
    return values if parts is None else _assemble_dates(parts)


def _assemble_dates(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Return the seconds (n,) for the leading CALENDAR_UNITS in `parts`, each of shape (n,)."""
    year, month = parts[:2]
    day = parts[2] if len(parts) > 2 else 1.0
    hour = parts[3] if len(parts) > 3 else 0.0
    months = (year - 1970) * 12 + month - 1
    month_starts = pd.Series(months.astype("datetime64[M]").astype("datetime64[s]"))
    return convert_to_seconds(month_starts) + ((day - 1) * 24 + hour) * 3600.0


def _parse_text(cells: pd.Series, column_name: str, day_order: str | None) -> np.ndarray:
    """Parse distinct `cells` in the format that most have: numbers, year and period, or dates."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    if np.isfinite(numbers).sum() > len(cells) / 2:
        return _decode_numbers(np.where(np.isfinite(numbers), numbers, np.nan))
    if cells[:100].str.match(YEAR_PERIOD_PATTERN).sum() > len(cells[:100]) / 2:
        year, unit, period = (part for _, part in cells.str.extract(YEAR_PERIOD_PATTERN).items())
        period_counts = unit.str.upper().map(PERIODS_PER_YEAR)
        return (year.astype(float) * period_counts + period.astype(float)).to_numpy(float)
    text = pa.array(cells.to_numpy(), pa.string())
    return parse_dates(text, day_order or infer_day_order([text], column_name))
