"""Matches waivers to checks and columns, and records what each one did."""

from collections.abc import Sequence
from dataclasses import replace

from accord.checks.registry import CHECKS
from accord.checks.waivers import WAIVABLE_STATUSES, Waiver, is_covered
from accord.data.schema import Schema
from accord.errors import format_option, match_choice
from accord.formatting import normalize_text
from accord.results.checks import CheckResult, Status
from accord.results.commands import CommandResult
from accord.results.gate import WaiverRecord, WaiverState


def resolve_waivers(waivers: Sequence[Waiver], schema: Schema) -> list[Waiver]:
    """Return `waivers` with their check ids and columns spelled as the registry and data do."""
    return list(dict.fromkeys(_resolve_waiver(waiver, schema) for waiver in waivers))


def select_active_waivers(waivers: Sequence[Waiver], schema: Schema) -> tuple[Waiver, ...]:
    return tuple(waiver for waiver in resolve_waivers(waivers, schema) if not waiver.is_expired)


def _resolve_waiver(waiver: Waiver, schema: Schema) -> Waiver:
    label = "A waiver" if waiver.reason else format_option("waive")
    check_id = match_choice(waiver.check_id, CHECKS, f"{label}: there is no check")
    column = waiver.column
    # A standing waiver may outlast its column, for example when the leak is removed.
    if column and (
        not waiver.reason or normalize_text(column) in map(normalize_text, schema.columns)
    ):
        column = schema.find_column(column, "waive")
    return replace(waiver, check_id=check_id, column=column)


def record_waivers[Result: CommandResult](
    result: Result, waivers: Sequence[Waiver], schema: Schema
) -> tuple[Result, list[str]]:
    """Return `result` with a record of each waiver, and a notice for each that matched nothing."""
    records, notices = [], []
    for waiver in resolve_waivers(waivers, schema):
        state = _get_state(waiver, result.checks)
        expires = waiver.expires.isoformat() if waiver.expires else None
        records.append(
            WaiverRecord(
                check=waiver.check_id,
                column=waiver.column,
                reason=waiver.reason,
                expires=expires,
                state=state,
            )
        )
        if state is WaiverState.UNMATCHED:
            expiry = f", and expired on {expires}" if waiver.is_expired else ""
            notices.append(
                f"The waiver of {waiver} matches nothing in this run{expiry}. Remove it if no "
                "other run needs it."
            )
    return replace(result, waivers=records), notices


def _get_state(waiver: Waiver, checks: Sequence[CheckResult]) -> WaiverState:
    statuses = {check.status for check in checks if is_covered(check, waiver)}
    if waiver.is_expired:
        return WaiverState.EXPIRED if statuses & set(WAIVABLE_STATUSES) else WaiverState.UNMATCHED
    # A result on several columns still blocks if only some of them are waived.
    return WaiverState.APPLIED if Status.WAIVED in statuses else WaiverState.UNMATCHED
