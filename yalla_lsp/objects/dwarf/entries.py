"""Index `.debug_info` by entry: a function, variable or type that can be removed by itself."""

from __future__ import annotations

import bisect
import itertools
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from yalla_lsp.objects import elf
from yalla_lsp.objects.dwarf import editing, forms, numbers
from yalla_lsp.objects.dwarf.lines import LineTable
from yalla_lsp.objects.elf import ObjectFile, UnsupportedObjectError

if TYPE_CHECKING:
    from yalla_lsp.objects.dwarf.editing import DebugIndex, FileIndex

_UNIT, _NAMESPACE, _SUBPROGRAM, _VARIABLE, _PROCEDURE = 0x11, 0x39, 0x2E, 0x34, 0x36
_RECORDS = frozenset({0x02, 0x13, 0x17})
_MEMBER_ENTRIES = frozenset({*_RECORDS, _SUBPROGRAM, 0x04, 0x16})  # with enums and typedefs
_FILLER_TAG, _FILLER_ATTRIBUTE = 0x5959, 0x3959  # among those left to vendors, so readers skip it

_SIBLING, _LOCATION, _LOW_PC, _ORIGIN, _DECLARATION, _SPECIFICATION = 1, 2, 0x11, 0x31, 0x3C, 0x47
_RANGES = 0x55
_FILES, _LINES = (0x3A, 0x58), (0x3B, 0x59)  # where it is declared, and where it was inlined
_OP_ADDRESS_INDEX = 0xA1


@dataclass(slots=True)
class _Abbreviation:
    tag: int
    has_children: bool
    attributes: list[tuple[int, int, int]] = field(default_factory=list)  # name, form, constant
    constant_line_at: int = 0  # in the rewritten table


@dataclass(slots=True)
class _Entry:
    start: int
    end: int = 0
    atom: int = 0
    is_definition: bool = False
    references: list[int] = field(default_factory=list)  # positions
    strings: set[int] = field(default_factory=set)


