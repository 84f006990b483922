"""Resolution of the options that name columns: target, group, time, predictions and others."""

from dataclasses import dataclass

from accord.data.columns import COLUMN_KINDS
from accord.data.row_structure import NO_COLUMN
from accord.data.settings import LoadSettings
from accord.errors import InputError, format_option, match_choice
from accord.formatting import normalize_text


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """The columns that the options name, spelled as in the first input."""

    target: str  # empty if there is none
    group: str | None
    time: str | None
    weight: str | None
    day_order: str | None  # of the time column, if its kind is declared with one
    detects_group: bool  # false if the option names a column or is NO_COLUMN
    detects_time: bool
    predictions: tuple[str, ...]
    ignored: tuple[str, ...]
    withheld: tuple[str, ...]  # ignored, time, prediction, group and weight columns: never features
    declared_kinds: dict[str, str]


def resolve_column_roles(
    column_names: list[str], settings: LoadSettings, table_label: str
) -> ColumnRoles:
    """Match the names in `settings` to `column_names`. Errors call the table `table_label`."""

    def find_column(name: str, option_name: str) -> str:
        error_prefix = f"{format_option(option_name)}: {table_label} has no column"
        return match_choice(name, column_names, error_prefix)

    def find_optional_column(name: str | None, option_name: str) -> str | None:
        is_disabled = normalize_text(name or "") == NO_COLUMN and not any(
            normalize_text(column_name) == NO_COLUMN for column_name in column_names
        )
        return find_column(name, option_name) if name and not is_disabled else None

    target = find_column(settings.target, "target") if settings.target is not None else ""
    group = find_optional_column(settings.group, "group")
    predictions = tuple(find_column(name, "predictions") for name in settings.predictions)
    champion = [find_column(name, "champion_predictions") for name in settings.champion_predictions]
    ignored = (*champion, *(find_column(name, "ignore") for name in settings.ignore))
    kind_error_prefix = f"{format_option('type')}: there is no kind"
    declared_kinds = {
        find_column(name, "type"): match_choice(kind, COLUMN_KINDS, kind_error_prefix)
        for name, kind in settings.column_kinds.items()
    }
    withheld = list(ignored)
    time_column, day_order = find_optional_column(settings.time, "time"), None
    if time_column:
        day_order = declared_kinds.get(time_column, "").partition(":")[2] or None
        withheld.append(time_column)
        # Periods follow local time, so the column stays text until `split_periods` parses it.
        declared_kinds[time_column] = "identifier"
    withheld += predictions
    if group:
        withheld.append(group)
        declared_kinds[group] = "identifier"
    weight = find_column(settings.weight, "weight") if settings.weight else None
    if weight:
        if weight in (group, time_column, *predictions, *champion):
            raise InputError(f"Column {weight!r} holds the weights, so it can have no other role.")
        withheld.append(weight)
        declared_kinds[weight] = "numeric"
    if target in withheld:
        raise InputError(f"Column {target!r} is the target, so no other option can name it.")
    return ColumnRoles(
        target=target,
        group=group,
        time=time_column,
        weight=weight,
        day_order=day_order,
        detects_group=not settings.group,
        detects_time=not settings.time,
        predictions=predictions,
        ignored=ignored,
        withheld=tuple(withheld),
        declared_kinds=declared_kinds,
    )
