"""Write the atoms that a `Selection` chose as one object, with nothing left of the others.

The base is edited in place, so the work follows the size of the edit. Its sections and its
local symbols keep their numbers: a dead section becomes inactive, and a dead local symbol
points into the grave, a section that linkers discard.
"""

from __future__ import annotations

from array import array

from yalla_lsp.objects import atoms, elf, frames
from yalla_lsp.objects.elf import SECTION, SYMBOL, Section, UnsupportedObjectError
from yalla_lsp.objects.selection import Selection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class BaseIndex(TypedDict):
        header: tuple[object, ...]
        sections: bytes
        section_names: bytes
        symbols: bytes
        symbol_names: bytes
        first_global: int
        tables: tuple[int, int, int, int]  # symbols, their names, section names, the grave
        special: dict[str, int]  # the sections that are not atoms, by name
        code_relocations: tuple[int, int]  # one stretch of the image
        global_words: list[int]  # the other 32-bit words of it that hold a global symbol
        by_name: dict[str, int]  # symbols whose names are stable
        numbered: dict[int, str]  # atoms whose names are not
        symbols_in: dict[int, list[int]]
        targets: dict[int, tuple[int, ...]]
        imports: dict[int, set[int]]
        relocation_section: dict[int, int]
        group_of: dict[int, int]
        members: dict[int, list[int]]
        roots: set[int]
        constants: set[str]  # internal variables that no optimizer has fitted to their users
        startup: set[int]
        started: dict[str, int]  # the variables that start-up code refers to
        frames: list[frames.Record]
        literals: dict[int, set[tuple[int, int]]]
        debug: bytes  # a marshalled `DebugIndex`, if there is debug information


_INFO_WORD = 11  # of a section header
_EXECUTABLE_STACK = ".note.GNU-stack"


