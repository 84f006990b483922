"""The tables of a report as sanitized strings, for each renderer to lay out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from accord.reports.tables import appendix, generators, scores, streams
from accord.reports.tables.augmentation import build_gain_tables
from accord.reports.tables.champion import build_champion_table
from accord.reports.tables.disparities import build_disparity_table
from accord.reports.tables.stability import build_stability_table
from accord.reports.tables.table import Table
from accord.reports.text import sanitize_text
from accord.results.augmentation import AugmentationResult
from accord.results.commands import (
    AuditResult,
    DriftResult,
    GeneratorsResult,
    MonitorResult,
    ReportContent,
    SliceResult,
    SynthesisResult,
)

MAX_CELL_LENGTH = 240
MAX_HEADER_LENGTH = 60
# Each builder takes a result of its key's type. Tables are shown in this order.
TABLE_BUILDERS: dict[type, tuple[Callable[[Any], Iterator[Table]], ...]] = {
    AuditResult: (
        build_champion_table,
        scores.build_gap_table,
        scores.build_set_table,
        build_stability_table,
    ),
    SliceResult: (scores.build_estimate_tables, build_disparity_table, scores.build_oracle_tables),
    GeneratorsResult: (
        generators.build_agreement_table,
        generators.build_fidelity_table,
        generators.build_memorization_table,
        generators.build_failure_table,
        scores.build_estimate_tables,
    ),
    AugmentationResult: (build_gain_tables,),
    MonitorResult: (streams.build_period_tables,),
    SynthesisResult: (
        generators.build_fidelity_table,
        generators.build_memorization_table,
        generators.build_failure_table,
    ),
    DriftResult: (streams.build_drift_tables,),
}


def build_tables(content: ReportContent, max_rows: int) -> list[Table]:
    """Return every non-empty table, truncated to `max_rows` rows."""
    tables = [*_build_result_tables(content), *appendix.build_appendix_tables(content)]
    return _finalize_tables(tables, max_rows)


def build_summary_tables(content: ReportContent, max_rows: int) -> list[Table]:
    """Return the non-empty tables that the terminal and Markdown show, truncated likewise."""
    tables = (table for table in _build_result_tables(content) if table.in_summary)
    return _finalize_tables(tables, max_rows)


def _build_result_tables(content: ReportContent) -> Iterator[Table]:
    for builder in TABLE_BUILDERS[type(content.result)]:
        yield from builder(content.result)


def _finalize_tables(tables: Iterable[Table], max_rows: int) -> list[Table]:
    return [_truncate_table(table, max_rows) for table in tables if table.rows]


def _truncate_table(table: Table, max_rows: int) -> Table:
    note = table.note
    if len(table.rows) > max_rows:
        note += f" The first {max_rows:,} of {len(table.rows):,} rows; the JSON report has all."
    rows = table.rows[:max_rows]
    return replace(
        table,
        title=sanitize_text(table.title),
        columns=[sanitize_text(column, MAX_HEADER_LENGTH) for column in table.columns],
        rows=[[sanitize_text(cell, MAX_CELL_LENGTH) for cell in row] for row in rows],
        note=sanitize_text(note).strip(),
    )
