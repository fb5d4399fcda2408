"""Faster C++ recompiles by header substitution."""

__version__ = "0.1.0"
