"""Checks of the model or the predictions that the user supplied."""
