"""Generators, shifts, constraints and drift streams."""
