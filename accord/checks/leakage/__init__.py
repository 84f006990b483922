"""Checks for information that passed from the test set or the target into training."""
