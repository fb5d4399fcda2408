"""Substitution with no launcher: a generated header and source that the user builds."""
