"""What sheriffs do to alerts and summaries. Each function is one logged action that can be undone."""
