"""Header substitution. docs/substitution.md explains how the parts fit."""
