"""A gate for pytest."""

from accord.reports.gate import list_waiver_facts
from accord.reports.report import Report
from accord.reports.text import sanitize_text
from accord.results.checks import Status


def assert_passes(report: Report) -> None:
    """Raise `AssertionError`, with the report's summary, unless its verdict is `pass`.

    A pass prints the waivers that it depends on, which `pytest -rP` shows.

    Parameters
    ----------
    report : Report
        The result of a command, or of `accord.load`.
    """
    __tracebackhide__ = True
    if report.verdict is None:
        raise AssertionError(
            f"This report has no verdict, so it cannot pass. Run it with `limit`.\n{report}"
        )
    if report.verdict != Status.PASS:
        raise AssertionError(str(report))
    for label, text in list_waiver_facts(report.content.result.waivers):
        print(f"{label}: {sanitize_text(text)}")
