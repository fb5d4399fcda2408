"""Choose the atoms of a joined object: fresh replace stale, and what nothing reaches is dropped.

Atoms of the base keep their numbers, and those of the fresh object follow them.
"""

from __future__ import annotations

from yalla_lsp.objects import atoms, elf, names
from yalla_lsp.objects.atoms import Atoms
from yalla_lsp.objects.elf import Section, Symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from yalla_lsp.objects.splice import BaseIndex


class ConflictError(Exception):
    """The two objects cannot be joined as asked. The message says why."""


class StartupConflictError(ConflictError):
    """Neither object's start-up code initializes all the variables."""


class Selection:
    """`stale` atoms of the base may not be used. With `restarts`, nor may its start-up code.

    If `is_optimized`, a compiler may have fitted a function to the others of its own object.
    """

    def __init__(
        self, base: BaseIndex, fresh: Atoms, stale: set[int], restarts: bool, is_optimized: bool
    ) -> None:
        self.base, self.fresh = base, fresh
        self.offset = len(base["sections"]) // elf.SECTION.size
        self.replaced: dict[int, int] = {}
        """An atom that lost, and the other object's that stands for it."""
        self.twins: dict[int, int] = {}
        """A fresh symbol, and the symbol of the base that means the same."""
        self.live: set[int] = set()
        self.imports: set[int] = set()
        """The undefined symbols of the base that are still in use."""
        self.undefined: set[str] = set()
        """What fresh code refers to, and the base neither defines nor imports."""
        self.missing: set[int] = set()
        """Stale atoms that kept code refers to, with no fresh one in their place."""
        self._restarts, self._is_optimized = restarts, is_optimized
        self._fresh_startup = fresh.startup()
        self._unusable = self._with_groups(stale | (base["startup"] if restarts else set()))
        self._unusable |= set() if restarts else {self.offset + n for n in self._fresh_startup}
        self._provided: dict[int, int] = {}  # an import of the base, and the atom that defines it
        self._match()
        self._mark()
        self.freshly_started = {
            symbol.name: self.offset + atom
            for atom in fresh.started(fresh.starters())
            for symbol in fresh.named(atom)
        }

    def symbol(self, number: int) -> Symbol:
        """Of the base."""
        symbol = Symbol(elf.SYMBOL.unpack_from(self.base["symbols"], number * elf.SYMBOL.size))
        table = self.base["symbol_names"]
        name = table[symbol.name_offset : table.index(0, symbol.name_offset)]
        symbol.name = name.decode("latin-1")
        return symbol

    def section(self, number: int) -> Section:
        """Of the base."""
        return Section(elf.SECTION.unpack_from(self.base["sections"], number * elf.SECTION.size))

    def _with_groups(self, found: set[int]) -> set[int]:
        group_of, members = self.base["group_of"], self.base["members"]
        return found.union(*(members[group_of[atom]] for atom in found if atom in group_of))

    def _match(self) -> None:
        fresh, by_name = self.fresh, self.base["by_name"]
        pairs = []
        for number, symbol in enumerate(fresh.file.symbols):
            if (twin := by_name.get(symbol.name)) is None or not names.is_entity(symbol):
                continue
            old = self.symbol(twin)
            if not symbol.section or symbol.section == old.section == elf.SHN_COMMON:
                self.twins[number] = twin
            elif (symbol.binding == elf.STB_LOCAL) != (old.binding == elf.STB_LOCAL):
                if old.section not in self._unusable and old.section:
                    raise ConflictError("a function or variable changed its linkage")
            elif not old.section:
                self.twins[number], self._provided[twin] = twin, self.offset + symbol.section
            elif not (self._is_optimized and self._is_fitted(symbol, old)):
                self.twins[number] = twin
                pairs.append((old.section, symbol.section))
        if self._restarts:  # a variable in a group is initialized with it, so its place matters
            variables = {atom for atom, new in pairs if fresh.roles[new] != atoms.CODE}
            self._unusable |= self._with_groups(variables)
        for atom, new in pairs:
            if atom in self._unusable:
                self.replaced[atom] = self.offset + new
            else:
                self.replaced[self.offset + new] = atom
                group = fresh.members.get(fresh.group_of.get(new, 0), [new])
                self._unusable.update(self.offset + member for member in group)

    def _is_fitted(self, symbol: Symbol, old: Symbol) -> bool:
        """Whether an optimizer, which saw every use of it, was free to change its form."""
        if symbol.binding != elf.STB_LOCAL or symbol.section in self._fresh_startup:
            return False
        if symbol.type == elf.STT_FUNC:
            called = (
                self.fresh.file.symbols[n].name for n in self.fresh.references[symbol.section]
            )
            return names.STUB not in called
        is_variable = self.fresh.is_writable(symbol.section)
        return (
            is_variable and symbol.name not in self.base["constants"]
        ) or symbol.size != old.size

    def _mark(self) -> None:
        base, fresh, offset = self.base, self.fresh, self.offset
        targets, imports, unusable = base["targets"], base["imports"], self._unusable
        roots = base["roots"] | base["startup"]
        for atom in fresh.references:
            symbols = fresh.named(atom)
            is_exported = any(symbol.binding != elf.STB_LOCAL for symbol in symbols)
            if is_exported or atom in self._fresh_startup or atom == fresh.frames_section:
                roots.add(offset + atom)
        wanted = {self.replaced.get(root, root) for root in roots} - unusable
        wanted |= set() if self._is_optimized else self._unused_statics()
        while wanted:
            self.live |= wanted
            reached: set[int] = set()
            for atom in wanted:
                if atom < offset:
                    reached.update(targets.get(atom, ()))
                    if atom in imports:
                        self.imports |= imports[atom]
                else:
                    reached.update(self._fresh_targets(atom - offset))
            lost = reached & unusable
            reached |= {self.replaced[atom] for atom in lost if atom in self.replaced}
            self.missing |= {atom for atom in reached & unusable if atom not in self.replaced}
            reached.update(self._provided[n] for n in self._provided.keys() & self.imports)
            wanted = reached - unusable - self.live
        if any(atom >= offset for atom in self.missing):
            raise StartupConflictError("the edit refers to data in a section of its own")

    def _unused_statics(self) -> set[int]:
        """A compiler that emits these unoptimized does so in a plain compile too."""
        fresh = self.fresh
        referenced = {fresh.file.symbols[n].section for r in fresh.references.values() for n in r}
        unused = (atom for atom in fresh.references.keys() - referenced if fresh.named(atom))
        return {self.offset + atom for atom in unused} - self._unusable

    def _fresh_targets(self, atom: int) -> list[int]:
        fresh, offset = self.fresh, self.offset
        found = [offset + n for n in fresh.members.get(fresh.group_of.get(atom, 0), ())]
        for number in fresh.references.get(atom, ()):
            symbol = fresh.file.symbols[number]
            if symbol.section:
                found += [offset + symbol.section] if symbol.section < elf.SHN_LORESERVE else []
            elif number not in self.twins:
                self.undefined.update([symbol.name] if number else [])
            elif not (section := self.symbol(self.twins[number]).section):
                self.imports.add(self.twins[number])
            elif section in self._unusable and section not in self.replaced:
                self.undefined.add(symbol.name)
            else:
                found.append(section)
        return found

    def check_startup(self, needs_none: Callable[[str], bool]) -> None:
        """The start-up code that is kept must initialize what the other would, and no more.

        Optimized, either may also refer to a variable that `needs_none`, through an inlined call.
        """
        fresh, old = self.fresh, self.base["started"]
        new = {
            symbol.name: self.offset + atom
            for atom in fresh.started(self._fresh_startup)
            for symbol in fresh.named(atom)
        }
        kept, dropped = (new, old) if self._restarts else (old, new)
        for name, atom in dropped.items():
            is_in_use = self.replaced.get(atom, atom) in self.live
            if is_in_use and (name not in kept or self.live.issuperset((atom, kept[name]))):
                is_redefined = self._restarts and atom in self._unusable
                if not (is_redefined or needs_none(name)):
                    raise StartupConflictError("the edit changes what is initialized at start-up")

    def check_single_state(self) -> None:
        """No variable may be in both objects, under names that could not be matched."""
        numbered = self.base["numbered"]
        kept = {names.unnumbered(numbered[atom]) for atom in self.live & numbered.keys()}
        for number, symbol in enumerate(self.fresh.file.symbols):
            atom = symbol.section
            if symbol.type == elf.STT_FUNC or number in self.twins or symbol.name[:2] != "_Z":
                continue
            if self.offset + atom not in self.live or self.fresh.roles[atom] != atoms.DATA:
                continue
            if not (self.fresh.is_writable(atom) or symbol.name.startswith("_ZTI")):
                continue
            twin = self.base["by_name"].get(symbol.name)
            if (twin and self.symbol(twin).section in self.live) or (
                not names.is_stable(symbol) and names.unnumbered(symbol.name) in kept
            ):
                raise ConflictError("a variable is shared with code that was not recompiled")
