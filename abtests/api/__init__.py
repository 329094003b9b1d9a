"""The HTTP API of reruns and experiments."""
