"""Readers that turn files into raw tables, path validation, and atomic writing."""
