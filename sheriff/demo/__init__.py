"""The sample project of `sheriff demo`: a real repository, and generated results for it."""
