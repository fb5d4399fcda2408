"""Substitution in the editor: its actions, and how each build went."""
