"""Readers of Parquet files and directories and Arrow IPC files, and conversion to pandas."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from accord.errors import InputError
from accord.io.size_limits import enforce_byte_limit, enforce_shape_limits

BATCH_ROWS = 1 << 16


def read_parquet(content: bytes, label: str) -> pa.Table:
    """Return the table of one Parquet file. `label` names it in error messages."""
    from pyarrow import parquet

    parquet_file = parquet.ParquetFile(pa.BufferReader(content))
    schema = parquet_file.schema_arrow
    enforce_shape_limits(parquet_file.metadata.num_rows, len(schema), label)
    return collect_batches(parquet_file.iter_batches(BATCH_ROWS), schema, label)


def read_feather(content: bytes, label: str) -> pa.Table:
    """Return the table of one Arrow IPC (Feather) file."""
    reader = pa.ipc.open_file(pa.BufferReader(content))
    batches = map(reader.get_batch, range(reader.num_record_batches))
    return collect_batches(batches, reader.schema, label)


def read_parquet_directory(path: Path) -> tuple[pa.Table, str, list[str]]:
    """Return the table of a Hive-partitioned directory, its SHA-256 and its partition columns."""
    from pyarrow import dataset

    if (path / "_delta_log").exists():
        raise InputError(f"{path} is a Delta Lake table. Export its current version as Parquet.")
    try:
        parts = dataset.dataset(path, format="parquet", partitioning="hive")
    except pa.ArrowInvalid:
        parts = None
    if parts is None or not parts.files:
        raise InputError(
            f"{path} is a directory, but not of Parquet files only. Pass the path of a file."
        )
    file_schemas = [fragment.physical_schema for fragment in parts.get_fragments()]
    partition_columns = [name for name in parts.schema.names if name not in file_schemas[0].names]
    # Arrow would read a zero-padded key, such as store=007, as an integer.
    fields = [
        field.with_type(pa.string())
        if field.name in partition_columns and _is_zero_padded(field.name, parts.files)
        else field
        for field in parts.schema
    ]
    schema = pa.schema(fields, parts.schema.metadata)
    schema = pa.unify_schemas([schema, *file_schemas], promote_options="permissive")
    parts = dataset.dataset(path.resolve(), schema, format="parquet", partitioning="hive")
    enforce_shape_limits(parts.count_rows(), len(schema), str(path))
    table = collect_batches(parts.to_batches(batch_size=BATCH_ROWS), schema, str(path))
    digest = hashlib.sha256()
    for file_path in map(Path, parts.files):
        with file_path.open("rb") as file:
            digest.update(bytes(file_path.parent.relative_to(path.resolve(), walk_up=True)))
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return table, digest.hexdigest(), partition_columns


def _is_zero_padded(key: str, file_paths: Iterable[str]) -> bool:
    return any(re.search(rf"/{re.escape(key)}=0\d", file_path) for file_path in file_paths)


def collect_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema, label: str) -> pa.Table:
    """Return `batches` as one table, stopping as soon as they exceed a size limit.

    Only variable-width columns count toward the byte limit: the cell limit bounds the others.
    """
    variable_indices = [
        index for index, field in enumerate(schema) if not pa.types.is_primitive(field.type)
    ]
    collected, row_count, byte_count = [], 0, 0
    for batch in batches:
        collected.append(batch)
        row_count += batch.num_rows
        byte_count += sum(batch.column(index).nbytes for index in variable_indices)
        enforce_shape_limits(row_count, len(schema), label)
        enforce_byte_limit(byte_count, label)
    return pa.Table.from_batches(collected, schema)


def convert_arrow_table(table: pa.Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `table` with exact integers, and as pandas converts it by default.

    The two differ only in integer columns with a null, which pandas rounds to float64.
    """
    pandas_frame = promote_index(table.to_pandas())
    exact_frame = pandas_frame.copy(deep=False)
    for field, column in zip(table.schema, table.columns, strict=True):
        if pa.types.is_integer(field.type) and column.null_count:
            dtype_name = str(field.type).capitalize().replace("Uint", "UInt")
            positions = [index for index, name in enumerate(exact_frame) if str(name) == field.name]
            if positions and exact_frame.dtypes.iloc[positions[0]] == "float64":
                dtype = pd.api.types.pandas_dtype(dtype_name)
                exact_frame.isetitem(positions[0], dtype.__from_arrow__(column))
    return exact_frame, pandas_frame


def promote_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn each named index level of `frame` into a column, unless one has that name."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame
