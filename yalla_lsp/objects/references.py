"""What an object's code and data refer to, and which references are a function's address."""

from __future__ import annotations

from struct import Struct

from yalla_lsp.graphs import reachable
from yalla_lsp.objects import elf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

_RELOCATION = Struct("<QIIq")  # offset, type, symbol, addend
_DESCRIBES_CODE = (".eh_frame", ".gcc_except")
_X86_RELATIVE = (2, 4)  # R_X86_64_PC32, R_X86_64_PLT32
_ARM_BRANCHES = (279, 280, 282, 283)  # R_AARCH64_TSTBR14, CONDBR19, JUMP26, CALL26


class Reference:
    __slots__ = ("is_address", "position", "source", "target")

    def __init__(self, source: int, target: int, position: int, is_address: bool) -> None:
        self.source, self.target = source, target  # sections
        self.position = position  # of the word that holds the symbol's index
        self.is_address = is_address  # of the target's start, as opposed to a jump or a call


def references(file: elf.ObjectFile) -> Iterator[Reference]:
    """Those that the running program follows: not debug or unwind information."""
    for number, table in enumerate(file.sections):
        source = file.sections[table.info] if table.type == elf.SHT_RELA else None
        if (
            not source
            or not source.flags & elf.SHF_ALLOC
            or source.name.startswith(_DESCRIBES_CODE)
        ):
            continue
        entries = _RELOCATION.iter_unpack(file.contents(number))
        for position, (offset, kind, symbol, addend) in zip(
            table.symbol_words(), entries, strict=True
        ):
            is_address = addend <= 0 and not _is_branch(file, source, offset, kind)
            yield Reference(table.info, file.symbols[symbol].section, position, is_address)


def local_functions(file: elf.ObjectFile) -> dict[int, str]:
    """By section, of which each has its own."""
    return {s.section: s.name for s in file.symbols if not s.binding and s.type == elf.STT_FUNC}


def reach(found: Iterable[Reference], roots: set[int], closed: Collection[int]) -> set[int]:
    """The sections that `roots` lead to, without looking inside the `closed` ones."""
    targets: dict[int, set[int]] = {}
    for reference in found:
        if reference.source not in closed:
            targets.setdefault(reference.source, set()).add(reference.target)
    return reachable(roots, lambda section: targets.get(section, ()))


def _is_branch(file: elf.ObjectFile, source: elf.Section, offset: int, kind: int) -> bool:
    if file.machine == elf.EM_AARCH64:
        return kind in _ARM_BRANCHES
    if kind not in _X86_RELATIVE or not source.flags & elf.SHF_EXECINSTR:
        return False
    return file.data[source.offset + offset - 1] & 0xC7 != 0x05  # or it is a %rip-relative operand
