"""Validation of input and output paths. This module does not import pandas."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable
from pathlib import Path

from accord.errors import InputError

URL_PATTERN = re.compile(r"[a-zA-Z][\w+.-]+://")
LFS_POINTER_PREFIX = b"version https://git-lfs."


def resolve_input_path(source: object, input_name: str, *, allow_directory: bool = False) -> Path:
    """Return `source` as the path of an existing local file. Errors call it `input_name`."""
    if not isinstance(source, str | os.PathLike):
        type_name = f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"
        raise InputError(
            f"{input_name} must be a path or an in-memory data frame, "
            f"not {type_name.removeprefix('builtins.')}."
        )
    if URL_PATTERN.match(str(source)):
        raise InputError(
            f"{source} is a URL, and Accord reads only local files. Download it first."
        )
    path = Path(source).expanduser()
    # Unlike Path.is_dir, os.path.isdir accepts any string.
    if os.path.isdir(path) and not allow_directory:  # noqa: PTH112
        raise InputError(f"{path} is a directory. Pass the path of a file.")
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path} does not exist. Check the path.")
    if _is_lfs_pointer(path):
        raise InputError(
            f"{path} is a Git LFS pointer, not the file's content. Run `git lfs pull`, or set "
            "`lfs: true` for actions/checkout."
        )
    return path


def _is_lfs_pointer(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER_PREFIX)) == LFS_POINTER_PREFIX


def validate_output_path(
    path: object, formats: Collection[str], inputs: Iterable[object] = ()
) -> Path:
    """Return `path` if it can be written, so that a bad path fails before any computation.

    Its suffix must be in `formats`, and it must not be the same file as any path in `inputs`.
    Items of `inputs` that are not paths, such as data frames, are skipped.
    """
    output_path = _parse_local_path(path, "file")
    error_prefix = f"Cannot write {output_path}"
    if output_path.suffix.lower() not in formats:
        raise InputError(f"{error_prefix}: the extension must be one of {', '.join(formats)}.")
    try:
        if output_path.is_dir():
            raise InputError(f"{error_prefix}: it is a directory.")
        if output_path.exists():
            if _is_input_file(output_path, inputs):
                raise InputError(f"{error_prefix}: it is one of the inputs. Use another path.")
            if not (output_path.is_file() and os.access(output_path, os.W_OK)):
                raise InputError(f"{error_prefix}: it is read-only or not a regular file.")
        tempfile.TemporaryFile(dir=output_path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"{error_prefix}: {error.strerror}. Use another directory.") from error
    return output_path


def validate_output_directory(path: object) -> Path:
    """Return `path` if it is a writable directory or can be created as one."""
    output_directory = _parse_local_path(path, "directory")
    ancestors = (output_directory, *output_directory.resolve().parents)
    existing_ancestor = next(ancestor for ancestor in ancestors if ancestor.exists())
    try:
        tempfile.TemporaryFile(dir=existing_ancestor).close()
    except OSError as error:
        raise InputError(
            f"Cannot write in {output_directory}: {error.strerror}. Use another directory."
        ) from error
    return output_directory


def _parse_local_path(path: object, path_kind: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "://" in str(path):
        raise InputError(f"Cannot write to {path!r}: pass the path of a local {path_kind}.")
    return Path(path).expanduser()


def _is_input_file(path: Path, inputs: Iterable[object]) -> bool:
    input_paths = [
        Path(source).expanduser() for source in inputs if isinstance(source, str | os.PathLike)
    ]
    return any(input_path.exists() and path.samefile(input_path) for input_path in input_paths)
