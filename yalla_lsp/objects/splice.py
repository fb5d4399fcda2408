"""Put newly compiled functions into an object compiled earlier from the same file.

`ld -r` cannot do this: it has no way to join two objects' `static` names. The base
keeps its variables and its static initialization, so they exist once and run in their
own order. Replaced code stays in the output, with nothing left that refers to it.
"""

from __future__ import annotations

from yalla_lsp.objects import elf
from yalla_lsp.objects.elf import ObjectFile, Section, Symbol
from yalla_lsp.objects.references import local_functions, references

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import TypedDict

    class BaseIndex(TypedDict):
        """What splicing needs of the base, worked out once so that it is never parsed again."""

        symbols: dict[str, int]
        addressed: dict[str, int]  # local functions whose address is in use
        groups: dict[str, int]  # signature -> offset of the group's flags
        global_references: bytes  # positions of the words that hold a global symbol's index
        local_references: dict[str, list[int]]  # the same, for each replaceable local function
        tables: tuple[int, int, int]  # section indexes: symbols, their names, section names


# The base's own already do these jobs.
_EMPTIED = (".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors", "asan_globals")
_OMITTED = (".note.gnu.property", ".note.GNU-stack", ".comment", ".llvm_addrsig")
_MERGED_BY_LINKER = (".rodata.str", ".rodata.cst")
# Sections of any other name may be tables that the program walks, where a copy would show.
_ORDINARY = (".text", ".data", ".bss", ".rodata", ".tdata", ".tbss", ".eh_frame", ".gcc_except")


class SpliceError(ValueError):
    """The two objects do not fit together."""


