"""The public functions. Their signatures define which options each command takes.

This package imports neither pandas nor scikit-learn, so that `accord --help` starts quickly.
"""
