"""Makes the paths in a settings file relative to that file."""

import re
from pathlib import Path
from typing import Any

from accord.errors import InputError
from accord.io.paths import URL_PATTERN
from accord.options.parsers import parse_generators, parse_mapping, parse_sequence

PATH_KEYS = ("train", "test", "stream", "data", "oracle", "like", "save_sets")
MODEL_KEYS = ("model", "champion")
IMPORT_PATH_PATTERN = re.compile(r"[\w.]+:[\w.]+")


def resolve_paths(key: str, value: Any, directory: Path) -> Any:
    """Return the `value` of the setting `key`, with each relative path joined to `directory`."""

    def join_path(path: Any) -> str:
        if not isinstance(path, str):
            raise InputError(f"{key!r} takes a path in quotes, not {path!r}.")
        return path if URL_PATTERN.match(path) else str(directory / Path(path).expanduser())

    if key in PATH_KEYS or (key in MODEL_KEYS and not IMPORT_PATH_PATTERN.fullmatch(str(value))):
        return join_path(value)
    if key == "out":
        return [join_path(path) for path in parse_sequence(key, value)]
    if key == "also":
        return {name: join_path(path) for name, path in parse_mapping(key, value).items()}
    if key == "generator":
        tables = parse_generators(key, value)
        return {name: join_path(path) if path else None for name, path in tables.items()}
    return value
