"""The Graph value, built-in graphs, features, splits, statistics and layout."""
