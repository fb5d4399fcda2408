"""What includes cost: in one file, and over a project."""
