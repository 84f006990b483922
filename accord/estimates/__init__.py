"""Interval estimates for subgroups, shifts and periods; generator evaluation; plot summaries."""
