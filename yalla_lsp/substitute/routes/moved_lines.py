"""Correct the line numbers in code that only moved, or say that it must be compiled."""

from __future__ import annotations

from yalla_lsp.objects import names
from yalla_lsp.objects.dwarf import editing
from yalla_lsp.substitute.analysis.changes import Changes, Found

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.objects.dwarf.editing import DebugIndex
    from yalla_lsp.substitute.store.snapshot import CensusRecord


class MovedLines:
    def __init__(
        self,
        census: CensusRecord,
        changes: Changes,
        affected: list[Found],
        debug: DebugIndex | None,
        is_optimized: bool,
    ) -> None:
        self.fields: list[tuple[int, int, int]] = []
        """The atom and offset of each 32-bit line, and how much to add to it."""
        self.stale_nodes: set[int] = set()
        self._census, self._changes = census, changes
        stale_atoms: set[int] = set()
        for file, shifts in changes.shifts.items():
            stale_atoms |= editing.outgrown(debug, file, shifts) if debug and any(shifts) else set()
            self.stale_nodes.update(census["spelling_lines"].get(file, ()) if any(shifts) else ())
        self._shifts = changes.shifts.get(changes.old.main, [])
        if any(self._shifts):
            stale_atoms |= self._move_fields(affected)
            self.stale_nodes.update(
                n for n in census["pinned"] if is_optimized or self._has_moved(n)
            )
        node_of = census["node_of_atom"]
        self.stale_nodes.update(node_of[atom] for atom in stale_atoms & node_of.keys())
        self.has_stale_startup = bool(stale_atoms - node_of.keys())

    def _move_fields(self, affected: list[Found]) -> set[int]:
        """Returns the atoms of blocks whose lines did not all move alike."""
        old = self._changes.old
        written, stale = old.written(old.main), set[int]()
        rewritten: set[int] = set()
        for first, last in (
            f.lines(before_moving=True) for f in affected if f.block.file == old.main
        ):
            rewritten.update(range(first + 1, last + 1))
        for number, fields in self._census["fields"].items():
            block = old.blocks[number]
            first = block.old_line
            lines = set(written.significant(first, first + block.length - 1)) - rewritten
            distances = {self._shifts[line] for line in lines}
            if len(distances) > 1:
                stale.update(atom for atom, _ in fields)
            elif distance := sum(distances):
                self.fields += ((atom, offset, distance) for atom, offset in fields)
        return stale

    def _has_moved(self, node: int) -> bool:
        old = self._changes.old
        blocks = [old.blocks[number] for number, _ in self._census["homes"][node]]
        is_instance = names.path(self._census["names"][node]) is None  # maybe over a lambda below
        if is_instance or not blocks or any(block.file != old.main for block in blocks):
            return True
        starts = ((block.old_line, block.length) for block in blocks)
        return any(any(self._shifts[first : first + length]) for first, length in starts)
