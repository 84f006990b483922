"""The settings file: accord.toml, or [tool.accord] in pyproject.toml."""

import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accord.errors import InputError, describe_exception, format_option, match_choice
from accord.io.paths import resolve_input_path
from accord.options.file_paths import resolve_paths
from accord.options.table import OPTION_SPECS
from accord.options.waivers import parse_waivers

SETTINGS_FILE, PROJECT_FILE = "accord.toml", "pyproject.toml"
NO_FILE = "none"
WAIVERS_KEY = "waivers"

type KeysByCommand = Mapping[str, Collection[str]]


@dataclass(frozen=True, kw_only=True)
class SettingsLayer:
    """Values by parameter name, from one source. `waivers` add to those of the other layers."""

    source: str
    values: Mapping[str, Any]
    waivers: tuple[Any, ...] = ()


def find_settings_file() -> str | None:
    """Return the name of the settings file in the working directory, if there is one."""
    if Path(SETTINGS_FILE).is_file():
        return SETTINGS_FILE
    # An invalid pyproject.toml is an error only if it mentions this package.
    project_path = Path(PROJECT_FILE)
    if project_path.is_file() and b"accord" in project_path.read_bytes():
        return PROJECT_FILE if _get_tool_table(_parse_toml(project_path)) is not None else None
    return None


def read_settings_layers(
    config: str | os.PathLike[str] | None, command: str, keys_by_command: KeysByCommand
) -> list[SettingsLayer]:
    """Return the file's top-level settings that `command` takes, and then its sub-table.

    Every key of the file is validated, including those of other commands.
    """
    if config is None or config == NO_FILE:
        return []
    path = resolve_input_path(config, format_option("config"))
    document = _parse_toml(path)
    table = _get_tool_table(document)
    if table is None and path.name == PROJECT_FILE:
        raise InputError(f"{path} has no [tool.accord] table.")
    prefix, table = ("", document) if table is None else ("tool.accord.", table)
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.accord must be a table, not {table!r}.")

    # `shift` is both a command and an option. As a table, it is the command.
    sub_tables = {
        name: value
        for name, value in table.items()
        if name in keys_by_command and isinstance(value, dict)
    }
    shared_values = {key: value for key, value in table.items() if key not in sub_tables}
    all_keys = {key for keys in keys_by_command.values() for key in keys}
    shared = _create_layer(shared_values, all_keys, path, path.name, keys_by_command)
    layers = {
        name: _create_layer(values, keys_by_command[name], path, f"{path.name} [{prefix}{name}]")
        for name, values in sub_tables.items()
    }
    keys = keys_by_command[command]
    applicable = SettingsLayer(
        source=shared.source,
        values={key: value for key, value in shared.values.items() if key in keys},
        waivers=shared.waivers if "waive" in keys else (),
    )
    return [applicable, layers[command]] if command in layers else [applicable]


def _parse_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML ({describe_exception(error)}).") from error


def _get_tool_table(document: Mapping[str, Any]) -> Any:
    tool_table = document.get("tool")
    return tool_table.get("accord") if isinstance(tool_table, dict) else None


def _create_layer(
    table: Mapping[str, Any],
    keys: Collection[str],
    path: Path,
    source: str,
    command_names: Collection[str] = (),
) -> SettingsLayer:
    """Validate `table` against `keys`, and make its paths relative to the directory of `path`."""
    choices = sorted({*keys, *command_names, *[WAIVERS_KEY] * ("waive" in keys)} - {"config"})
    values: dict[str, Any] = {}
    try:
        for raw_key, value in table.items():
            key = match_choice(raw_key.replace("-", "_"), choices, "there is no setting")
            if key in values:
                raise InputError(f"{key!r} is set twice.")
            if key not in keys and key != WAIVERS_KEY:
                raise InputError(f"{raw_key!r} must be a table of settings, named {key!r}.")
            if key == WAIVERS_KEY:
                values[key] = _parse_waiver_tables(value)
                continue
            values[key] = resolve_paths(key, value, path.parent)
            if key in OPTION_SPECS:
                OPTION_SPECS[key].parser(key, values[key])
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    waivers = values.pop(WAIVERS_KEY, ())
    return SettingsLayer(source=source, values=values, waivers=waivers)


def _parse_waiver_tables(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"{WAIVERS_KEY!r} takes tables, each under the header [[{WAIVERS_KEY}]].")
    return parse_waivers(WAIVERS_KEY, value)
