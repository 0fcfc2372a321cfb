"""The spec, tasks, the one loop, runs and workers."""
