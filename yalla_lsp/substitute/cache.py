"""Keep `.yalla/` within its size."""

from __future__ import annotations

import shutil
from pathlib import Path

MAX_BYTES = 4 << 30


def entries(cache: str) -> list[Path]:
    return sorted(path.parent for path in Path(cache).glob("*/lock"))


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def trim(cache: str, limit: int = MAX_BYTES) -> None:
    """Remove the entries that were compiled from longest ago, until the rest fit."""
    total = 0
    for number, entry in enumerate(sorted(entries(cache), key=_last_use, reverse=True)):
        total += size(entry)
        if total > limit and number > 0:
            shutil.rmtree(entry, ignore_errors=True)


def _last_use(entry: Path) -> float:
    """Each compile makes and removes scratch files in one of the entry's folders."""
    return max(path.stat().st_mtime for path in entry.iterdir())
