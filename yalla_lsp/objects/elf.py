"""Read 64-bit little-endian relocatable ELF objects.

The launcher reads one on every compile, and loading an ELF library takes longer than
that compile, so the few tables needed are unpacked here.
"""

from __future__ import annotations

from struct import Struct

HEADER = Struct("<16sHHIQQQIHHHHHH")
SECTION = Struct("<IIQQQQIIQQ")
SYMBOL = Struct("<IBBHQQ")

E_MACHINE, E_SHOFF, E_SHNUM, E_SHSTRNDX = 2, 6, 12, 13  # among the fields of HEADER
SH_INFO_OFFSET = 44  # in bytes, within a SECTION

RELOCATION_WORDS = 6  # an Elf64_Rela is six 32-bit words...
RELOCATION_SYMBOL_WORD = 3  # ...and this one is its symbol's index

SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_GROUP = 2, 3, 4, 17
SHF_ALLOC, SHF_EXECINSTR = 0x2, 0x4
EM_X86_64, EM_AARCH64 = 62, 183
SHN_LORESERVE = 0xFF00
STB_LOCAL, STB_GLOBAL, STB_WEAK = 0, 1, 2
STT_OBJECT, STT_FUNC, STT_SECTION, STT_TLS = 1, 2, 3, 6


class UnsupportedObjectError(ValueError):
    """The object is of a kind that cannot be spliced."""


class Section:
    __slots__ = (
        "address",
        "alignment",
        "entry_size",
        "flags",
        "info",
        "link",
        "name",
        "name_offset",
        "offset",
        "size",
        "type",
    )

    def __init__(self, fields: tuple[int, ...]) -> None:
        self.name = ""
        self.name_offset, self.type, self.flags, self.address, self.offset = fields[:5]
        self.size, self.link, self.info, self.alignment, self.entry_size = fields[5:]

    def pack(self) -> bytes:
        return SECTION.pack(
            *(self.name_offset, self.type, self.flags, self.address, self.offset),
            *(self.size, self.link, self.info, self.alignment, self.entry_size),
        )

    def symbol_words(self) -> range:
        """Where, in 32-bit words from the file's start, these relocations name symbols."""
        first = self.offset // 4
        return range(first + RELOCATION_SYMBOL_WORD, first + self.size // 4, RELOCATION_WORDS)


class Symbol:
    __slots__ = ("binding", "name", "name_offset", "section", "size", "type", "value", "visibility")

    def __init__(self, fields: tuple[int, ...]) -> None:
        self.name = ""
        self.name_offset, info, self.visibility, self.section, self.value, self.size = fields
        self.binding, self.type = divmod(info, 16)

    @property
    def is_defined(self) -> bool:
        return self.section != 0

    @property
    def is_variable(self) -> bool:
        return self.is_defined and self.type in (STT_OBJECT, STT_TLS)

    def pack(self) -> bytes:
        info = self.binding * 16 + self.type
        return SYMBOL.pack(
            self.name_offset, info, self.visibility, self.section, self.value, self.size
        )


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\x7fELF\x02\x01"):
            raise UnsupportedObjectError("the target is not 64-bit little-endian ELF")
        self.data = bytearray(data + bytes(-len(data) % 8))
        self.words = memoryview(self.data).cast("I")
        header = HEADER.unpack_from(data)
        self.machine: int = header[E_MACHINE]
        self.table_offset: int = header[E_SHOFF]
        self.names_index: int = header[E_SHSTRNDX]
        count: int = header[E_SHNUM]
        if self.machine not in (EM_X86_64, EM_AARCH64):
            raise UnsupportedObjectError("the target is neither x86-64 nor AArch64")
        if count == 0:
            raise UnsupportedObjectError(f"the object has over {SHN_LORESERVE} sections")
        table = data[self.table_offset : self.table_offset + count * SECTION.size]
        self.sections = [Section(fields) for fields in SECTION.iter_unpack(table)]
        self.symbols_index = next(i for i, s in enumerate(self.sections) if s.type == SHT_SYMTAB)
        self.strings_index = self.sections[self.symbols_index].link
        self.symbols = [Symbol(f) for f in SYMBOL.iter_unpack(self.contents(self.symbols_index))]
        self._name(self.sections, self.names_index)
        self._name(self.symbols, self.strings_index)

    def contents(self, index: int) -> bytearray:
        section = self.sections[index]
        return self.data[section.offset : section.offset + section.size]

    def group_members(self, group: Section) -> list[int]:
        return list(memoryview(self.data[group.offset : group.offset + group.size]).cast("I"))[1:]

    def _name(self, items: list[Section] | list[Symbol], table: int) -> None:
        strings = self.contents(table).decode("latin-1")
        for item in items:
            item.name = strings[item.name_offset : strings.index("\0", item.name_offset)]