def index_base(
    base: ObjectFile, preserved: Collection[str], replaceable: Collection[str]
) -> BaseIndex:
    """A local function that is not `preserved` may have been reshaped to suit its callers."""
    first_global = base.sections[base.symbols_index].info
    global_references: list[int] = []
    groups = {}
    for number, section in enumerate(base.sections):
        if section.type == elf.SHT_GROUP:
            groups[base.symbols[section.info].name] = section.offset
            if section.info >= first_global:
                header = base.table_offset + number * elf.SECTION.size
                global_references.append((header + elf.SH_INFO_OFFSET) // 4)
        elif section.type == elf.SHT_RELA:
            global_references += (
                p for p in section.symbol_words() if base.words[p] >= first_global
            )
    functions = local_functions(base)
    local_references: dict[str, list[int]] = {}
    addressed = set()
    for reference in references(base):
        name = functions.get(reference.target, "")
        if name in replaceable:
            local_references.setdefault(name, []).append(reference.position)
        if name and reference.is_address:
            addressed.add(name)
    return {
        "symbols": {
            s.name: number
            for number, s in enumerate(base.symbols)
            if s.binding or s.is_variable or s.name in preserved
        },
        "addressed": {s.name: n for n, s in enumerate(base.symbols) if s.name in addressed},
        "groups": groups,
        "global_references": b"".join(p.to_bytes(4, "little") for p in global_references),
        "local_references": local_references,
        "tables": (base.symbols_index, base.strings_index, base.names_index),
    }


class Splice:
    """One join of a base and a patch. Symbols named in `stale` take the patch's definition."""

    def __init__(
        self, base: bytearray, index: BaseIndex, patch: ObjectFile, stale: Collection[str]
    ) -> None:
        base += bytes(-len(base) % 8)
        self.base, self.index, self.patch, self.stale = base, index, patch, stale
        self.header = list(elf.HEADER.unpack_from(base))
        self.symbol_table = self._base_section(index["tables"][0])
        self.new_locals: list[Symbol] = []
        self.new_globals: list[Symbol] = []
        kept = [n for n, section in enumerate(patch.sections) if n and not _is_omitted(section)]
        self.section_numbers = {old: new for new, old in enumerate(kept, self.header[elf.E_SHNUM])}
        if self.header[elf.E_SHNUM] + len(kept) >= elf.SHN_LORESERVE:
            raise SpliceError("the object has too many sections")

    def weaken(self, names: Iterable[str]) -> None:
        """Let the link succeed without these undefined symbols of the base."""
        for name in names:
            symbol = self._base_symbol(self.index["symbols"][name])
            if symbol.visibility or symbol.type == elf.STT_TLS:
                raise SpliceError(
                    f"{name} is no longer used, and a weak reference to it may not link"
                )
            symbol.binding = elf.STB_WEAK
            self._set_base_symbol(self.index["symbols"][name], symbol)

    def join(self) -> list[bytes | bytearray]:
        """The parts of the joined object, in file order."""
        winners = self._settle_groups()
        self._share_variables()
        addresses = self._shared_addresses()
        numbers = self._merge_symbols(winners)
        self._renumber_base(numbers)
        moved = self._move_sections(numbers)
        for position, number in addresses.items():
            self.patch.words[position] = number
        return self._assemble(moved)

    def _settle_groups(self) -> set[int]:
        """Leave one COMDAT group per signature; return the patch's sections that replace."""
        patch = self.patch
        winners = {s.section for s in patch.symbols if s.is_defined and s.name in self.stale}
        for group in patch.sections:
            if group.type != elf.SHT_GROUP:
                continue
            members = patch.group_members(group)
            if wins := not winners.isdisjoint(members):
                winners.update(members)
            signature = patch.symbols[group.info].name
            if signature in self.index["groups"]:
                loser, flags = (
                    (self.base, self.index["groups"][signature])
                    if wins
                    else (patch.data, group.offset)
                )
                loser[flags] = 0
        return winners

    def _share_variables(self) -> None:
        """Point the patch's `static` variables at the base's."""
        self.shared_sections: dict[int, tuple[int, int]] = {}
        for symbol in self.patch.symbols:
            is_named_by_source = "." not in symbol.name and symbol.name in self.index["symbols"]
            if symbol.binding or not symbol.is_variable or not is_named_by_source:
                continue
            is_merged = self.patch.sections[symbol.section].name.startswith(_MERGED_BY_LINKER)
            if symbol.name in self.stale or is_merged:
                continue
            original = self._base_symbol(self.index["symbols"][symbol.name])
            if (
                original.size != symbol.size
                or symbol.value
                or symbol.section in self.shared_sections
            ):
                raise SpliceError(f"cannot share the variable {symbol.name}")
            self.shared_sections[symbol.section] = (original.section, original.value)

    def _shared_addresses(self) -> dict[int, int]:
        """A `static` function that both objects hold must still have one address: the base's.

        Calls stay with the patch's copy, which its compiler may have reshaped to suit them.
        """
        originals = {
            section: self.index["addressed"][name]
            for section, name in local_functions(self.patch).items()
            if name in self.index["addressed"] and name not in self.stale
        }
        found = references(self.patch) if originals else ()
        return {
            r.position: originals[r.target] for r in found if r.is_address and r.target in originals
        }

    def _merge_symbols(self, winners: set[int]) -> list[int]:
        """Enter the patch's symbols; return the new index of each."""
        first_global = self.symbol_table.info
        added_locals = self.patch.sections[self.patch.symbols_index].info - 1
        after_base = self.symbol_table.size // elf.SYMBOL.size + added_locals
        strings_size = self._base_section(self.index["tables"][1]).size
        numbers = [0]
        for symbol in self.patch.symbols[1:]:
            wins = symbol.section in winners
            symbol.name_offset += strings_size if symbol.name_offset else 0
            self._move_symbol(symbol)
            known = self.index["symbols"].get(symbol.name)
            if symbol.binding == elf.STB_LOCAL:
                numbers.append(first_global + len(self.new_locals))
                self.new_locals.append(symbol)
            elif known is None:
                numbers.append(after_base + len(self.new_globals))
                self.new_globals.append(symbol)
            elif known < first_global:
                if symbol.is_defined:
                    raise SpliceError(f"{symbol.name} changed its linkage")
                numbers.append(known)
            else:
                numbers.append(known + added_locals)
                if wins or not self._base_symbol(known).is_defined:
                    self._set_base_symbol(known, symbol)
        return numbers

    def _move_symbol(self, symbol: Symbol) -> None:
        if symbol.section in self.shared_sections:
            symbol.section, offset = self.shared_sections[symbol.section]
            symbol.value += offset
            if symbol.type == elf.STT_SECTION and offset:
                symbol.type = 0
        elif 0 < symbol.section < elf.SHN_LORESERVE:
            if symbol.section not in self.section_numbers:
                symbol.type = 0
            symbol.section = self.section_numbers.get(symbol.section, _ABSOLUTE)

    def _renumber_base(self, numbers: list[int]) -> None:
        shift = len(self.new_locals)
        with memoryview(self.base).cast("I") as words:
            for position in memoryview(self.index["global_references"]).cast("I"):
                words[position] += shift
            for symbol, number in zip(self.patch.symbols, numbers, strict=True):
                if symbol.is_defined and symbol.name in self.stale:
                    for position in self.index["local_references"].get(symbol.name, ()):
                        words[position] = number

    def _move_sections(self, numbers: list[int]) -> list[Section]:
        patch = self.patch
        _, strings, names = self.index["tables"]
        names_shift = self._base_section(names).size
        if strings == names:
            names_shift += patch.sections[patch.strings_index].size
        moved = [patch.sections[old] for old in self.section_numbers]
        for section in moved:
            if section.name.removeprefix(".rela").startswith(_EMPTIED):
                section.size = 0
            elif section.flags & elf.SHF_ALLOC and not section.name.startswith(_ORDINARY):
                raise SpliceError(f"it puts something in the section {section.name}")
            if section.type == elf.SHT_RELA:
                for position in section.symbol_words():
                    patch.words[position] = numbers[patch.words[position]]
                section.info = self.section_numbers[section.info]
            elif section.type == elf.SHT_GROUP:
                section.info = numbers[section.info]
                for position in range(
                    section.offset // 4 + 1, (section.offset + section.size) // 4
                ):
                    patch.words[position] = self.section_numbers[patch.words[position]]
            if section.link == patch.symbols_index:
                section.link = self.index["tables"][0]
            elif section.link:
                section.link = self.section_numbers[section.link]
            section.name_offset += names_shift
            section.offset += len(self.base)
        return moved

    def _assemble(self, moved: list[Section]) -> list[bytes | bytearray]:
        symbols, strings, names = self.index["tables"]
        old_symbols = self._base_contents(symbols)
        locals_end = self.symbol_table.info * elf.SYMBOL.size
        tables = {number: self._base_contents(number) for number in (strings, names)}
        tables[strings] += self.patch.contents(self.patch.strings_index)
        tables[names] += self.patch.contents(self.patch.names_index)
        tables[symbols] = old_symbols[:locals_end]
        tables[symbols] += b"".join(symbol.pack() for symbol in self.new_locals)
        tables[symbols] += old_symbols[locals_end:]
        tables[symbols] += b"".join(symbol.pack() for symbol in self.new_globals)

        headers = self.base[
            self.header[elf.E_SHOFF] : self.header[elf.E_SHOFF]
            + self.header[elf.E_SHNUM] * elf.SECTION.size
        ]
        parts: list[bytes | bytearray] = [self.base, self.patch.data]
        for number, contents in tables.items():
            section = self._base_section(number)
            section.offset, section.size = sum(map(len, parts)), len(contents)
            section.info += len(self.new_locals) if number == symbols else 0
            headers[number * elf.SECTION.size : (number + 1) * elf.SECTION.size] = section.pack()
            parts.append(contents + bytes(-len(contents) % 8))
        self.header[elf.E_SHOFF] = sum(map(len, parts))
        self.header[elf.E_SHNUM] += len(moved)
        elf.HEADER.pack_into(self.base, 0, *self.header)
        return [*parts, headers, *(section.pack() for section in moved)]

    def _base_section(self, number: int) -> Section:
        return Section(
            elf.SECTION.unpack_from(self.base, self.header[elf.E_SHOFF] + number * elf.SECTION.size)
        )

    def _base_contents(self, number: int) -> bytearray:
        section = self._base_section(number)
        return self.base[section.offset : section.offset + section.size]

    def _base_symbol(self, number: int) -> Symbol:
        offset = self.symbol_table.offset + number * elf.SYMBOL.size
        return Symbol(elf.SYMBOL.unpack_from(self.base, offset))

    def _set_base_symbol(self, number: int, symbol: Symbol) -> None:
        offset = self.symbol_table.offset + number * elf.SYMBOL.size
        self.base[offset : offset + elf.SYMBOL.size] = symbol.pack()


_ABSOLUTE = 0xFFF1


def _is_omitted(section: Section) -> bool:
    return section.type in (elf.SHT_SYMTAB, elf.SHT_STRTAB) or section.name in _OMITTED
