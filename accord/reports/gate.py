"""The text of waivers and of the comparison with the champion, which every format shows."""

from collections.abc import Iterable, Iterator

from accord.formatting import format_metric_name
from accord.reports.text import format_percent, format_value, format_value_range
from accord.results.gate import ChampionComparison, WaiverRecord, WaiverState


def list_waiver_facts(waivers: Iterable[WaiverRecord]) -> Iterator[tuple[str, str]]:
    """Yield a (label, text) line for each waiver that applied, or would have but has expired."""
    for waiver in waivers:
        name = f"{waiver.check} ({waiver.column})" if waiver.column else waiver.check
        reason = f": {waiver.reason}" if waiver.reason else ""
        if waiver.state is WaiverState.APPLIED:
            expiry = f", until {waiver.expires}" if waiver.expires else ""
            yield "Waived", f"{name}{expiry}{reason}"
        elif waiver.state is WaiverState.EXPIRED:
            yield (
                "Expired waiver",
                f"{name} counts again, since its waiver expired on {waiver.expires}. "
                f"The reason was{reason}",
            )


def format_champion_fact(comparison: ChampionComparison, metric: str) -> str:
    difference = format_value_range(comparison.difference, comparison.low, comparison.high)
    return (
        f"{format_metric_name(metric)} is {format_value(comparison.challenger)} against the "
        f"champion's {format_value(comparison.champion)}, a difference of {difference}. "
        f"{format_percent(comparison.changed_share)} of predictions changed."
    )
