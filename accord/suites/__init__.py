"""The `Model` protocol and its implementations: reference, user and precomputed models."""
