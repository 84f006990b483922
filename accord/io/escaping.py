"""Reversible escaping of text that a spreadsheet would evaluate as a formula."""

import re

import pyarrow as pa
import pyarrow.compute as pc

# Leading apostrophes belong to the pattern, so that removing one always restores the original.
FORMULA_PATTERN = r"'*\s*[=+\-@\t\r]"
HARMLESS_PATTERN = r"^([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]+)$"
ESCAPE_MARKER = re.compile(rb"'\s*[=+\-@\t\r]")


def escape_formulas(text: pa.Array) -> pa.Array:
    """Prefix an apostrophe to each string of `text` that starts like a formula."""
    is_formula = pc.and_not(
        pc.match_substring_regex(text, f"^{FORMULA_PATTERN}"),
        pc.match_substring_regex(text, HARMLESS_PATTERN),
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def unescape_formulas(text: pa.Array) -> pa.Array:
    """Invert `escape_formulas`."""
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"^'({FORMULA_PATTERN})", r"\1")
