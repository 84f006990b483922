"""Typed results that commands return and renderers display. Undefined numbers are NaN."""
