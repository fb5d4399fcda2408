"""An object as a graph of atoms: sections that each hold one function, variable or table.

The object must be compiled with a section per function and per variable.
"""

from __future__ import annotations

from yalla_lsp.objects import elf, frames, names
from yalla_lsp.objects.elf import ObjectFile, Section, UnsupportedObjectError

CODE, DATA, POOL, STARTUP, FRAMES, DEBUG, REMARK, TABLE = range(8)
"""A section's role. A pool holds literals, which the linker merges. Start-up sections take
effect with no reference to them, as `.init_array` does. Remarks describe the whole object."""

_DATA_NAMES = (".rodata", ".data", ".bss", ".tdata", ".tbss", ".gcc_except_table")
_DEBUG_NAMES = frozenset(
    f".debug_{name}"
    for name in (
        "info abbrev aranges ranges rnglists line line_str loc loclists str str_offsets addr frame"
        " macro macinfo"
    ).split()
)
_REMARK_NAMES = (".comment", ".note.GNU-", ".note.gnu.property", ".GCC.command.line", ".sframe")
_TABLE_TYPES = (0, elf.SHT_SYMTAB, elf.SHT_STRTAB, elf.SHT_RELA, elf.SHT_GROUP)
_ARRAY_TYPES = (elf.SHT_INIT_ARRAY, elf.SHT_FINI_ARRAY, elf.SHT_PREINIT_ARRAY)
GRAVE = ".yalla.removed"
"""An empty section that linkers discard. Symbols of what was removed point into it."""

_THREAD_STARTUP = "__tls_init"


def role_of(section: Section) -> int:
    """Raises for any section that is not known to be safe to move."""
    name, flags = section.name, section.flags
    if section.type in _TABLE_TYPES or name == GRAVE:
        return TABLE
    if flags & elf.SHF_EXECINSTR:
        if name.startswith(".text"):
            return CODE
    elif name.startswith(_DATA_NAMES) and flags & elf.SHF_ALLOC:
        return POOL if flags & elf.SHF_MERGE else DATA
    elif name == ".eh_frame":
        return FRAMES
    elif name in _DEBUG_NAMES and not flags & elf.SHF_COMPRESSED:
        return DEBUG
    elif name.startswith(_REMARK_NAMES) or not (section.size or flags & elf.SHF_ALLOC):
        return REMARK
    elif flags & elf.SHF_ALLOC and section.type in (*_ARRAY_TYPES, elf.SHT_PROGBITS, elf.SHT_NOTE):
        return STARTUP
    raise UnsupportedObjectError(f"the object has a section of an unknown kind, {name}")


class Atoms:
    def __init__(self, file: ObjectFile) -> None:
        self.file = file
        self.roles = [role_of(section) for section in file.sections]
        self.members = {
            number: [n for n in file.group_members(number) if self.roles[n] != TABLE]
            for number, section in enumerate(file.sections)
            if section.type == elf.SHT_GROUP
        }
        self.group_of = {n: group for group, members in self.members.items() for n in members}
        self.symbols_in: dict[int, list[int]] = {}
        for number, symbol in enumerate(file.symbols):
            self.symbols_in.setdefault(symbol.section, []).append(number)
        self.references = {
            number: set(memoryview(file.relocation_bytes(number)).cast("I")[elf.SYMBOL_WORDS])
            for number, role in enumerate(self.roles)
            if role <= STARTUP
        }
        """By atom, the symbols that it or its unwinding data refer to."""
        self.frames_section = self.roles.index(FRAMES) if FRAMES in self.roles else 0
        self.frames = frames.read(file, self.frames_section)
        self.references[self.frames_section] = set()
        for _, _, _, _, owner, symbols in self.frames:
            self.references[owner or self.frames_section].update(symbols)

    def named(self, atom: int) -> list[elf.Symbol]:
        symbols = (self.file.symbols[number] for number in self.symbols_in.get(atom, ()))
        return [symbol for symbol in symbols if names.is_entity(symbol)]

    def targets(self, atom: int) -> set[int]:
        """The atoms that it refers to."""
        found = {self.file.symbols[number].section for number in self.references[atom]}
        return {target for target in found if 0 < target < elf.SHN_LORESERVE and target != atom}

    def startup(self) -> set[int]:
        """What starts the file as a whole. A variable in a group starts with that group."""
        found = {n for n, role in enumerate(self.roles) if role == STARTUP}
        found -= {n for n in found if n in self.group_of and self._starts_its_group(n)}
        return found | {s.section for s in self.file.symbols if s.name == _THREAD_STARTUP}

    def starters(self) -> set[int]:
        """As `startup`, with the functions that start each group."""
        own = (s.section for s in self.file.symbols if s.section and names.is_startup(s.name))
        return self.startup().union(own)

    def started(self, startup: set[int]) -> set[int]:
        """The variables that this start-up code refers to, itself or through its unnamed parts."""
        seen, pending, found = set(startup), list(startup), set()
        while pending:
            for target in self.targets(pending.pop()) - seen:
                seen.add(target)
                symbols = self.named(target)
                if self.roles[target] == CODE:
                    pending += [target] if any(names.is_startup(s.name) for s in symbols) else []
                elif symbols and self.is_writable(target):
                    found.add(target)
        return found

    def is_writable(self, atom: int) -> bool:
        section = self.file.sections[atom]
        return bool(section.flags & elf.SHF_WRITE) and not section.name.startswith(".data.rel.ro")

    def check_separable(self) -> None:
        """Raise if a section of the user's own points into functions, as a table of probes does."""
        for number, role in enumerate(self.roles):
            if role != STARTUP or self.file.sections[number].type in _ARRAY_TYPES:
                continue
            for _, _, symbol, addend in self.file.relocations(number):
                target = self.file.symbols[symbol].section
                if addend and target < len(self.roles) and self.roles[target] == CODE:
                    name = self.file.sections[number].name
                    raise UnsupportedObjectError(f"the section {name} points into functions")

    def _starts_its_group(self, number: int) -> bool:
        return any(self.roles[member] == DATA for member in self.members[self.group_of[number]])
