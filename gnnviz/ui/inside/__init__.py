"""The views that look inside a model: arithmetic, attention and explanations."""
