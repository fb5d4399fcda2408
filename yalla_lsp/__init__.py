"""Faster C++ recompiles by header substitution."""
