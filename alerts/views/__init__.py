"""The sheriff's pages."""
