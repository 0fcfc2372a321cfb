"""Each module measures gnnviz beside its baseline in one run: `python -m benchmarks.<name>`."""
