"""Functions of an `Inspection`, one topic a file. They need torch, so the app asks them of a worker by name."""
