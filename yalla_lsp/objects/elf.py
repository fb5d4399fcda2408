"""Read 64-bit little-endian relocatable ELF objects.

The launcher reads one on every compile, and loading an ELF library takes longer than
that compile, so the few tables needed are unpacked here.
"""

from __future__ import annotations

from struct import Struct

HEADER = Struct("<16sHHIQQQIHHHHHH")
SECTION = Struct("<IIQQQQIIQQ")
SYMBOL = Struct("<IBBHQQ")
RELOCATION = Struct("<QIIq")  # offset, type, symbol, addend
WORD = Struct("<I")

E_MACHINE, E_SHOFF, E_SHNUM, E_SHSTRNDX = 2, 6, 12, 13  # among the fields of HEADER
SYMBOL_WORDS = slice(3, None, 6)  # of a run of relocations, read as 32-bit words

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOTE, SHT_NOBITS = 1, 2, 3, 4, 7, 8
SHT_INIT_ARRAY, SHT_FINI_ARRAY, SHT_PREINIT_ARRAY, SHT_GROUP = 14, 15, 16, 17
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS = 0x1, 0x2, 0x4, 0x10, 0x20
SHF_LINK_ORDER, SHF_COMPRESSED, SHF_GNU_RETAIN, SHF_EXCLUDE = 0x80, 0x800, 0x200000, 0x80000000
EM_X86_64, EM_AARCH64 = 62, 183
SHN_LORESERVE, SHN_ABS, SHN_COMMON = 0xFF00, 0xFFF1, 0xFFF2
STB_LOCAL, STB_GLOBAL, STB_WEAK, STB_GNU_UNIQUE = 0, 1, 2, 10
STT_OBJECT, STT_FUNC, STT_SECTION, STT_FILE, STT_TLS = 1, 2, 3, 4, 6


class UnsupportedObjectError(ValueError):
    """The object holds something that cannot be taken apart and joined again."""


class Section:
    __slots__ = (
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
        self.name_offset, self.type, self.flags, _, self.offset = fields[:5]
        self.size, self.link, self.info, self.alignment, self.entry_size = fields[5:]

    def pack(self) -> bytes:
        return SECTION.pack(
            *(self.name_offset, self.type, self.flags, 0, self.offset),
            *(self.size, self.link, self.info, self.alignment, self.entry_size),
        )


class Symbol:
    __slots__ = ("binding", "name", "name_offset", "section", "size", "type", "value", "visibility")

    def __init__(self, fields: tuple[int, ...]) -> None:
        self.name = ""
        self.name_offset, info, self.visibility, self.section, self.value, self.size = fields
        self.binding, self.type = divmod(info, 16)

    @property
    def is_defined(self) -> bool:
        return self.section != 0

    def pack(self) -> bytes:
        info = self.binding * 16 + self.type
        return SYMBOL.pack(
            self.name_offset, info, self.visibility, self.section, self.value, self.size
        )


def section_symbol(section: int) -> bytes:
    return SYMBOL.pack(0, STT_SECTION, 0, section, 0, 0)


def empty_object() -> bytes:
    """One with no code, for when an edit needs none."""
    identity = b"\x7fELF\x02\x01\x01"
    header = HEADER.pack(identity, 1, EM_X86_64, 1, 0, 0, HEADER.size, 0, 0, 0, 0, 0, 2, 1)
    names = SECTION.pack(0, SHT_STRTAB, 0, 0, HEADER.size, 1, 0, 0, 0, 0)
    return header + bytes(SECTION.size) + names


class ObjectFile:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\x7fELF\x02\x01"):
            raise UnsupportedObjectError("the target is not 64-bit little-endian ELF")
        self.data = data
        self.header = header = HEADER.unpack_from(data)
        if header[E_MACHINE] not in (EM_X86_64, EM_AARCH64):
            raise UnsupportedObjectError("the target is neither x86-64 nor AArch64")
        if not header[E_SHNUM]:
            raise UnsupportedObjectError(f"the object has over {SHN_LORESERVE} sections")
        table = data[header[E_SHOFF] : header[E_SHOFF] + header[E_SHNUM] * SECTION.size]
        self.sections = [Section(fields) for fields in SECTION.iter_unpack(table)]
        self._name(self.sections, header[E_SHSTRNDX])
        self.symbols: list[Symbol] = []
        self.relocation_section: dict[int, int] = {}  # by the section that it applies to
        for number, section in enumerate(self.sections):
            if section.type == SHT_RELA:
                self.relocation_section[section.info] = number
            elif section.type == SHT_SYMTAB:
                self.symbols = [Symbol(f) for f in SYMBOL.iter_unpack(self.contents(number))]
                self._name(self.symbols, section.link)

    def contents(self, number: int) -> bytes:
        section = self.sections[number]
        size = 0 if section.type == SHT_NOBITS else section.size
        return self.data[section.offset : section.offset + size]

    def find(self, name: str) -> int:
        """The first section of that name, or 0."""
        return next((n for n, section in enumerate(self.sections) if section.name == name), 0)

    def relocation_bytes(self, number: int) -> bytes:
        return self.contents(self.relocation_section.get(number, 0))

    def relocations(self, number: int) -> list[tuple[int, int, int, int]]:
        return list(RELOCATION.iter_unpack(self.relocation_bytes(number)))

    def group_members(self, number: int) -> list[int]:
        return memoryview(self.contents(number)).cast("I")[1:].tolist()

    def _name(self, items: list[Section] | list[Symbol], table: int) -> None:
        strings = self.contents(table).decode("latin-1")
        for item in items:
            item.name = strings[item.name_offset : strings.index("\0", item.name_offset)]
