"""`yalla inline`. Only `arguments` is imported before the command is chosen."""
