"""What is read off a trace: smoothing metrics, attention and projections."""
