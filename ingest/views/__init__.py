"""The pages under /p/PROJECT/settings/."""
