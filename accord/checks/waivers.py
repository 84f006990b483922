"""Waivers: the user's decision that a check, or a check on one column, must not block."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from accord.results.checks import CheckResult, Status

WAIVABLE_STATUSES = (Status.FAIL, Status.INCONCLUSIVE, Status.ADVISORY)


@dataclass(frozen=True, kw_only=True)
class Waiver:
    """Waives the results of the check `check_id`, or only those about `column`.

    `expires` is the last day on which it applies, in UTC. The checks receive no expired waiver.
    """

    check_id: str
    column: str | None = None
    reason: str | None = None
    expires: datetime.date | None = None
    is_expired: bool = False

    def __str__(self) -> str:
        return f"{self.check_id}:{self.column}" if self.column else self.check_id


def is_covered(result: CheckResult, waiver: Waiver) -> bool:
    """Return whether `waiver` names the check of `result`, and no column or one of its columns."""
    return result.id == waiver.check_id and waiver.column in (None, *result.columns)


def get_waived_columns(waivers: Iterable[Waiver], check_id: str) -> set[str]:
    return {waiver.column for waiver in waivers if waiver.check_id == check_id and waiver.column}


def is_waived(waivers: Sequence[Waiver], check_id: str, columns: Sequence[str]) -> bool:
    """Return whether the whole check is waived, or else each of the `columns` that it names."""
    if any(waiver.check_id == check_id and waiver.column is None for waiver in waivers):
        return True
    return bool(columns) and set(columns) <= get_waived_columns(waivers, check_id)


def apply_waivers(results: Iterable[CheckResult], waivers: Sequence[Waiver]) -> list[CheckResult]:
    """Give each result that `waivers` cover the status `waived`. An error cannot be waived."""
    return [
        replace(result, status=Status.WAIVED)
        if result.status in WAIVABLE_STATUSES and is_waived(waivers, result.id, result.columns)
        else result
        for result in results
    ]
