"""Checks, their registry, their joint calibration, and the verdict."""
