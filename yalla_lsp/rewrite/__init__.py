"""Findings and edits as plain data, shared by the server and the command line."""
