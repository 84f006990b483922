"""Type aliases for the public signatures. They are evaluated lazily."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

type DataFrame = pd.DataFrame
type FilePath = str | os.PathLike[str]
type TableSource = FilePath | DataFrame
type OutputPaths = FilePath | Sequence[FilePath]
type Texts = str | Sequence[str]
type Assignments = Mapping[Any, Any] | Texts  # a mapping, or `NAME=VALUE` texts
type MetricSpec = str | Callable[[Any, Any], float]
type Generators = Texts | Mapping[str, TableSource | None]
type Waivers = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]
