"""Symbol names, as binutils reads them."""

from __future__ import annotations

import os
from collections.abc import Iterable

from yalla_lsp.project.toolchain import run


def demangle(symbols: Iterable[str]) -> dict[str, str]:
    """Each symbol's C++ spelling. One that is not mangled, or too odd to read, maps to itself."""
    listed = list(symbols)
    lines = "".join(f"{symbol}\n" for symbol in listed).encode("latin-1")
    spelled = run(["c++filt", "--no-recurse-limit"], stdin=lines).stdout.decode("latin-1")
    return dict(zip(listed, spelled.split("\n"), strict=False))


def exported_by(shared_library: str) -> set[str]:
    if not os.path.isfile(shared_library):
        return set()
    listing = run(["nm", "--dynamic", "--defined-only", "--portability", shared_library]).stdout
    return {line.split()[0].partition("@")[0] for line in listing.decode("latin-1").splitlines()}
