"""Combines the options and the detectors into the `RowStructure` of a dataset."""

from dataclasses import replace

import pandas as pd

from accord.data.column_roles import ColumnRoles
from accord.data.dataset import Dataset
from accord.data.row_structure import RowStructure
from accord.data.schema import Schema
from accord.data.split import DataSplit, Role
from accord.structure.entities import detect_entity_column
from accord.structure.time_columns import detect_time_columns


def detect_structure(dataset: Dataset, roles: ColumnRoles) -> RowStructure:
    """Return the entity and time columns: those in `roles`, or else the detected ones.

    A column is not detected if it is withheld, or if its kind is declared as other than a date or
    an identifier.
    """
    schema, train = dataset.schema, dataset.splits["train"]
    structure = RowStructure(
        entity_column=roles.group,
        is_entity_declared=roles.group is not None,
        is_entity_disabled=not (roles.group or roles.detects_group),
        time_columns=(roles.time,) if roles.time else (),
        is_time_declared=roles.time is not None,
        day_order=roles.day_order,
    )
    tables = [split.table for split in (train, get_later_split(dataset)) if split is not None]
    table = pd.concat(tables, join="inner", ignore_index=True)
    candidates = {
        name: column
        for name, column in schema.columns.items()
        if name in table
        and name not in schema.withheld_columns
        and roles.declared_kinds.get(name) not in ("numeric", "categorical")
    }
    compared_columns = [name for name in get_compared_columns(schema) if name in table]
    if roles.detects_time:
        time_columns = detect_time_columns(table, candidates, compared_columns, len(train))
        structure = replace(structure, time_columns=time_columns)
    if roles.detects_group:
        key_names = [
            name
            for name, column in candidates.items()
            if column.kind != "date" and name not in structure.time_columns
        ]
        entity_column = detect_entity_column(table, key_names, compared_columns, len(train))
        structure = replace(structure, entity_column=entity_column)
    return structure


def get_later_split(dataset: Dataset) -> DataSplit | None:
    """Return the test set or the stream, if `dataset` has one."""
    later_roles = (Role.TEST, Role.PERIOD)
    return next((split for split in dataset.splits.values() if split.role in later_roles), None)


def get_compared_columns(schema: Schema) -> list[str]:
    """Return the target, followed by the features."""
    return [schema.target.name, *schema.features]
