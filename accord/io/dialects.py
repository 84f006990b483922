"""Selection of a text file's delimiter, by parsing its first rows with each candidate."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from accord.errors import InputError, format_option
from accord.io.headers import MAX_HEAD_ROWS, NUMBER_PATTERN

ALIGNED = r"\s+"  # runs of spaces or tabs, spelled as in pandas
DELIMITERS = (",", ";", "\t", "|", " ", ALIGNED)  # A tie goes to the first.
MAX_HEAD_LINES = 2000
MAX_PROBED_BYTES = 1 << 18
MAX_SCORED_COLUMNS = 50
MIN_CONSISTENT_SHARE = 0.4
ALIGNED_CELL_PATTERN = re.compile(rb'"[^"\r\n]*"|\S+')
FOREIGN_DELIMITER_PATTERN = re.compile(r"[,;\t|]")


@dataclass(frozen=True, kw_only=True)
class Head:
    """The first rows of a file under one delimiter."""

    delimiter: str
    rows: list[list[str]]
    end_offsets: list[int]  # in bytes, of each row

    @property
    def consistent_share(self) -> float:
        """The share of the non-blank rows that have the most common width of two or more."""
        widths = [len(row) for row in self.rows if any(cell.strip() for cell in row)]
        width_counts = Counter(width for width in widths if width > 1)
        return max(width_counts.values(), default=0) / max(len(widths), 1)

    @property
    def score(self) -> float:
        """`consistent_share`, with near ties decided by the share of cells that look complete."""
        cells = [cell for row in self.rows for cell in row[:MAX_SCORED_COLUMNS]]
        is_whitespace = self.delimiter in (" ", ALIGNED)
        complete_count = sum(
            (bool(NUMBER_PATTERN.fullmatch(cell)) and not cell.endswith(","))
            or not (FOREIGN_DELIMITER_PATTERN.search(cell) or (is_whitespace and not cell))
            for cell in cells
        )
        return self.consistent_share + 0.1 * complete_count / max(len(cells), 1)


def select_head(content: bytes, label: str, separator: str | None) -> Head:
    """Return the head of the UTF-8 `content` under `separator`, or under the best delimiter."""
    # The limit is global to the csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    if separator:
        return _parse_head(content, separator)
    heads = [_parse_head(content, delimiter) for delimiter in DELIMITERS]
    best_head = max(heads, key=lambda head: head.score)
    is_single_column = all(len(row) <= 1 for head in heads for row in head.rows)
    if best_head.consistent_share < MIN_CONSISTENT_SHARE and not is_single_column:
        raise InputError(
            f"{label} has no consistent delimiter (comma, semicolon, tab, pipe or space). Pass "
            f"{format_option('separator')}, or export it as CSV if it is fixed-width text."
        )
    return best_head


def convert_aligned_line(line: bytes) -> bytes:
    """Return a line of whitespace-aligned cells with one tab between cells."""
    return b"\t".join(ALIGNED_CELL_PATTERN.findall(line)) + b"\n"


def convert_backslash_quotes(content: bytes, delimiter: str) -> bytes:
    """Rewrite each quoted cell that escapes quotes with a backslash, as Spark does, to RFC 4180."""
    if b'\\"' not in content:
        return content
    other_byte = rb"[^\r\n%b]" % re.escape(delimiter.encode())
    text = rb'(?:[^"\\\r\n]|\\[^"\r\n])*+'
    cell_pattern = rb'"(?<!%b")%b(?:\\"%b)++"(?!%b)' % (other_byte, text, text, other_byte)

    def convert_escape(escape: re.Match[bytes]) -> bytes:
        return escape[1].replace(b'"', b'""')

    return re.sub(
        cell_pattern, lambda cell: re.sub(rb'\\([\\"])', convert_escape, cell[0]), content
    )


def _parse_head(content: bytes, delimiter: str) -> Head:
    offset = 0

    def iterate_lines() -> Iterator[str]:
        nonlocal offset
        stream = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        for line in islice(stream, MAX_HEAD_LINES):
            offset += len(encoded := line.encode())
            if delimiter == ALIGNED:
                yield convert_aligned_line(encoded).decode()
            else:
                yield convert_backslash_quotes(encoded, delimiter).decode()

    character = "\t" if delimiter == ALIGNED else delimiter
    has_padded_quotes = character != " " and f'{character} "'.encode() in content[:MAX_PROBED_BYTES]
    reader = csv.reader(iterate_lines(), delimiter=character, skipinitialspace=has_padded_quotes)
    rows, end_offsets = [], []
    for row in islice(reader, MAX_HEAD_ROWS):
        rows.append(row)
        end_offsets.append(offset)
    return Head(delimiter=delimiter, rows=rows, end_offsets=end_offsets)
