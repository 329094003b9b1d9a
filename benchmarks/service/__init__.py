"""Times the running service through real HTTP: `python -m benchmarks.service --help`."""
