"""An analysis as a terminal table, Markdown, JSON or a dashboard. Imports no Django."""
