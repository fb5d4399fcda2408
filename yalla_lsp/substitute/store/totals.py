"""Sum the journal up, for `yalla stats`."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from yalla_lsp.substitute.store import journal
from yalla_lsp.substitute.store.history import History


@dataclass
class Totals:
    since: float | None = None
    compiles: Counter[str] = field(default_factory=Counter)  # by route
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by route
    slow_reasons: Counter[str] = field(default_factory=Counter)
    saved_seconds: float = 0  # against each file's last plain compile at the time
    uncompared: int = 0  # compiles that were sped up, of files with no plain time yet
    background_seconds: float = 0


def add_up(history: History) -> Totals:
    totals = Totals()
    before = {(r.source, r.build_directory): r.seconds for r in history.older() if r.is_plain}
    for record in history.recent():
        totals.since = totals.since or record.time
        key = record.source, record.build_directory
        if record.is_plain:
            before[key] = record.seconds
        if not record.is_build:
            totals.background_seconds += record.seconds
            continue
        totals.compiles[record.route] += 1
        totals.seconds[record.route] += record.seconds
        if record.route == "failed":
            continue
        if record.route not in journal.FAST_ROUTES and record.reason:
            totals.slow_reasons[record.reason] += 1
        if plain := before.get(key, before.get((record.source, ""))):
            totals.saved_seconds += plain - record.seconds
        else:
            totals.uncompared += 1
    return totals
