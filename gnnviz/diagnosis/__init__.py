"""Experiments on a graph or a run."""
