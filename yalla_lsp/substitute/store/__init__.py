"""What is kept in `.yalla/`."""
