"""`yalla stats`."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from pathlib import Path

from yalla_lsp.project.files import cache_directory
from yalla_lsp.project.settings import load_settings
from yalla_lsp.quantities import count, duration
from yalla_lsp.substitute.store import cache, history, journal
from yalla_lsp.substitute.store.totals import Totals, add_up

_REASONS_SHOWN = 5


def stats(_: Namespace) -> None:
    folder = cache_directory(os.curdir)
    totals = add_up(history.read(folder))
    if totals.compiles:
        _print_compiles(totals, os.path.dirname(folder))
    else:
        print("No compile has gone through yalla-cc yet. `yalla doctor` says why.\n")
    limit = load_settings(Path.cwd()).substitute.max_cache_megabytes
    saved = duration(totals.saved_seconds)
    if totals.uncompared:
        saved += f", leaving out {count(totals.uncompared, 'compile')} with no plain time"
    print(f"Time saved:       {saved}")
    print(f"Background work:  {duration(totals.background_seconds)} of processor time")
    print(f"Disk:             {cache.size(Path(folder)) / 1e6:,.0f} of {limit:,} MB")


def _print_compiles(totals: Totals, root: str) -> None:
    total = totals.compiles.total()
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(totals.since))
    print(f"{count(total, 'compile')} since {since}")
    for route in journal.ROUTES:
        if compiles := totals.compiles[route]:
            mean = duration(totals.seconds[route] / compiles)
            print(f"  {route:<13}{compiles:7,} {compiles / total:5.0%} {mean:>9} each")
    if totals.slow_reasons:
        print("\nWhy compiles were slow")
    for reason, compiles in totals.slow_reasons.most_common(_REASONS_SHOWN):
        print(f"{compiles:7,}  {reason.replace(root + os.sep, '')}")
    print()
