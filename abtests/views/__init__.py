"""The pages of reruns and experiments."""
