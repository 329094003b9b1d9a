"""Arrays and changes in, drawings out."""
