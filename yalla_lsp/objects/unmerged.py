"""Tell apart the strings in `.rodata`, where GCC puts them all after an `optimize` attribute."""

from __future__ import annotations

import bisect
import re

from yalla_lsp.objects.atoms import Atoms

_WHOLE_STRING = rb"(?<![^\0])[\t\n -~\x80-\xf4]{4,}(?=\0)"
_X86_64_PC32 = 2  # its addend is short of its target by the rest of the instruction
_LONGEST_REST = 8


def string_users(graph: Atoms) -> dict[tuple[int, int], set[int]]:
    """The start and end of each string that is a constant by itself, and all that may use it."""
    file, pool = graph.file, graph.file.find(".rodata")
    if not pool or graph.named(pool):
        return {}
    uses = [
        (atom, file.symbols[number].value + addend, kind)
        for atom in graph.references
        if pool in graph.targets(atom)
        for _, kind, number, addend in file.relocations(atom)
        if file.symbols[number].section == pool
    ]
    starts = {offset + 4 if kind == _X86_64_PC32 else offset for _, offset, kind in uses}
    found = re.finditer(_WHOLE_STRING, file.contents(pool))
    users: dict[tuple[int, int], set[int]] = {m.span(): set() for m in found if m.start() in starts}
    spans, ends = list(users), [end for _, end in users]
    for atom, offset, _ in uses:
        nearest = bisect.bisect_left(ends, offset)
        for span in spans[nearest : nearest + 3]:
            users[span].update([atom] if span[0] <= offset + _LONGEST_REST else [])
    return users


def without_strings(graph: Atoms, pool: int) -> bytes:
    """The bytes of unnamed data, less those of such strings."""
    contents = bytearray(graph.file.contents(pool))
    for start, end in string_users(graph) if pool == graph.file.find(".rodata") else ():
        contents[start:end] = bytes(end - start)
    return bytes(contents)
