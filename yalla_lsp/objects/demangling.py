"""Symbol names, as binutils reads them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from yalla_lsp.project.toolchain import run


def demangle(symbols: Iterable[str]) -> dict[str, str]:
    """Each symbol's C++ spelling. One that is not mangled, or too odd to read, maps to itself."""
    listed = list(symbols)
    lines = "".join(f"{symbol}\n" for symbol in listed).encode("latin-1")
    spelled = run(["c++filt", "--no-recurse-limit"], stdin=lines).stdout.decode("latin-1")
    return dict(zip(listed, spelled.split("\n"), strict=False))


def without_return_type(spelled: str) -> str:
    """A function template's demangled name starts with one; no other function's does."""
    head = spelled[: opening_bracket(spelled[: spelled.rfind(")") + 1], "()")]
    if not head.endswith(">") or re.search(r"operator(?:>>?|->|<=>)$", head):
        return spelled
    name_end = opening_bracket(head, "<>")
    depth = 0
    for position in reversed(range(len(re.sub(r"\boperator\b[^:]*$", "", head[:name_end])))):
        depth += (head[position] in ">)") - (head[position] in "<(")
        if depth == 0 and head[position] == " ":
            return spelled[position + 1 :]
    return spelled


def opening_bracket(text: str, brackets: str) -> int:
    """Where the bracket that `text` ends with was opened."""
    depth = 0
    for position in reversed(range(len(text))):
        depth += (text[position] == brackets[1]) - (text[position] == brackets[0])
        if depth == 0:
            return position
    return 0


def exported_by(shared_library: str) -> set[str]:
    if not os.path.isfile(shared_library):
        return set()
    listing = run(["nm", "--dynamic", "--defined-only", "--portability", shared_library]).stdout
    return {line.split()[0].partition("@")[0] for line in listing.decode("latin-1").splitlines()}
