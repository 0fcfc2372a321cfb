"""Matrices, spectra and filters."""
