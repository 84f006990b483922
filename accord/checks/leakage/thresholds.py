"""Thresholds that the leakage checks share."""

MIN_LEAKED_SHARE = 0.005  # of the second set's rows, for a leak to be material
MAX_LISTED_ROWS = 10_000