class Splice:
    def __init__(self, image: bytearray, selection: Selection) -> None:
        self._selection = selection
        self._base, self._fresh = base, _ = selection.base, selection.fresh
        self._image = image
        self._sections = bytearray(base["sections"])
        self._section_names = bytearray(base["section_names"])
        self._symbols = bytearray(base["symbols"])
        self._symbol_names = bytearray(base["symbol_names"])
        self._grave = base["tables"][3]
        self.dead = base["targets"].keys() - selection.live
        """The atoms of the base that are dropped."""
        self.dead_literals = self._erase_literals()

    def section(self, name: str) -> memoryview:
        """The bytes of a section of the base that is no atom, to edit before `finish`."""
        section = self._selection.section(self._base["special"].get(name, 0))
        return memoryview(self._image)[section.offset : section.offset + section.size]

    def finish(self) -> list[bytes | bytearray]:
        self._numbers = self._number_fresh_sections()
        symbols, first_global, renumbered, of_code, of_debug = self._join_symbols()
        self._renumber_base(renumbered)
        self._tail: list[bytes | bytearray] = []
        self._size = len(self._image)
        for number in self._numbers:
            self._copy(number, of_code, of_debug)
        self._join_frames(of_code)
        self._erase_sections()
        symbol_table, strings, section_names, _ = self._base["tables"]
        self._replace(symbol_table, symbols, info=first_global)
        self._replace(strings, self._symbol_names)
        self._replace(section_names, self._section_names)
        header = list(self._base["header"])
        header[elf.E_SHOFF] = self._append(self._sections)
        header[elf.E_SHNUM] = len(self._sections) // SECTION.size
        header[elf.E_SHSTRNDX] = section_names
        self._image[: elf.HEADER.size] = elf.HEADER.pack(*header)
        return [self._image, *self._tail]

    def _erase_literals(self) -> list[bytes]:
        literals = self._base["literals"]
        doomed = set().union(*(literals[atom] for atom in self.dead & literals.keys()))
        if doomed:
            doomed.difference_update(*(literals[atom] for atom in literals.keys() - self.dead))
        erased = [bytes(self._image[start:end]) for start, end in doomed]
        for start, end in doomed:
            self._image[start:end] = bytes(end - start)
        return erased

    def _number_fresh_sections(self) -> dict[int, int]:
        fresh, selection = self._fresh, self._selection
        special = self._base["special"]
        kept = {atom - selection.offset for atom in selection.live if atom > selection.offset}
        for number, role in enumerate(fresh.roles):
            section = fresh.file.sections[number]
            kept.update([number] if role == atoms.DEBUG else [])
            is_stack_note = section.name == _EXECUTABLE_STACK
            if (
                is_stack_note
                and section.flags != selection.section(special.get(section.name, 0)).flags
            ):
                raise UnsupportedObjectError("the edit asks for an executable stack")
        if ".eh_frame" in special:
            kept.discard(fresh.frames_section)
        kept |= {fresh.group_of[atom] for atom in kept & fresh.group_of.keys()}
        relocations = fresh.file.relocation_section
        kept |= {relocations[number] for number in kept & relocations.keys()}
        if selection.offset + len(kept) >= elf.SHN_LORESERVE:
            raise UnsupportedObjectError(f"the object has over {elf.SHN_LORESERVE} sections")
        return {number: selection.offset + index for index, number in enumerate(sorted(kept))}

    def _destination(self, atom: int) -> int:
        """The section of the output in which code finds an atom of either object."""
        selection = self._selection
        atom = selection.replaced.get(atom, atom)
        if atom >= selection.offset:
            return self._numbers.get(atom - selection.offset, self._grave)
        return atom if atom in selection.live else self._grave

    def _join_symbols(self) -> tuple[bytes, int, list[int], list[int], list[int]]:
        """The table and its first global; the new numbers of the base's symbols; and those of
        the fresh ones, for code and for debug information."""
        first_global = self._base["first_global"]
        removed = self._remove_base_symbols()
        added: tuple[list[bytes], list[bytes]] = ([], [])  # locals and globals
        # Until the tables are joined, a place is a list (0 or 1, or 2 for the base) and an index.
        places = [self._place(n, added, removed) for n in range(1, len(self._fresh.file.symbols))]

        renumbered = list(range(first_global))
        pieces: list[bytes | bytearray] = [self._symbols[: first_global * SYMBOL.size], *added[0]]
        count = new_first_global = first_global + len(added[0])
        copied = first_global
        for number in [
            *sorted(n for n in removed if n >= first_global),
            len(self._symbols) // SYMBOL.size,
        ]:
            pieces.append(self._symbols[copied * SYMBOL.size : number * SYMBOL.size])
            renumbered += [*range(count, count + number - copied), 0]
            count, copied = count + number - copied, number + 1
        for number in removed:
            self._erase_name(self._symbol_names, self._selection.symbol(number).name_offset)

        def final(table: int, index: int) -> int:
            return renumbered[index] if table == 2 else index + (count if table else first_global)

        of_code = [0, *(final(*code) for code, _ in places)]
        of_debug = [0, *(final(*debug) for _, debug in places)]
        return b"".join([*pieces, *added[1]]), new_first_global, renumbered, of_code, of_debug

    def _remove_base_symbols(self) -> set[int]:
        """Local ones are overwritten here. A fresh symbol may yet take the place of any."""
        base, selection = self._base, self._selection
        removed = set(base["symbols_in"].get(0, ())) - selection.imports - {0}
        removed -= {base["by_name"].get("_GLOBAL_OFFSET_TABLE_", 0)}
        groups = {base["group_of"][atom] for atom in self.dead & base["group_of"].keys()}
        for atom in self.dead | groups:
            is_first = True
            for number in base["symbols_in"].get(atom, ()):
                removed.add(number)
                if number < base["first_global"]:
                    # The first symbol for a section is that of the debug information.
                    is_section = selection.symbol(number).type == elf.STT_SECTION
                    target = self._grave if is_section and is_first else self._destination(atom)
                    self._set_symbol(number, elf.section_symbol(target))
                    is_first &= not is_section
        return removed

    def _place(
        self, number: int, added: tuple[list[bytes], list[bytes]], removed: set[int]
    ) -> tuple[tuple[int, int], tuple[int, int]]:
        selection, symbol = self._selection, self._fresh.file.symbols[number]
        twin = selection.twins.get(number)
        nowhere = (2, 0)

        def add(packed: bytes, is_global: bool = False) -> tuple[int, int]:
            added[is_global].append(packed)
            return int(is_global), len(added[is_global]) - 1

        if symbol.type == elf.STT_FILE:
            return nowhere, nowhere
        if symbol.section >= elf.SHN_LORESERVE and twin is None:
            raise UnsupportedObjectError("the edit adds a common or an absolute symbol")
        is_kept = symbol.section in self._numbers or (
            not symbol.section and symbol.name in selection.undefined
        )
        if not is_kept and twin is not None:
            return (2, twin), (2, twin)
        if not is_kept:
            if symbol.binding != elf.STB_LOCAL:
                return nowhere, nowhere
            place = add(elf.section_symbol(self._destination(selection.offset + symbol.section)))
            is_code = self._fresh.roles[symbol.section] == atoms.CODE
            return place, add(elf.section_symbol(self._grave)) if is_code else place

        output = elf.Symbol(SYMBOL.unpack(symbol.pack()))
        output.section = self._numbers.get(symbol.section, 0)
        old = selection.symbol(twin) if twin is not None else None
        if twin is not None and old and (old.binding == 0) == (symbol.binding == 0):
            output.name_offset = old.name_offset
            self._set_symbol(twin, output.pack())
            removed.discard(twin)
            return (2, twin), (2, twin)
        output.name_offset = self._add_name(self._symbol_names, symbol.name)
        place = add(output.pack(), symbol.binding != elf.STB_LOCAL)
        return place, place

    def _renumber_base(self, renumbered: list[int]) -> None:
        start, end = self._base["code_relocations"]
        with memoryview(self._image) as image:
            _renumber(image[start:end], renumbered)
            words = image.cast("I")
            for index in self._base["global_words"]:
                words[index] = renumbered[words[index]]
            words.release()
        with memoryview(self._sections).cast("I") as headers:
            for group in self._base["members"]:
                index = group * SECTION.size // 4 + _INFO_WORD
                headers[index] = renumbered[headers[index]]

    def _copy(self, number: int, of_code: list[int], of_debug: list[int]) -> None:
        file, numbers = self._fresh.file, self._numbers
        source = file.sections[number]
        section, data = Section(SECTION.unpack(source.pack())), bytearray(file.contents(number))
        if section.type == elf.SHT_RELA:
            is_debug = self._fresh.roles[section.info] == atoms.DEBUG
            _renumber(memoryview(data), of_debug if is_debug else of_code)
            section.link, section.info = self._base["tables"][0], numbers[section.info]
        elif section.type == elf.SHT_GROUP:
            members = [numbers[member] for member in file.group_members(number)]
            data[elf.WORD.size :] = array("I", members).tobytes()
            section.link, section.info = self._base["tables"][0], of_code[section.info]
        elif section.flags & elf.SHF_LINK_ORDER:
            section.link = numbers.get(section.link, self._grave)
        section.name_offset = self._add_name(self._section_names, source.name)
        section.offset = self._append(data)
        self._sections += section.pack()

    def _join_frames(self, of_code: list[int]) -> None:
        """Into one section, as some linkers read no second one."""
        base, fresh = self._base, self._fresh
        if ".eh_frame" not in base["special"]:
            return
        old, old_relocations = self.section(".eh_frame"), self.section(".rela.eh_frame")
        data, relocations = frames.without(
            self.dead, base["frames"], bytes(old), bytes(old_relocations)
        )
        lost = fresh.references.keys() - self._numbers.keys() - {0}
        new_relocations = bytearray(fresh.file.relocation_bytes(fresh.frames_section))
        _renumber(memoryview(new_relocations), of_code)
        new, kept = frames.without(
            lost, fresh.frames, fresh.file.contents(fresh.frames_section), bytes(new_relocations)
        )
        self._replace(
            base["special"][".rela.eh_frame"], relocations + frames.moved(kept, len(data))
        )
        self._replace(base["special"][".eh_frame"], data + new)

    def _erase_sections(self) -> None:
        base = self._base
        doomed = set(self.dead)
        for companions in (base["group_of"], base["relocation_section"]):
            doomed.update(companions[atom] for atom in self.dead & companions.keys())
        for number in doomed:
            section = self._selection.section(number)
            if section.type != elf.SHT_NOBITS:
                self._image[section.offset : section.offset + section.size] = bytes(section.size)
            self._erase_name(self._section_names, section.name_offset)
            self._sections[number * SECTION.size : (number + 1) * SECTION.size] = bytes(
                SECTION.size
            )

    def _replace(self, number: int, data: bytes | bytearray, info: int | None = None) -> None:
        section = self._selection.section(number)
        section.info = section.info if info is None else info
        section.offset, section.size = self._append(data), len(data)
        self._sections[number * SECTION.size : (number + 1) * SECTION.size] = section.pack()

    def _append(self, data: bytes | bytearray) -> int:
        offset, padding = self._size, bytes(-len(data) % 8)
        self._tail += [data, padding]
        self._size += len(data) + len(padding)
        return offset

    def _set_symbol(self, number: int, packed: bytes) -> None:
        self._symbols[number * SYMBOL.size : (number + 1) * SYMBOL.size] = packed

    @staticmethod
    def _add_name(table: bytearray, name: str) -> int:
        if not name:
            return 0
        table += name.encode("latin-1") + b"\0"
        return len(table) - len(name) - 1

    @staticmethod
    def _erase_name(table: bytearray, offset: int) -> None:
        end = table.index(0, offset)
        table[offset:end] = bytes(end - offset)


def _renumber(relocations: memoryview, numbers: list[int]) -> None:
    symbols = relocations.cast("I")[elf.SYMBOL_WORDS]
    symbols[:] = array("I", map(numbers.__getitem__, symbols))
