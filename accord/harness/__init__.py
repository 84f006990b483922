"""Sampling designs, resampling plans, and cross-validated predictions."""
