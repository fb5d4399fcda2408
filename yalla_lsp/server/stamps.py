"""Notice that files have changed, by polling."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

Stamps = Mapping[str, object]


def take_stamps(paths: Iterable[str], unsaved: Mapping[str, str] | None = None) -> Stamps:
    """The unsaved text of a file stands for it."""
    unsaved = unsaved or {}
    return {path: unsaved[path] if path in unsaved else _stamp(path) for path in paths}


def have_changed(stamps: Stamps, unsaved: Mapping[str, str] | None = None) -> bool:
    return take_stamps(stamps, unsaved) != stamps


def _stamp(path: str) -> object:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_size, found.st_ctime_ns
