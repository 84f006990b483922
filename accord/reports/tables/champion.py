"""The table of subgroups in which the model is worse than the champion."""

from collections.abc import Iterator

from accord.formatting import format_slice
from accord.reports.tables.table import Table
from accord.reports.text import format_count, format_p_value, format_value, format_value_range
from accord.results.commands import AuditResult


def build_champion_table(result: AuditResult) -> Iterator[Table]:
    if result.champion is None:
        return
    yield Table(
        title="Subgroups that got worse",
        columns=["subgroup", "rows", "champion", "your model", "difference", "adjusted p"],
        rows=[
            [
                format_slice(subgroup.where, {}),
                format_count(subgroup.rows),
                format_value(subgroup.champion),
                format_value(subgroup.challenger),
                format_value_range(subgroup.difference, subgroup.low, subgroup.high),
                format_p_value(subgroup.p_value),
            ]
            for subgroup in result.champion.subgroups
        ],
        note=(
            f"The p-values allow for a search of {result.champion.subgroups_searched:,} "
            "subgroups, and the intervals do not. Subgroups do not affect the verdict."
        ),
        in_summary=True,
    )
