"""The views of the Spectrum page."""
