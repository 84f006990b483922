"""The steps around every command: parse options, start workers, build the report, save files."""

import os
import platform
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from accord.checks.registry import get_questions
from accord.checks.waivers import Waiver
from accord.commands.model_options import resolve_model_option
from accord.commands.waivers import record_waivers
from accord.data.dataset import Dataset
from accord.data.export import TABLE_FORMATS, create_table_writer
from accord.io.atomic import Writer, write_atomically
from accord.io.paths import validate_output_path
from accord.options import Options, parse_options
from accord.parallel import configure_workers
from accord.reports.report import REPORT_FORMATS, Report
from accord.reports.serialization import serialize_report
from accord.results.commands import CommandResult, ReportContent, RunMetadata
from accord.version import __version__

RECORDED_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn")
EXECUTION_OPTIONS = ("out", "config", "jobs", "scheduler", "save_sets")  # do not affect the result
# The report lists these inputs with their hashes instead.
UNRECORDED_OPTIONS = {*EXECUTION_OPTIONS, "also", "oracle", "like", "generator"}


@dataclass(frozen=True, kw_only=True)
class CommandOutput:
    """What a command's runner returns.

    Attributes
    ----------
    resolved_settings : mapping
        The values that were chosen for options whose default depends on the data.
    table : DataFrame, optional
        The typed rows of a command that generates rows.
    partitions : mapping from file name suffix to DataFrame
        If not empty, these are written in place of `table`.
    files : mapping from path to writer
        Files to write in addition to those of the `out` option.
    """

    dataset: Dataset
    result: CommandResult
    notices: Sequence[str] = ()
    resolved_settings: Mapping[str, Any] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    partitions: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    files: Mapping[Path, Writer] = field(default_factory=dict)

    def restore_table(self) -> pd.DataFrame:
        """Return the generated rows with the column types of the input."""
        return self.dataset.schema.restore_table(self.table)


def execute_command(
    command: str,
    runner: Callable[..., CommandOutput],
    tables: tuple[Any, ...],
    option_values: Mapping[str, Any],
    *,
    generates_rows: bool,
    sources: Mapping[str, str] | None = None,
) -> tuple[Report, CommandOutput]:
    """Call `runner(*tables, options)`, and write every output file or none."""
    start_time, options = time.perf_counter(), parse_options(option_values)
    input_paths = get_input_paths(tables, options)
    formats = (*TABLE_FORMATS, *REPORT_FORMATS) if generates_rows else tuple(REPORT_FORMATS)
    output_paths = [validate_output_path(path, formats, input_paths) for path in options.out]
    with configure_workers(options.jobs, options.scheduler):
        output = runner(*tables, resolve_model_option(options))
        result, notices = record_waivers(output.result, options.waive, output.dataset.schema)
        output = replace(output, result=result, notices=[*output.notices, *notices])
        settings = {
            name: _convert_setting(getattr(options, name))
            for name in option_values
            if name not in UNRECORDED_OPTIONS
        }
        seconds = time.perf_counter() - start_time
        report = _build_report(command, settings, sources or {}, output, seconds)
        writers = dict(output.files)
        for path in output_paths:
            if path.suffix.lower() in REPORT_FORMATS:
                writers[path] = report.create_writer(path.suffix)
            else:
                writers |= _create_table_writers(output, path, input_paths)
        write_atomically(writers)
    return report, output


def get_input_paths(tables: tuple[Any, ...], options: Options) -> list[Any]:
    """Return every input, so that no output overwrites one. Some may not be paths."""
    named_inputs = [*options.also.values(), *options.generator.values()]
    return [*tables, options.oracle, options.like, options.model, options.champion, *named_inputs]


def _create_table_writers(
    output: CommandOutput, path: Path, input_paths: list[Any]
) -> dict[Path, Writer]:
    writers = {}
    for suffix, table in (output.partitions or {"": output.table}).items():
        table_path = path.with_stem(path.stem + suffix)
        validate_output_path(table_path, TABLE_FORMATS, input_paths)
        writers[table_path] = create_table_writer(table, output.dataset.schema.columns, path.suffix)
    return writers


def _build_report(
    command: str,
    settings: dict[str, Any],
    sources: Mapping[str, str],
    output: CommandOutput,
    seconds: float,
) -> Report:
    dataset, schema = output.dataset, output.dataset.schema
    versions = {"accord": __version__, "python": platform.python_version()}
    metadata = RunMetadata(
        command=command,
        task=schema.target.task if schema.target.task != "none" else None,
        target=schema.target.name or None,
        classes=schema.target.classes,
        column_kinds={name: column.kind for name, column in schema.columns.items()},
        column_descriptions={name: column.description for name, column in schema.columns.items()},
        features=[name for name in schema.columns if name in schema.features],
        notices=list(dict.fromkeys([*dataset.notices, *output.notices])),
        settings=settings | dict(output.resolved_settings),
        setting_sources={
            name: source for name, source in sources.items() if name not in EXECUTION_OPTIONS
        },
        inputs=dataset.inputs,
        versions=versions | {name: sys.modules[name].__version__ for name in RECORDED_LIBRARIES},
        seconds=round(seconds, 2),
    )
    questions = get_questions(output.result.checks)
    content = ReportContent(metadata=metadata, result=output.result, questions=questions)
    return Report(serialize_report(content))


def _convert_setting(value: Any) -> Any:
    """Return an option's value as JSON can hold it, and the same in every run."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Waiver):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, tuple | list):
        return [_convert_setting(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _convert_setting(item) for key, item in value.items()}
    if hasattr(value, "dtype"):
        return value.item()
    return getattr(value, "__name__", type(value).__name__)
