"""Every option, defined once: its default, its help text and its parser."""

from accord.options.table import DEFAULTS, OPTION_SPECS, Options, parse_options

__all__ = ["DEFAULTS", "OPTION_SPECS", "Options", "parse_options"]
