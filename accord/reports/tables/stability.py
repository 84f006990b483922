"""The table of population stability indices."""

from collections.abc import Iterator

from accord.reports.selection import format_refit_name
from accord.reports.tables.table import Table
from accord.reports.text import format_p_value, format_value
from accord.results.checks import Status
from accord.results.commands import AuditResult


def build_stability_table(result: AuditResult) -> Iterator[Table]:
    rows = []
    for entry in result.stability:
        labels = {
            "feature": entry.name,
            "fitted": "score of your fitted model",
            "held_out": f"score of {format_refit_name(entry.name, result)}",
        }
        status = Status.ADVISORY if entry.is_drifted else Status.PASS
        rows.append(
            [
                labels[entry.source],
                format_value(entry.psi),
                format_p_value(entry.p_value),
                Status.SKIPPED if entry.p_value is None else status,
            ]
        )
    yield Table(
        title="Population stability, train against test",
        columns=["", "PSI", "calibrated p", "status"],
        rows=rows,
        note=(
            "PSI grows by chance in small sets, so the status follows the drift test. "
            "A fitted model's training scores are in-sample, and are not tested."
        ),
    )
