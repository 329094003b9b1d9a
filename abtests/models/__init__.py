"""What is stored of reruns and experiments."""
