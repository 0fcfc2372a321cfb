"""One script a page. As a package, so that type checkers do not take time.py for the standard module."""
