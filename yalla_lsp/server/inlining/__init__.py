"""Inlining in the editor."""
