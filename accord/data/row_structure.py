"""The columns that identify a row's entity and its time."""

from dataclasses import dataclass

NO_COLUMN = "none"  # the value of the options `group` and `time` that disables detection


@dataclass(frozen=True, kw_only=True)
class RowStructure:
    """The entity and time columns, whether or not the sets were split by them.

    `Schema.group_column` and `Schema.time_columns` name only those that define the sampling design.
    A column is declared if an option names it, and otherwise it was detected.

    Attributes
    ----------
    time_columns : tuple of str
        One column, or the year followed by the month, day and hour where they exist.
    day_order : str, optional
        "dmy" or "mdy", if an option gives it for the declared time column.
    """

    entity_column: str | None = None
    is_entity_declared: bool = False
    is_entity_disabled: bool = False
    time_columns: tuple[str, ...] = ()
    is_time_declared: bool = False
    day_order: str | None = None
