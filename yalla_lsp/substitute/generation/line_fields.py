"""Find where the base's code holds line numbers, so that code can move without being compiled.

The file is compiled again with each block moved by a distance of its own. A 32-bit field that
grew by one of those distances holds a line of that block. Any other difference pins its atom.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container

from yalla_lsp.objects import atoms, contents
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.reading.model import LINE_VALUE
from yalla_lsp.substitute.reading.reading import Reading

# Past 16 bits, and with no small factor, so that narrowing a line or taking its remainder shows.
_FIRST_DISTANCE, _STEP = 100_003, 2 * 3 * 5 * 7 * 11
_PLACE_IN_A_NAME = rb"\((?:lambda|unnamed \w+|anonymous \w+) at ([^\0:]+):\d"


class LineFields:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        numbers = reading.blocks_of(reading.main)
        self._blocks = {_FIRST_DISTANCE + _STEP * index: n for index, n in enumerate(numbers)}

    def moved_source(self) -> str:
        reading = self._reading
        written = reading.written(reading.main)
        starts = [(1, 0), *((reading.blocks[n].line, d) for d, n in self._blocks.items())]
        ends = [*(line - 1 for line, _ in starts[1:]), len(written.lines) - 1]
        return cpp.render(
            cpp.WrittenLines(reading.main, line + distance, 0, written.text(line, end), 0)
            for (line, distance), end in zip(starts, ends, strict=True)
        )

    def without_fields(self, with_fields: Container[int]) -> list[int]:
        """The blocks that compute something from their lines, which one move may not change."""
        blocks, others = (
            self._reading.blocks,
            (n for n in self._blocks.values() if n not in with_fields),
        )
        return [number for number in others if re.search(LINE_VALUE, blocks[number].code)]

    def compare(
        self, base: Atoms, moved: Atoms | None
    ) -> tuple[dict[int, list[tuple[int, int]]], set[int]]:
        """By block, each atom and offset that holds one of its lines; and the pinned atoms."""
        fields: dict[int, list[tuple[int, int]]] = {}
        pinned = set()
        twins = _by_name(moved) if moved else {}
        for key, atom in _by_name(base).items():
            found = None
            if moved and (twin := twins.get(key)):
                old, new = base.file.contents(atom), moved.file.contents(twin)
                found = [] if old == new else contents.differing_fields(old, new, set(self._blocks))
                if contents.references(base, atom, 0) != contents.references(moved, twin, 0):
                    found = None
            if found is None:
                pinned.add(atom)
            for offset, distance in found or ():
                fields.setdefault(self._blocks[distance], []).append((atom, offset))
        return fields, pinned


def spelling_lines(graph: Atoms, file_of: Callable[[str], str | None]) -> dict[str, list[int]]:
    """By file, the atoms with a literal that holds one of its lines, as clang names a lambda by."""
    found: dict[str, list[int]] = {}
    data = (n for n, role in enumerate(graph.roles) if role in (atoms.POOL, atoms.DATA))
    if any(re.search(_PLACE_IN_A_NAME, graph.file.contents(number)) for number in data):
        for atom in graph.references:
            literals = (t for _, _, t, _ in contents.references(graph, atom, 0) if type(t) is bytes)
            text = b"".join([graph.file.contents(atom), *literals])
            for path in set(re.findall(_PLACE_IN_A_NAME, text)):
                found.setdefault(file_of(path.decode("latin-1")) or "", []).append(atom)
    return found


def _by_name(graph: Atoms) -> dict[tuple[str, int], int]:
    """Each atom by its section's name, and its rank among those of that name."""
    found: dict[tuple[str, int], int] = {}
    counts: dict[str, int] = {}
    for atom, section in enumerate(graph.file.sections):
        if graph.roles[atom] in (atoms.CODE, atoms.DATA, atoms.STARTUP):
            counts[section.name] = counts.get(section.name, 0) + 1
            found[section.name, counts[section.name]] = atom
    return found
