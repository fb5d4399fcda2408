"""What GCC says that it inlined or cloned, which may be more than an unoptimized compile calls."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import names


class Inlined(NamedTuple):
    symbol: str
    path: str
    line: int
    into: set[str]  # the nearest known functions that hold a copy of it


def read_clones(dump: str, known: Container[str]) -> list[Inlined]:
    """`dump` is what `-fdump-ipa-clones` wrote."""
    holders: dict[str, set[str]] = {}
    places: dict[str, tuple[str, int]] = {}
    for record in dump.splitlines():
        kind, *fields = record.split(";")
        if kind == "Callgraph clone" and len(fields) == 11:
            original, _, path, line, _, copy = fields[:6]
            holders.setdefault(names.stem(original), set()).add(names.stem(copy))
            places.setdefault(names.stem(original), (path, int(line)))

    def further(symbol: str) -> set[str]:
        return set() if symbol in known else holders.get(symbol, set())

    return [
        Inlined(symbol, *places[symbol], {s for s in reachable(direct, further) if s in known})
        for symbol, direct in holders.items()
    ]
