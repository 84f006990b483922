"""Converts flags to calls, and errors to exit codes."""
