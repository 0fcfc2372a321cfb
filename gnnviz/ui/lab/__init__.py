"""The Over-smoothing page: what is watched, its pictures and curves, and sweeps."""
