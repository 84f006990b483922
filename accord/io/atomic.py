"""Atomic writing of several files. This module does not import pandas."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from accord.errors import InputError

type Writer = Callable[[Path], object]


def write_atomically(files: Mapping[Path, Writer]) -> None:
    """Run each writer on a temporary file beside its path, and rename them once all succeed."""
    temporary_paths = {
        path: path.resolve().with_name(f".{os.urandom(6).hex()}.tmp") for path in files
    }
    try:
        for path, writer in files.items():
            temporary_paths[path].parent.mkdir(parents=True, exist_ok=True)
            writer(temporary_paths[path])
        for path, temporary_path in temporary_paths.items():
            if path.exists():  # Keep the mode of the replaced file, which may be private.
                temporary_path.chmod(path.stat().st_mode)
            temporary_path.replace(path.resolve())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        for temporary_path in temporary_paths.values():
            temporary_path.unlink(missing_ok=True)
