"""Reference tables of the HTML page: every check, metric, column, input and setting."""

from collections.abc import Iterator
from dataclasses import replace

from accord.formatting import format_metric_name
from accord.reports.selection import format_refit_name
from accord.reports.tables.table import Table
from accord.reports.text import format_check_name, format_count, format_p_value, format_value
from accord.results.checks import Status
from accord.results.commands import AuditResult, ReportContent, RunMetadata

CHECK_COLUMNS = ("check", "result", "statistic", "textbook p", "calibrated p", "status")
CHECK_NOTE = (
    "Only the calibrated p-value decides. "
    "The textbook one assumes that resampled scores are independent, and they are not."
)


def build_appendix_tables(content: ReportContent) -> Iterator[Table]:
    yield from _build_check_tables(content)
    if isinstance(content.result, AuditResult):
        yield _build_metric_table(content.result)
    yield _build_column_table(content.metadata)
    yield _build_input_table(content.metadata)
    yield _build_settings_table(content.metadata)


def _build_check_tables(content: ReportContent) -> Iterator[Table]:
    """Yield the main checks, then the per-model results of checks that also have a pooled one."""
    # Passed and skipped checks share a rank, so that they keep their original order.
    checks = sorted(
        content.result.checks,
        key=lambda check: min(check.status.severity_rank, Status.PASS.severity_rank),
    )
    pooled_ids = {check.id for check in checks if not check.model}
    main_rows: list[list[str]] = []
    per_model_rows: list[list[str]] = []
    for check in checks:
        rows = per_model_rows if check.model and check.id in pooled_ids else main_rows
        if check.model and check.id in pooled_ids:
            check = replace(check, model=format_refit_name(check.model, content.result))
        rows.append(
            [
                f"{content.questions.get(check.id, '')} [{format_check_name(check)}]",
                check.summary,
                format_value(check.statistic),
                (check.p_textbook_bound or "") + format_p_value(check.p_textbook),
                format_p_value(check.p_value),
                check.status,
            ]
        )
    yield Table(
        title="Checks", columns=CHECK_COLUMNS, rows=main_rows, note=CHECK_NOTE, is_expanded=True
    )
    yield Table(
        title="Checks for each model", columns=CHECK_COLUMNS, rows=per_model_rows, note=CHECK_NOTE
    )


def _build_metric_table(result: AuditResult) -> Table:
    names = list(result.metrics[0].values) if result.metrics else []
    rows = [
        [entry.set_name, entry.model, *(format_value(entry.values.get(name)) for name in names)]
        for entry in result.metrics
    ]
    columns = ["set", "model", *map(format_metric_name, names)]
    return Table(title="Every metric", columns=columns, rows=rows)


def _build_column_table(metadata: RunMetadata) -> Table:
    roles = dict.fromkeys(metadata.features, "feature") | {metadata.target: "target"}
    rows = [
        [name, kind, metadata.column_descriptions[name], roles.get(name, "not a feature")]
        for name, kind in metadata.column_kinds.items()
    ]
    columns = ["column", "kind", "read as", "role"]
    return Table(title="How each column was read", columns=columns, rows=rows)


def _build_input_table(metadata: RunMetadata) -> Table:
    rows = [
        [name, entry.file_name or "data frame", format_count(entry.dropped_row_count), entry.sha256]
        for name, entry in metadata.inputs.items()
    ]
    return Table(title="Inputs", columns=["set", "file", "rows dropped", "SHA-256"], rows=rows)


def _build_settings_table(metadata: RunMetadata) -> Table:
    rows = [
        [name, str(value), metadata.setting_sources.get(name, "")]
        for name, value in (*metadata.settings.items(), *metadata.versions.items())
        if value not in (None, [], {}) and value is not False  # 0 is a value to show
    ]
    return Table(title="Settings and versions", columns=["name", "value", "source"], rows=rows)
