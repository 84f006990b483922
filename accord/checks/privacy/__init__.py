"""The check of synthetic rows for copies of real rows."""
