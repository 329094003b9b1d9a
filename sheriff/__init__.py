"""Settings, URLs, commands and the page frame. Imports nothing, so that client commands start quickly."""
