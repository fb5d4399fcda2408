"""The cost of each include, in the editor."""
