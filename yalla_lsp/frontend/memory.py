"""Keep a long-lived process no larger than what it holds."""

from __future__ import annotations

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_freed_memory() -> None:
    """Unless asked, glibc keeps every freed page that lies below one in use."""
    if _trim:
        _trim(ctypes.c_size_t(0))
