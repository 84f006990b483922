"""Detection of the dependence between rows: entities, time columns and a serial row order."""
