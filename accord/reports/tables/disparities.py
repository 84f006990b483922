"""The table of each subgroup's difference and ratio to the best subgroup."""

from collections.abc import Iterator

from accord.formatting import format_metric_name, format_slice
from accord.reports.tables.table import Table
from accord.reports.text import format_count, format_value, format_value_range
from accord.results.commands import SliceResult


def build_disparity_table(result: SliceResult) -> Iterator[Table]:
    rows = [
        [
            format_slice(entry.where, {}),
            format_count(entry.row_count),
            format_value(entry.value),
            format_value_range(entry.difference, entry.difference_low, entry.difference_high),
            format_value_range(entry.ratio, entry.ratio_low, entry.ratio_high),
            format_slice(entry.best_where, {}),
        ]
        for entry in result.disparities
    ]
    yield Table(
        title="Each group against the best group",
        columns=[
            *("", "test rows", format_metric_name(result.metric)),
            *("difference", "ratio", "best group"),
        ],
        rows=rows,
        note="On the test rows. The 95% intervals allow for the selection of the best group.",
        in_summary=True,
    )
