"""Lay an object out and index it, so that `splice` need touch only what an edit changes."""

from __future__ import annotations

import marshal
from collections.abc import Callable
from typing import TYPE_CHECKING

from yalla_lsp.objects import atoms, elf, names, unmerged
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.dwarf.entries import Indexer
from yalla_lsp.objects.elf import Section, Symbol, UnsupportedObjectError

if TYPE_CHECKING:
    from yalla_lsp.objects.splice import BaseIndex


def prepare(
    graph: Atoms, is_exported: Callable[[str], bool], name_of: Callable[[str], str | None] | None
) -> tuple[bytes, BaseIndex]:
    """The image and its index.

    `is_exported` picks the shared definitions that stay even with no use in this file.
    `name_of` is as `Indexer` takes it; without it, the debug information is dropped.
    """
    graph.check_separable()
    return _Layout(graph, name_of).finish(is_exported)


class _Layout:
    def __init__(self, graph: Atoms, name_of: Callable[[str], str | None] | None) -> None:
        self._graph, self._file = graph, graph.file
        file = graph.file
        self._contents = {n: file.contents(n) for n in range(len(file.sections))}
        self._debug = b""
        self._unmerged = unmerged.string_users(graph)
        debug = [n for n, role in enumerate(graph.roles) if role == atoms.DEBUG]
        self._dropped = {n for n, s in enumerate(file.sections) if s.name == ".sframe"}
        if name_of and file.find(".debug_info"):
            indexer = Indexer(file, name_of)
            self._debug = marshal.dumps(dict(indexer.index()))
            self._contents |= indexer.replaced
        else:
            self._dropped.update(debug)
        self._debug_relocations = {file.relocation_section.get(n, 0) for n in debug} - {0}
        if any(symbol.section == elf.SHN_ABS and symbol.binding for symbol in file.symbols):
            raise UnsupportedObjectError("the object has an absolute symbol")

    def finish(self, is_exported: Callable[[str], bool]) -> tuple[bytes, BaseIndex]:
        graph, file = self._graph, self._file
        startup = graph.startup()
        targets = {atom: graph.targets(atom) for atom in graph.references}
        self._add_entrances()
        image, code_span, global_words = self._image()
        symbols, symbol_names = self._symbols, _name_table(self._symbols)
        headers, section_names = self._headers()
        symbols_in: dict[int, list[int]] = {}
        for number, symbol in enumerate(symbols):
            symbols_in.setdefault(symbol.section, []).append(number)
        named = [(n, s) for n, s in enumerate(symbols) if names.is_entity(s)]
        return image, {
            "header": file.header,
            "sections": headers,
            "section_names": section_names,
            "symbols": b"".join(symbol.pack() for symbol in symbols),
            "symbol_names": symbol_names,
            "first_global": self._first_global,
            "tables": self._tables,
            "special": {
                s.name: n
                for n, s in enumerate(file.sections)
                if graph.roles[s.info if s.type == elf.SHT_RELA else n]
                in (atoms.DEBUG, atoms.FRAMES, atoms.REMARK)
                and s.type
            },
            "code_relocations": code_span,
            "global_words": global_words,
            "by_name": {s.name: n for n, s in named if names.is_stable(s)},
            "numbered": {s.section: s.name for _, s in named if not names.is_stable(s)},
            "symbols_in": symbols_in,
            "targets": {a: (*found, *self._companions(a)) for a, found in targets.items()},
            "imports": self._imports(),
            "relocation_section": file.relocation_section,
            "group_of": graph.group_of,
            "members": graph.members,
            "roots": self._roots(targets, is_exported) - startup,
            "constants": set(),
            "startup": startup,
            "started": {s.name: a for a in graph.started(startup) for s in graph.named(a)},
            "frames": graph.frames,
            "literals": self._literals(),
            "debug": self._debug,
        }

    def _companions(self, atom: int) -> list[int]:
        """A group is kept or dropped whole."""
        return self._graph.members.get(self._graph.group_of.get(atom, 0), [])

    def _roots(self, targets: dict[int, set[int]], is_exported: Callable[[str], bool]) -> set[int]:
        """What the compiler emitted without this file's code asking for it."""
        graph = self._graph
        referenced = {target for found in targets.values() for target in found}
        roots = {graph.frames_section}
        for atom in targets:
            group = self._companions(atom)
            symbols = graph.named(atom)
            if group:
                is_root = any(is_exported(symbol.name) for symbol in symbols)
            elif any(symbol.binding != elf.STB_LOCAL for symbol in symbols):
                is_root = True
            else:
                is_root = atom not in referenced and graph.roles[atom] != atoms.POOL
                is_root &= bool(symbols) or not self._file.sections[atom].size
            if is_root or self._file.sections[atom].flags & elf.SHF_GNU_RETAIN:
                roots.add(atom)
        return roots

    def _imports(self) -> dict[int, set[int]]:
        symbols = self._file.symbols
        found = {
            atom: {self._renumbered(n) for n in references if n and not symbols[n].section}
            for atom, references in self._graph.references.items()
        }
        return {atom: imports for atom, imports in found.items() if imports}

    def _literals(self) -> dict[int, set[tuple[int, int]]]:
        """By atom, the stretches of the image that hold the literals it uses."""
        file, roles = self._file, self._graph.roles
        found: dict[int, set[tuple[int, int]]] = {}
        for atom, literals in self._literal_offsets.items():
            for pool, offset in literals:
                section, data = file.sections[pool], self._contents[pool]
                unit = section.entry_size
                start = offset - offset % unit
                end = start + unit
                if section.flags & elf.SHF_STRINGS and roles[pool] == atoms.POOL:
                    while start and any(data[start - unit : start]):
                        start -= unit
                    while any(data[end - unit : end]):
                        end += unit
                found.setdefault(atom, set()).add((section.offset + start, section.offset + end))
        origin = file.sections[file.find(".rodata")].offset
        for (start, end), users in self._unmerged.items():
            for atom in users:
                found.setdefault(atom, set()).add((origin + start, origin + end))
        return found

    def _add_entrances(self) -> None:
        """Give code its own symbols for sections, apart from those that debug information uses.

        When an atom is replaced, code must reach the new one, and debug information neither.
        """
        file, roles = self._file, self._graph.roles
        first_global = next((n for n, s in enumerate(file.symbols) if s.binding), len(file.symbols))
        entrances: dict[int, int] = {}
        self._literal_offsets: dict[int, set[tuple[int, int]]] = {}
        for atom in self._graph.references:
            for _, _, number, addend in (
                file.relocations(atom) if roles[atom] != atoms.FRAMES else ()
            ):
                symbol = file.symbols[number]
                if symbol.section >= len(roles):
                    continue
                if roles[symbol.section] == atoms.POOL:
                    offset = symbol.value if symbol.type != elf.STT_SECTION else addend
                    self._literal_offsets.setdefault(atom, set()).add((symbol.section, offset))
                elif symbol.type == elf.STT_SECTION and self._graph.named(symbol.section):
                    entrances.setdefault(number, first_global + len(entrances))
        self._added, self._first_global = len(entrances), first_global + len(entrances)
        copies = [Symbol(elf.SYMBOL.unpack(file.symbols[number].pack())) for number in entrances]
        for copy in copies:
            copy.visibility = 0
        self._entrances = entrances
        self._symbols = [*file.symbols[:first_global], *copies, *file.symbols[first_global:]]

    def _renumbered(self, symbol: int) -> int:
        return symbol + self._added if symbol >= self._first_global - self._added else symbol

    def _image(self) -> tuple[bytes, tuple[int, int], list[int]]:
        """All contents but the tables, with the relocations of code in one run at the end.

        Also returns that run, and the other words that hold a global symbol's number.
        """
        file = self._file
        image, global_words = bytearray(elf.HEADER.size), []
        self._dropped |= {file.relocation_section.get(n, 0) for n in self._dropped} - {0}
        relocations = set(file.relocation_section.values()) - self._dropped
        of_code = relocations - self._debug_relocations
        tables = (elf.SHT_SYMTAB, elf.SHT_STRTAB)
        others = [
            n for n, s in enumerate(file.sections) if n not in of_code and s.type not in tables
        ]
        start = 0
        for number in [*others[1:], *sorted(of_code)]:
            section, data = file.sections[number], self._contents[number]
            if number in self._dropped:
                continue
            image += bytes(-len(image) % max(min(section.alignment, 64), 8))
            section.offset = len(image)
            if section.type != elf.SHT_NOBITS:
                section.size = len(data)
            if number in relocations:
                is_code = number in of_code and self._graph.roles[section.info] != atoms.FRAMES
                words = memoryview(bytearray(data)).cast("I")
                for index in range(len(words))[elf.SYMBOL_WORDS]:
                    symbol = self._renumbered(words[index])
                    words[index] = self._entrances.get(words[index], symbol) if is_code else symbol
                    if number not in of_code and symbol >= self._first_global:
                        global_words.append(len(image) // 4 + index)
                data = words.tobytes()
            start = start or (len(image) if number in of_code else 0)
            image += data
        image += bytes(-len(image) % 8)
        return bytes(image), (start or len(image), len(image)), global_words

    def _headers(self) -> tuple[bytes, bytes]:
        """The section table and its names. It gains a table of names, and the grave."""
        sections = self._file.sections
        symbols = next(n for n, s in enumerate(sections) if s.type == elf.SHT_SYMTAB)
        for number, section in enumerate(sections):
            if section.type == elf.SHT_GROUP:
                section.info = self._renumbered(section.info)
            elif number in self._dropped or section.type == elf.SHT_STRTAB:
                sections[number] = Section((0,) * 10)
        for name, kind, flags in (
            (".strtab", elf.SHT_STRTAB, 0),
            (".shstrtab", elf.SHT_STRTAB, 0),
            (atoms.GRAVE, elf.SHT_PROGBITS, elf.SHF_EXCLUDE),
        ):
            sections.append(Section((0, kind, flags, 0, 0, 0, 0, 0, 1, 0)))
            sections[-1].name = name
        self._graph.roles += [atoms.TABLE] * 3
        self._tables = (symbols, len(sections) - 3, len(sections) - 2, len(sections) - 1)
        sections[symbols].link = len(sections) - 3
        for symbol in self._symbols:
            if symbol.section in self._dropped:
                symbol.section = len(sections) - 1
        section_names = _name_table(sections)
        return b"".join(section.pack() for section in sections), section_names


def _name_table(items: list[Section] | list[Symbol]) -> bytes:
    """No two share bytes, so that a name can be erased with its owner."""
    table = bytearray(1)
    for item in items:
        item.name_offset = len(table) if item.name else 0
        table += item.name.encode("latin-1") + b"\0" if item.name else b""
    return bytes(table)
