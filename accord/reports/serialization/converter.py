"""Conversion between dataclasses and strict JSON values, driven by type hints and layouts."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass
from enum import Enum
from types import NoneType
from typing import Any, Union, get_args, get_origin, get_type_hints


@dataclass(frozen=True)
class Field:
    """How one dataclass field appears in JSON.

    Attributes
    ----------
    key
        The JSON key, if it differs from the field's name.
    omit_default
        Write no key while the field has its default value.
    flatten
        Merge the entries of this dataclass or mapping into the parent object. A flattened
        mapping reads back every key that no other field claims.
    """

    key: str | None = None
    omit_default: bool = False
    flatten: bool = False


type Layouts = Mapping[type, Mapping[str, Field]]
type Decoder = Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True)
class _BoundField:
    """A `Field` combined with its dataclass field's name, default and type."""

    name: str
    key: str
    layout: Field
    default: Any  # MISSING if there is none
    value_type: Any  # without `| None`
    is_nullable: bool
    decoder: Decoder


class Converter:
    """Encodes and decodes the dataclasses that `package` defines.

    A subclass inherits the layouts of its bases. Fields that a subclass outside `package` adds
    are internal, and are not written.
    """

    def __init__(self, layouts: Layouts, package: str) -> None:
        self._layouts = layouts
        self._package = package
        self._fields_by_type: dict[type, list[_BoundField]] = {}

    def encode_value(self, value: Any) -> Any:
        """Return `value` without NumPy types, enums or tuples, and None for NaN and infinity."""
        if value is None or isinstance(value, bool | int):
            return value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, str):
            return str(value)
        if dataclasses.is_dataclass(value):
            return self._encode_record(value)
        if isinstance(value, Mapping):
            return {str(key): self.encode_value(item) for key, item in value.items()}
        if hasattr(value, "tolist"):  # a NumPy array or scalar
            return self.encode_value(value.tolist())
        return [self.encode_value(item) for item in value]

    def _encode_record(self, record: Any) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for field in self._get_fields(type(record)):
            value = self.encode_value(getattr(record, field.name))
            if field.layout.flatten:
                data.update(value or {})
            elif not (field.layout.omit_default and self._is_default(record, field, value)):
                data[field.key] = value
        return data

    def _is_default(self, record: Any, field: _BoundField, encoded_value: Any) -> bool:
        if field.default is None:  # NaN also encodes to None, but is written as null
            return getattr(record, field.name) is None
        return encoded_value == self.encode_value(field.default)

    def decode_record[T](self, record_type: type[T], data: Any) -> T:
        """Build `record_type` from a JSON object; a missing key gives the field's default.

        Raises ValueError, naming the key, if a required key is missing or has the wrong type.
        """
        _require_type(data, dict)
        arguments = {}
        for field in self._get_fields(record_type):
            if field.layout.flatten:
                arguments[field.name] = self._decode_flattened(record_type, field, data)
            elif field.key in data:
                try:
                    arguments[field.name] = _decode_field(field, data[field.key])
                except ValueError as error:
                    raise ValueError(f"in {field.key!r}, {error}") from None
            elif field.default is MISSING:
                raise ValueError(f"the key {field.key!r} is missing")
        return record_type(**arguments)

    def _decode_flattened(self, parent_type: type, field: _BoundField, data: Any) -> Any:
        if not dataclasses.is_dataclass(field.value_type):
            claimed_keys = {other.key for other in self._get_fields(parent_type)}
            return field.decoder({key: data[key] for key in data if key not in claimed_keys})
        member_keys = (member.key for member in self._get_fields(field.value_type))
        if field.is_nullable and data.keys().isdisjoint(member_keys):
            return None
        return field.decoder(data)

    def _get_fields(self, record_type: Any) -> list[_BoundField]:
        if record_type not in self._fields_by_type:
            bases = [
                base for base in record_type.__mro__ if base.__module__.startswith(self._package)
            ]
            layouts: dict[str, Field] = {}
            for base in reversed(bases):
                layouts |= self._layouts.get(base, {})
            hints = get_type_hints(bases[0])
            self._fields_by_type[record_type] = [
                self._bind_field(field, layouts.get(field.name, Field()), hints[field.name])
                for field in dataclasses.fields(bases[0])
            ]
        return self._fields_by_type[record_type]

    def _bind_field(self, field: dataclasses.Field, layout: Field, hint: Any) -> _BoundField:
        is_nullable = get_origin(hint) is Union
        if is_nullable:
            (hint,) = set(get_args(hint)) - {NoneType}
        return _BoundField(
            name=field.name,
            key=layout.key or field.name,
            layout=layout,
            default=field.default if field.default_factory is MISSING else field.default_factory(),
            value_type=hint,
            is_nullable=is_nullable,
            decoder=self._build_decoder(hint),
        )

    def _build_decoder(self, hint: Any) -> Decoder:
        origin, arguments = get_origin(hint), get_args(hint)
        if hint is Any:
            return lambda value: value
        if origin in (Mapping, dict):
            decode_entry = self._build_decoder(arguments[1])
            return lambda value: {
                key: decode_entry(entry) for key, entry in _require_type(value, dict).items()
            }
        if origin in (Sequence, tuple, list):
            decode_item = self._build_decoder(arguments[0])
            # Schema 1 allows null in a list of records, for a record that was not computed.
            skips_null = dataclasses.is_dataclass(arguments[0])
            return lambda value: tuple(
                decode_item(item)
                for item in _require_type(value, list)
                if not (skips_null and item is None)
            )
        if isinstance(hint, type) and dataclasses.is_dataclass(hint):
            return lambda value: self.decode_record(hint, value)
        if issubclass(hint, Enum):
            return hint
        if hint in (float, int):
            return _decode_number
        return lambda value: _require_type(value, hint)


def _decode_field(field: _BoundField, value: Any) -> Any:
    # An optional number that is None has no key, so an explicit null there stands for NaN.
    null_is_nan = field.value_type is float and field.layout.omit_default
    if value is None and field.is_nullable and not null_is_nan:
        return None
    return field.decoder(value)


def _decode_number(value: Any) -> float:
    if value is None:
        return math.nan
    return value if isinstance(value, int) else _require_type(value, float)


def _require_type[T](value: Any, expected_type: type[T]) -> T:
    if not isinstance(value, expected_type):
        raise ValueError(f"expected {expected_type.__name__} but got {type(value).__name__}")
    return value
