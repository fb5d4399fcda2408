"""`yalla clean`."""

from __future__ import annotations

import os
import shutil
from argparse import Namespace
from pathlib import Path

from yalla_lsp.project.files import cache_directory
from yalla_lsp.substitute.store import cache


def clean(_: Namespace) -> None:
    folder = Path(cache_directory(os.curdir))
    freed = cache.size(folder)
    if folder.exists():
        shutil.rmtree(folder)
    print(f"Freed {freed / 1e6:,.0f} MB. Marks stay, and the next build regenerates for them.")
