"""The HTTP API's shared parts, and its endpoints for results, commits and branches."""
