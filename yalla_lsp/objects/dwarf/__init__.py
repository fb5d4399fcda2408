"""Debug information that is kept from an earlier compile: indexed once, then edited in place."""
