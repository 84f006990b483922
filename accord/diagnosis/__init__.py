"""From check results to findings: the cause, its evidence and its remedy."""
