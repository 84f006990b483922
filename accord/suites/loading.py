"""Resolves a model option to an adapter: from an object, a factory, an import path or a file."""

import importlib
import os
import re
import sys
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

import joblib

from accord.errors import InputError, describe_exception, format_option
from accord.io.paths import resolve_input_path
from accord.suites.adapters import create_adapter
from accord.suites.adapters.base import Adapter

SIGNATURE_BYTE_COUNT = 4096


def resolve_adapter(model: Any, option_name: str = "model") -> Adapter:
    """Return the adapter of the object with `predict` that `model` is, names, or returns."""
    if isinstance(model, Adapter):
        return model
    option = format_option(option_name)
    estimator = _load_object(model, option_name) if isinstance(model, str | os.PathLike) else model
    if hasattr(estimator, "predict") and not isinstance(estimator, type):
        return create_adapter(estimator)
    if not callable(estimator):
        raise InputError(f"{option} needs fit and predict, which {type(estimator).__name__} lacks.")
    try:
        instance = estimator()
    except Exception as error:
        raise InputError(
            f"{option}: calling {estimator!r} failed ({describe_exception(error)})."
        ) from error
    return resolve_adapter(instance, option_name)


def _load_object(spec: str | os.PathLike[str], option_name: str) -> Any:
    """Import "MODULE:NAME", or load a model file."""
    import_match = re.fullmatch(r"([\w.]+):([\w.]+)", str(spec))
    path = Path() if import_match else resolve_input_path(spec, format_option(option_name))
    # As with `python -m`: the model's classes are usually defined in the working directory.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        if import_match:
            module_name, attribute_path = import_match.groups()
            return reduce(getattr, attribute_path.split("."), importlib.import_module(module_name))
        return _load_file(path)
    except Exception as error:
        raise InputError(
            f"{format_option(option_name, str(spec))} cannot be loaded "
            f"({describe_exception(error)}). Pass a joblib, skops, XGBoost, LightGBM or CatBoost "
            "file, or MODULE:NAME."
        ) from error


def _load_file(path: Path) -> Any:
    """Select the library by the first bytes of `path`, since these formats have no fixed suffix."""
    with path.open("rb") as file:
        head = file.read(SIGNATURE_BYTE_COUNT)
    is_json = head.lstrip().startswith(b"{")  # also Universal Binary JSON
    if head.startswith(b"CBM1") or (is_json and b"learner" not in head[:64]):
        import catboost

        return catboost.CatBoost().load_model(str(path), format="json" if is_json else "cbm")
    if is_json:
        import xgboost

        return xgboost.Booster(model_file=bytearray(path.read_bytes()))
    if head.startswith((b"tree\n", b"tree\r\n")):
        import lightgbm

        return lightgbm.Booster(model_file=path)
    if head.startswith(b"PK") and zipfile.is_zipfile(path):
        import skops.io

        # Passing a model declares it trusted, as it does for a pickle.
        return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
    return joblib.load(path)
