"""Lessons: reading their files, and walking through one on the real pages."""
