"""Projects, their commits and their benchmark results."""
