"""`yalla`, the command line."""
