"""The commands for a whole project."""
