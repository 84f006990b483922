"""Detectors of leakage mechanisms. Each returns a `Leak`, and fits none of the audited models."""
