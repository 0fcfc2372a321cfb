"""Readers, one format family a file."""
