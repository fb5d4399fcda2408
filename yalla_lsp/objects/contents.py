"""What an atom holds, in a form that does not depend on how its object is numbered."""

from __future__ import annotations

from yalla_lsp.objects import atoms, elf, names
from yalla_lsp.objects.atoms import Atoms

Reference = tuple[int, int, object, int]
"""Offset, type of relocation, target and addend."""

_FIELD = 4
_DEPTH = 3  # of unnamed data behind unnamed data


def references(graph: Atoms, atom: int, depth: int = _DEPTH) -> list[Reference]:
    """A named target is given by its name, and any other by what it holds."""
    found: list[Reference] = []
    for offset, kind, number, addend in graph.file.relocations(atom):
        symbol = graph.file.symbols[number]
        section = symbol.section
        target: object = symbol.name
        if section == atom:
            target, addend = "itself", addend + symbol.value
        elif section and graph.roles[section] == atoms.POOL:
            is_by_section = symbol.type == elf.STT_SECTION
            target = _literal(graph, section, addend if is_by_section else symbol.value)
            addend = 0 if is_by_section else addend
        elif section and (named := graph.named(section)) and symbol.binding == elf.STB_LOCAL:
            stable = sorted(s.name for s in named if names.is_stable(s))
            target = stable[0] if stable else names.unnumbered(named[0].name)
            addend += symbol.value
        elif section and symbol.binding == elf.STB_LOCAL:
            is_own = len(graph.file.sections[section].name) > len(".rodata") and depth
            target = (
                (graph.file.contents(section), references(graph, section, depth - 1))
                if is_own
                else "pool"
            )
            addend = addend + symbol.value if is_own else 0
        found.append((offset, kind, target, addend))
    return found


def differing_fields(old: bytes, new: bytes, differences: set[int]) -> list[tuple[int, int]] | None:
    """The 32-bit fields that grew by one of `differences`, with that. None if more differs."""
    if len(old) != len(new):
        return None
    found, end = [], 0
    for position in (n for n, (a, b) in enumerate(zip(old, new, strict=True)) if a != b):
        if position < end:
            continue
        for start in range(position, max(position - _FIELD, end - 1), -1):
            before, after = (
                int.from_bytes(side[start : start + _FIELD], "little") for side in (old, new)
            )
            if after - before in differences and start + _FIELD <= len(old):
                found.append((start, after - before))
                end = start + _FIELD
                break
        else:
            return None
    return found


def _literal(graph: Atoms, pool: int, offset: int) -> bytes:
    section, data = graph.file.sections[pool], graph.file.data
    start, unit = section.offset + offset, section.entry_size
    end = start + unit
    while section.flags & elf.SHF_STRINGS and any(data[end - unit : end]):
        end += unit
    return data[start:end]
