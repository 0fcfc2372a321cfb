"""Direct checks, which prove a cause without training."""
