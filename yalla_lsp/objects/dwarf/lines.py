"""Read `.debug_line`, and rewrite it so that the lines of chosen files can be moved in place."""

from __future__ import annotations

import bisect
import struct
from collections.abc import Callable

from yalla_lsp.objects.dwarf import forms, numbers
from yalla_lsp.objects.elf import RELOCATION, WORD, ObjectFile, UnsupportedObjectError

_EXTENDED, _COPY, _ADVANCE_LINE, _SET_FILE, _FIXED_ADVANCE_PC = 0, 1, 3, 4, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2
_PATH, _DIRECTORY = 1, 2

Row = tuple[int, int, int, int]
"""The position of its instruction, the atom that it describes, its file and its line."""


class LineTable:
    def __init__(self, file: ObjectFile, section: int = 0) -> None:
        self.section = section or file.find(".debug_line")
        self.paths: list[str] = []
        """By file number, as the compiler spelled them: a relative one stays relative."""
        self.rows: list[Row] = []
        self._file = file
        self._data = file.contents(self.section)
        self._relocations = {r[0]: r for r in file.relocations(self.section)}
        self._sequence_starts: set[int] = set()
        if self._data:
            self._read()

    def movable(
        self, name_of: Callable[[int], str | None]
    ) -> tuple[bytes, bytes, dict[str, list[int]]]:
        """The section and its relocations, with a step of zero lines before each row that may move.

        The steps are listed by file, flat: position, the line before, the line after. Either
        line is 0 where that row is of another file.
        """
        steps: dict[str, list[int]] = {}
        step = bytes([_ADVANCE_LINE]) + numbers.padded(0)
        insertions: list[int] = []
        name: str | None = None
        line = 0
        for position, _, file, new_line in self.rows:
            if position in self._sequence_starts:
                name = None
            new_name = name_of(file) if new_line else None
            if (new_name, new_line) == (name, line):
                continue
            changes = [(name, line, 0), (new_name, 0, new_line)]
            for changed, before, after in [(name, line, new_line)] if name == new_name else changes:
                if changed:
                    moved = position + len(insertions) * len(step)
                    steps.setdefault(changed, []).extend((moved + 1, before, after))
                    insertions.append(position)
            name, line = new_name, new_line
        bounds = zip([0, *insertions], [*insertions, len(self._data)], strict=True)
        data = bytearray(step.join(self._data[start:end] for start, end in bounds))
        WORD.pack_into(data, 0, len(data) - WORD.size)
        relocations = (
            RELOCATION.pack(offset + len(step) * bisect.bisect(insertions, offset), *rest)
            for offset, *rest in self._relocations.values()
        )
        return bytes(data), b"".join(relocations), steps

    def _read(self) -> None:
        data = self._data
        length, version = struct.unpack_from("<IH", data)
        if length + WORD.size != len(data):
            raise UnsupportedObjectError("the object has more than one line table")
        position = 8 if version >= 5 else 6
        program = position + WORD.size + WORD.unpack_from(data, position)[0]
        position += 7 if version >= 4 else 6
        line_base, line_range, opcode_base = struct.unpack_from("<bBB", data, position)
        operands = data[position + 2 : position + 2 + opcode_base]
        if version >= 5:
            folders, position = self._listed(position + 2 + opcode_base)
            files, _ = self._listed(position)
        else:
            folders, files = self._listed_before_version_5(position + 2 + opcode_base)
        for name, folder in files:
            is_whole = not folder or name.startswith("/")
            self.paths.append(name if is_whole else f"{folders[folder][0]}/{name}")
        self._run(program, line_base, line_range, operands)

    def _run(self, position: int, line_base: int, line_range: int, operands: bytes) -> None:
        data, rows, opcode_base = self._data, self.rows, len(operands)
        atom, file, line, is_new = 0, 1, 1, True
        while position < len(data):
            start, opcode = position, data[position]
            position += 1
            if opcode >= opcode_base or opcode == _COPY:
                line += 0 if opcode == _COPY else line_base + (opcode - opcode_base) % line_range
                rows.append((start, atom, file, line))
                if is_new:
                    self._sequence_starts.add(start)
                    is_new = False
            elif opcode == _ADVANCE_LINE:
                distance, position = numbers.signed(data, position)
                line += distance
            elif opcode == _SET_FILE:
                file, position = numbers.unsigned(data, position)
            elif opcode == _EXTENDED:
                size, position = numbers.unsigned(data, position)
                if data[position] == _SET_ADDRESS:
                    atom = self._file.symbols[self._relocations[position + 1][2]].section
                elif data[position] == _END_SEQUENCE:
                    file, line, is_new = 1, 1, True
                position += size
            elif opcode == _FIXED_ADVANCE_PC:
                position += 2
            else:
                for _ in range(operands[opcode]):
                    _, position = numbers.unsigned(data, position)

    def _listed(self, position: int) -> tuple[list[tuple[str, int]], int]:
        """A table of folders or of files: each one's name and folder number."""
        data = self._data
        columns = data[position + 1 : position + 1 + 2 * data[position]]
        count, position = numbers.unsigned(data, position + 1 + len(columns))
        listed = []
        for _ in range(count):
            name, folder = "", 0
            for content, form in zip(columns[::2], columns[1::2], strict=True):
                value, end = forms.read(form, data, position)
                if content == _PATH:
                    name = self._string(form, position)
                elif content == _DIRECTORY:
                    folder = value
                position = end
            listed.append((name, folder))
        return listed, position

    def _listed_before_version_5(
        self, position: int
    ) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
        folders, files = [("", 0)], [("", 0)]
        for listed in (folders, files):
            while name := self._string(forms.STRING, position):
                position += len(name) + 1
                numbered = []
                for _ in range(3 if listed is files else 0):
                    value, position = numbers.unsigned(self._data, position)
                    numbered.append(value)
                listed.append((name, numbered[0] if numbered else 0))
            position += 1
        return folders, files

    def _string(self, form: int, position: int) -> str:
        data = self._data
        if form != forms.STRING:
            _, _, number, addend = self._relocations[position]
            symbol = self._file.symbols[number]
            data = self._file.data
            position = self._file.sections[symbol.section].offset + symbol.value + addend
        return data[position : data.index(0, position)].decode("latin-1")
