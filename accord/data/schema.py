"""The column types and column roles that all splits of a dataset share."""

from dataclasses import dataclass, field

import pandas as pd

from accord.data.columns import Column
from accord.data.row_structure import RowStructure
from accord.data.target import Target
from accord.errors import format_option, match_choice


@dataclass(frozen=True, kw_only=True)
class Schema:
    """Every column's type, and which columns are features, target, group and predictions."""

    columns: dict[str, Column]  # in the order of the first input
    features: list[str]  # in content order: see `features.sort_columns_by_content`
    target: Target
    group_column: str | None = None
    weight_column: str | None = None  # None also if the weights are equal within every input
    time_columns: tuple[str, ...] = ()  # that the splits' timestamps come from
    structure: RowStructure = field(default_factory=RowStructure)
    prediction_columns: tuple[str, ...] = ()
    withheld_columns: tuple[str, ...] = ()  # never passed to the user's model

    def find_column(self, name: str, option_name: str) -> str:
        """Return the column that `name` matches, ignoring case. Errors name `option_name`."""
        return match_choice(name, self.columns, f"{format_option(option_name)}: there is no column")

    def restore_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Convert a typed `table` back to the dtypes and formats of the user's input."""
        names = [name for name in self.columns if name in table]
        return pd.DataFrame(
            {name: self.columns[name].restore_values(table[name]) for name in names}
        )
