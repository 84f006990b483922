"""Parses waivers: `CHECK[:COLUMN]` texts, and mappings with a reason and an expiry date."""

import datetime
from collections.abc import Mapping
from typing import Any

from accord.checks.waivers import Waiver
from accord.errors import InputError, format_option, match_choice
from accord.options.parsers import parse_sequence

WAIVER_KEYS = ("check", "column", "reason", "expires")


def parse_waivers(option: str, value: Any) -> tuple[Waiver, ...]:
    """Parse one waiver or a sequence. Check ids and columns are validated with the data."""
    label = format_option(option) if option == "waive" else option
    return tuple(_parse_waiver(item, label) for item in parse_sequence(option, value))


def _parse_waiver(value: Any, label: str) -> Waiver:
    if isinstance(value, Waiver):
        return value
    if not isinstance(value, Mapping):
        check_id, _, column = str(value).partition(":")
        return Waiver(check_id=check_id, column=column or None)
    fields = {
        match_choice(key, WAIVER_KEYS, f"{label}: a waiver has no key"): item
        for key, item in value.items()
        if item is not None
    }
    for key in ("check", "reason", *["column"] * ("column" in fields)):
        if not isinstance(fields.get(key), str) or not fields[key].strip():
            raise InputError(f"{label}: each waiver needs {key!r} as non-empty text.")
    expires = _parse_date(fields["expires"], label) if "expires" in fields else None
    return Waiver(
        check_id=fields["check"],
        column=fields.get("column"),
        reason=" ".join(fields["reason"].split()),
        expires=expires,
        is_expired=expires is not None and expires < datetime.datetime.now(datetime.UTC).date(),
    )


def _parse_date(value: Any, label: str) -> datetime.date:
    try:
        return datetime.datetime.fromisoformat(str(value)).date()
    except ValueError:
        raise InputError(
            f"{label}: 'expires' takes a date such as 2027-06-30, not {value!r}."
        ) from None
