"""Tracing and retraining a user's own model."""
