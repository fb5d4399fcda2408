"""Bring kept debug information up to date, in place: remove entries, and move lines.

The index is packed into flat arrays, as an edit touches a few entries among many thousands.
"""

from __future__ import annotations

import bisect

from yalla_lsp.graphs import reachable
from yalla_lsp.objects.dwarf import numbers
from yalla_lsp.objects.elf import RELOCATION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypedDict

    FileIndex = tuple[bytes, bytes, bytes]
    """The steps of the line table; the fields that hold a line, as position, size, line and
    atom; and the entries declared there, as line, entry, and whether it defines a function."""

    class DebugIndex(TypedDict):
        filler: int  # the first of two abbreviation codes, for a short and a long one
        extents: bytes  # by entry: start, end, atom
        users: tuple[bytes, bytes]
        strings: tuple[bytes, bytes]
        string_uses: tuple[bytes, bytes]  # offsets, and how many entries use each
        by_atom: dict[int, list[int]]
        literals: list[int]  # entries that only hold a constant's bytes
        files: dict[str, FileIndex]


CODE_SIZE = 2


def outgrown(index: DebugIndex, path: str, shifts: Sequence[int]) -> set[int]:
    """The atoms with a field that is too narrow for its new line."""
    fields = _numbers(index["files"][path][1]) if path in index["files"] else ()
    return {
        atom
        for size, line, atom in zip(fields[1::4], fields[2::4], fields[3::4], strict=True)
        if size and atom and line < len(shifts) and line + shifts[line] >> 8 * size
    }


class Editor:
    """`section` gives the writable bytes of a section, by its name."""

    def __init__(self, index: DebugIndex, section: Callable[[str], memoryview]) -> None:
        self._index, self._section = index, section
        self._info = section(".debug_info")
        self._extents = _numbers(index["extents"])

    def move(self, path: str, shifts: Sequence[int]) -> None:
        """`shifts` has, by old line, how far it moved. That of line 0 is 0."""
        steps, fields, _ = map(_numbers, self._index["files"].get(path, (b"", b"", b"")))
        table, abbreviations = self._section(".debug_line"), self._section(".debug_abbrev")
        last = len(shifts) - 1
        for position, before, after in zip(steps[::3], steps[1::3], steps[2::3], strict=True):
            if step := shifts[min(after, last)] - shifts[min(before, last)]:
                table[position : position + numbers.PADDED_SIZE] = numbers.padded(step)
        for position, size, line in zip(fields[::4], fields[1::4], fields[2::4], strict=True):
            if not (shift := shifts[min(line, last)]):
                continue
            if size:
                fitting = 0 if line + shift >> 8 * size else line + shift  # 0 says "unknown"
                self._info[position : position + size] = fitting.to_bytes(size, "little")
            else:
                encoded = numbers.padded(line + shift)
                abbreviations[position : position + len(encoded)] = encoded

    def declared_on(self, path: str, lines: set[int], only_definitions: bool) -> list[int]:
        declared = _numbers(self._index["files"][path][2]) if path in self._index["files"] else ()
        rows = zip(declared[::3], declared[1::3], declared[2::3], strict=True)
        return [n for line, n, defines in rows if line in lines and defines >= only_definitions]

    def holding(self, literals: list[bytes]) -> list[int]:
        entries = self._index["literals"] if literals else ()
        return [n for n in entries if self._bytes(n).tobytes().endswith(tuple(literals))]

    def remove(self, entries: Iterable[int], dead_atoms: set[int]) -> None:
        """Remove those, those of dead atoms, and all that use them, unless live code needs them."""
        by_atom = self._index["by_atom"]
        users = _lists(self._index["users"])
        of_atoms = (entry for atom in dead_atoms for entry in by_atom.get(atom, ()))
        doomed = reachable([*entries, *of_atoms], users)
        uses: dict[int, list[int]] = {}
        for entry in doomed:
            for user in users(entry):
                uses.setdefault(user, []).append(entry)
        atoms = self._extents[2::3]
        needed = [n for n in doomed if not n or (atoms[n] and atoms[n] not in dead_atoms)]
        doomed -= reachable(needed, lambda entry: uses.get(entry, ()))
        self._erase_strings(doomed)
        erased = 0
        for entry in sorted(doomed):
            if self._extents[3 * entry] >= erased:  # else it went with its class
                erased = self._erase(entry)

    def _erase(self, entry: int) -> int:
        start, end = self._extents[3 * entry : 3 * entry + 2]
        room = end - start - CODE_SIZE
        if room < 1:  # too small to hold a name
            return end
        is_long = room > 255
        length = (room - 4).to_bytes(4, "little") if is_long else bytes([room - 1])
        head = numbers.padded(self._index["filler"] + is_long, CODE_SIZE) + length
        self._info[start:end] = head.ljust(end - start, b"\0")
        relocations = self._section(".rela.debug_info")
        offsets = relocations.cast("Q")[::3]
        for number in range(bisect.bisect_left(offsets, start), bisect.bisect_left(offsets, end)):
            RELOCATION.pack_into(relocations, number * RELOCATION.size, offsets[number], 0, 0, 0)
        return end

    def _erase_strings(self, doomed: set[int]) -> None:
        strings_of = _lists(self._index["strings"])
        offsets, counts = map(_numbers, self._index["string_uses"])
        strings = self._section(".debug_str")
        lost: dict[int, int] = {}
        for entry in doomed:
            for offset in strings_of(entry):
                lost[offset] = lost.get(offset, 0) + 1
        for offset, count in lost.items():
            number = bisect.bisect_left(offsets, offset)
            if counts[number] == count:
                following = offsets[number + 1] if number + 1 < len(offsets) else len(strings)
                size = strings[offset:following].tobytes().find(0)
                strings[offset : offset + size] = bytes(size)

    def _bytes(self, entry: int) -> memoryview:
        return self._info[self._extents[3 * entry] : self._extents[3 * entry + 1]]


def _numbers(packed: bytes) -> memoryview:
    return memoryview(packed).cast("I")


def _lists(packed: tuple[bytes, bytes]) -> Callable[[int], memoryview]:
    starts, values = map(_numbers, packed)
    return lambda number: values[starts[number] : starts[number + 1]]
