"""Layers, the one stack that uses them, and the trace. The catalogue and the trace need no torch."""