class Indexer:
    """`name_of` maps a path of the line table to a file that may be edited, or to None."""

    def __init__(self, file: ObjectFile, name_of: Callable[[str], str | None]) -> None:
        self.replaced: dict[int, bytes] = {}
        """The sections that `editing` needs in a new form."""
        self._file = file
        self._lines = LineTable(file)
        self._names = [name_of(path) for path in self._lines.paths]
        self._info = file.find(".debug_info")
        self._data = file.contents(self._info)
        self._relocations = sorted(file.relocations(self._info))
        self._offsets = [relocation[0] for relocation in self._relocations]
        self._addresses = self._table(".debug_addr")
        self._strings = self._table(".debug_str_offsets")
        self._ranges = sorted(file.relocations(file.find(".debug_rnglists")))
        self._ranges += sorted(file.relocations(file.find(".debug_ranges")))
        self._entries = [_Entry(0)]  # the unit itself, with its namespaces
        self._bounds, self._owners = [0], [0]  # which entry each stretch of bytes belongs to
        self._places: dict[int, tuple[int, int]] = {}  # by position: file, and a position to ask
        self._fields: list[tuple[int, int, int, int]] = []  # owner's position, its own, size, line
        self._procedures: list[int] = []

    def index(self) -> DebugIndex:
        abbreviations, filler = self._read_abbreviations()
        self._walk(abbreviations)
        string_section = self._file.find(".debug_str")
        for offset, _, number, addend in self._relocations:
            if (symbol := self._file.symbols[number]).section == string_section:
                self._entries[self._owner(offset)].strings.add(symbol.value + addend)
        users: list[set[int]] = [set() for _ in self._entries]
        by_atom: dict[int, list[int]] = {}
        for number, entry in enumerate(self._entries):
            for position in entry.references:
                users[self._owner(position)].add(number)
            if entry.atom:
                by_atom.setdefault(entry.atom, []).append(number)
        uses = Counter(offset for entry in self._entries for offset in entry.strings)
        if self._relocations:
            packed = b"".join(elf.RELOCATION.pack(*r) for r in self._relocations)
            self.replaced[self._file.relocation_section[self._info]] = packed
        return {
            "filler": filler,
            "extents": _packed(n for e in self._entries for n in (e.start, e.end, e.atom)),
            "users": _packed_lists(users),
            "strings": _packed_lists([entry.strings for entry in self._entries]),
            "string_uses": (_packed(sorted(uses)), _packed(uses[o] for o in sorted(uses))),
            "by_atom": by_atom,
            "literals": self._procedures,
            "files": self._by_file(),
        }

    def _by_file(self) -> dict[str, FileIndex]:
        data, relocations, steps = self._lines.movable(self._names.__getitem__)
        self.replaced[self._lines.section] = data
        if relocations:
            self.replaced[self._file.relocation_section[self._lines.section]] = relocations
        fields: dict[str, list[int]] = {}
        declared: dict[str, list[int]] = {}
        for owner, position, size, line in self._fields:
            if not (name := self._name_at(owner)):
                continue
            number = self._owner(owner)
            entry = self._entries[number]
            fields.setdefault(name, []).extend((position, size, line, entry.atom))
            if entry.start == owner:
                declared.setdefault(name, []).extend((line, number, entry.is_definition))
        return {
            name: (
                _packed(steps.get(name, ())),
                _packed(fields.get(name, ())),
                _packed(declared.get(name, ())),
            )
            for name in filter(None, self._names)
        }

    def _name_at(self, position: int) -> str | None:
        """A definition omits its file if its declaration has the same."""
        file, other = self._places.get(position, (-1, 0))
        if file < 0:
            return self._name_at(other) if other else None
        return self._names[file] if file < len(self._names) else None

    def _read_abbreviations(self) -> tuple[dict[int, _Abbreviation], int]:
        """Also pads each constant line, and adds two codes for fillers. Returns the first."""
        section = self._file.find(".debug_abbrev")
        data, position = self._file.contents(section), 0
        table, found = bytearray(), {}
        while data[position]:
            start = position
            code, position = numbers.unsigned(data, position)
            tag, position = numbers.unsigned(data, position)
            found[code] = abbreviation = _Abbreviation(tag, bool(data[position]))
            position += 1
            while data[position]:
                name, position = numbers.unsigned(data, position)
                form, position = numbers.unsigned(data, position)
                constant = 0
                if form == forms.IMPLICIT_CONSTANT:
                    table += data[start:position]
                    constant, start = numbers.signed(data, position)
                    if name in _LINES:
                        abbreviation.constant_line_at = len(table)
                    table += numbers.padded(constant) if name in _LINES else data[position:start]
                    position = start
                abbreviation.attributes.append((name, form, constant))
            position += 2
            table += data[start:position]
        filler = max(found) + 1
        for code, form in ((filler, forms.BLOCK1), (filler + 1, forms.BLOCK4)):
            table += numbers.padded(code, editing.CODE_SIZE) + numbers.padded(_FILLER_TAG) + b"\0"
            table += numbers.padded(_FILLER_ATTRIBUTE) + bytes([form, 0, 0])
        self.replaced[section] = bytes(table) + b"\0"
        return found, filler

    def _walk(self, abbreviations: dict[int, _Abbreviation]) -> None:
        data, entries = self._data, self._entries
        if elf.WORD.unpack_from(data)[0] + elf.WORD.size != len(data):
            raise UnsupportedObjectError("the debug information has more than one unit")
        position = 12 if data[4] >= 5 else 11
        # For each open scope: its tag, if its children can be entries; and the entry that it is in.
        scopes = [(0, 0)]
        while position < len(data):
            start, code = position, data[position]
            code, position = numbers.unsigned(data, start) if code > 127 else (code, start + 1)
            tag, number = scopes[-1]
            if code:
                abbreviation = abbreviations[code]
                if tag in (_UNIT, _NAMESPACE):
                    is_entry = abbreviation.tag != _NAMESPACE
                else:
                    is_entry = tag in _RECORDS and abbreviation.tag in _MEMBER_ENTRIES
                if is_entry:
                    entries.append(_Entry(start, references=[entries[number].start]))
                    number = self._enter(start, len(entries) - 1)
                position = self._attributes(abbreviation, start, position, number)
                if abbreviation.has_children:
                    scopes.append((abbreviation.tag if is_entry or not number else 0, number))
                    continue
            elif len(scopes) > 1:
                scopes.pop()
            if number != scopes[-1][1]:
                entries[number].end = position
                self._enter(position, scopes[-1][1])

    def _attributes(self, abbreviation: _Abbreviation, start: int, at: int, number: int) -> int:
        data, entry = self._data, self._entries[number]
        is_head = entry.start == start
        file, other = -1, 0
        if is_head:
            entry.is_definition = abbreviation.tag == _SUBPROGRAM
            self._procedures += [number] if abbreviation.tag == _PROCEDURE else []
        for name, form, constant in abbreviation.attributes:
            size = forms.SIZES.get(form)
            if size is not None and name not in _WANTED and form not in _WANTED_FORMS:
                at += size
                continue
            value, end = forms.read(form, data, at) if size != 0 else (constant, at)
            if form in forms.REFERENCES and name != _SIBLING:
                entry.references.append(value)
                other = value if name in (_SPECIFICATION, _ORIGIN) else other
            elif form in forms.STRING_INDEXES:
                entry.strings.add(self._strings[value][1])
            elif name in _FILES:
                file = value
            elif name in _LINES and value:
                self._fields.append(
                    (start, at if size else abbreviation.constant_line_at, end - at, value)
                )
            elif is_head and name == _DECLARATION:
                entry.is_definition = False
            elif is_head and abbreviation.tag in (_SUBPROGRAM, _VARIABLE):
                entry.atom = self._atom(name, form, value, first=at, end=end) or entry.atom
            at = end
        if file >= 0 or other:
            self._places[start] = (file, other)
        return at

    def _atom(self, name: int, form: int, value: int, first: int, end: int) -> int:
        """The atom that the attribute gives the address of, if it does."""
        if name == _LOW_PC and form == forms.ADDRESS_INDEX:
            return self._addresses[value][0]
        if name == _LOCATION and form == forms.EXPRESSION:
            if value < end and self._data[value] == _OP_ADDRESS_INDEX:
                return self._addresses[numbers.unsigned(self._data, value + 1)[0]][0]
        elif name not in (_LOW_PC, _RANGES):
            return 0
        index = bisect.bisect_left(self._offsets, first)
        if index == len(self._offsets) or self._offsets[index] >= end:
            return 0
        _, _, symbol, addend = self._relocations[index]
        if name == _RANGES:
            symbol = self._ranges[bisect.bisect_left(self._ranges, (addend,))][2]
        return self._file.symbols[symbol].section

    def _enter(self, position: int, number: int) -> int:
        self._bounds.append(position)
        self._owners.append(number)
        return number

    def _owner(self, position: int) -> int:
        return self._owners[bisect.bisect(self._bounds, position) - 1]

    def _table(self, name: str) -> list[tuple[int, int]]:
        """The section and offset that each slot of a table of addresses or strings points to."""
        symbols = self._file.symbols
        return [
            (symbols[number].section, symbols[number].value + addend)
            for _, _, number, addend in sorted(self._file.relocations(self._file.find(name)))
        ]


_WANTED = frozenset({_LOW_PC, _RANGES, _DECLARATION, *_FILES, *_LINES})
_WANTED_FORMS = forms.REFERENCES | forms.STRING_INDEXES


def _packed(values: Iterable[int]) -> bytes:
    return array("I", values).tobytes()


def _packed_lists(lists: list[set[int]]) -> tuple[bytes, bytes]:
    starts = itertools.accumulate(map(len, lists), initial=0)
    return _packed(starts), _packed(itertools.chain.from_iterable(lists))
