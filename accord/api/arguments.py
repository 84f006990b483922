"""Merges explicit arguments with the layers of a settings file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from accord.options.parsers import parse_sequence
from accord.options.settings_file import SettingsLayer

ARGUMENT_SOURCE, DEFAULT_SOURCE = "argument", "default"
# A layer that sets one name of a pair also overrides the other, which it could not be used with.
ALTERNATIVES = (
    ("test", "test_size"),
    ("model", "predictions"),
    ("champion", "champion_predictions"),
)


@dataclass(frozen=True)
class ResolvedArguments:
    """The value and the source of every parameter. None selects the default."""

    values: Mapping[str, Any]
    sources: Mapping[str, str]


def merge_layers(names: Sequence[str], layers: Sequence[SettingsLayer]) -> ResolvedArguments:
    """Return the last value that `layers` hold for each of `names`, and all of their waivers."""
    values: dict[str, Any] = dict.fromkeys(names)
    sources = dict.fromkeys(names, DEFAULT_SOURCE)
    for layer in layers:
        for pair in ALTERNATIVES:
            if any(layer.values.get(name) is not None for name in pair):
                for name in values.keys() & pair:
                    values[name], sources[name] = None, DEFAULT_SOURCE
        values |= layer.values
        sources |= dict.fromkeys(layer.values, layer.source)
    if waiver_layers := [layer for layer in layers if layer.waivers]:
        waivers = [waiver for layer in waiver_layers for waiver in layer.waivers]
        waiver_sources = [layer.source for layer in waiver_layers]
        if values["waive"]:
            waivers += parse_sequence("waive", values["waive"])
            waiver_sources.append(sources["waive"])
        values["waive"], sources["waive"] = waivers, ", ".join(dict.fromkeys(waiver_sources))
    return ResolvedArguments(values, sources)
