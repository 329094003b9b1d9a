"""Filing and linking bugs, and keeping bugs and summaries in step."""
