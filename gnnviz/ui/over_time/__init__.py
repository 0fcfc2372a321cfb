"""The Over time page."""
