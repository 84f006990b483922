"""Type inference for columns and the target, run once for all splits, and the typed dataset."""
