"""From owed work to stored alerts. `batches` runs the other modules in order."""
