"""A format-independent table of strings."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Table:
    """A titled table. Renderers color the last column if its header is "status"."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    in_summary: bool = False  # also shown in the terminal and in Markdown
    is_expanded: bool = False  # not collapsed in HTML, although it is not in the summary
