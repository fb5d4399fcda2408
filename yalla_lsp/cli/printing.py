"""Lines that several commands print."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def show_progress(step: str) -> None:
    print(f"{step}...", file=sys.stderr, flush=True)


def report(path: str | Path, message: str) -> None:
    print(f"{os.path.relpath(path)}: " + message.replace("\n", "\n  "))
