"""What follows when headers come, go or change places.

A library's definitions mean the same in every file that includes them, so code that was compiled
from them stays. But the project's text may now bind differently, and templates may now select
other overloads and specializations.
"""

from __future__ import annotations

import functools
import re

from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.header.slicing import NameIndex
    from yalla_lsp.substitute.store.snapshot import Names

_ANY_EXPRESSION = ""
_DECLARE_NOTHING = (Kind.NAMESPACE, Kind.PRAGMA, Kind.ASSERTION, Kind.INSTANTIATION)
# These libraries mean the same whatever else of them is included.
_SELF_CONTAINED = r'namespace (?:std|__)|extern "C"(?!\+)'


class IncludeChanges:
    """`index` is of the old reading."""

    def __init__(self, changes: Changes, names: Names, index: NameIndex) -> None:
        self._changes, self._names, self._index = changes, names, index
        self.departed = [found for found in changes.removed if not changes.is_own(found)]
        self._arrived = [found for found in changes.added if not changes.is_own(found)]
        self._passing = [*self.departed, *self._arrived]
        self._everything = [*self._passing, *changes.reordered]
        old, new = ({run.file for run in side.runs} for side in (changes.old, changes.new))
        self._staying = old & new
        self._reordered = {found.number for found in changes.reordered}
        self._check_files_that_stay()
        self._check_pragmas()
        self._came_or_went = self._selectable(self._passing)
        self._moved = self._came_or_went | self._selectable(changes.reordered)
        self._functions = self._selectable(
            [found for found in self._everything if found.entity.kind == Kind.FUNCTION]
        )

    @property
    def restarts(self) -> bool:
        return any(found.may_run_at_startup for found in self._everything)

    @functools.cached_property
    def ambiguous(self) -> set[str]:
        """Types and constants that have a namesake, which may now be found in their place."""
        meanings: dict[str, set[tuple[str, ...]]] = {}
        for found in self._everything:
            if _hides_namesakes(found):
                for name in found.entity.names:
                    meanings.setdefault(name, set()).add(_meaning(found))
        own = (found.entity for found in self._changes.reordered if found.block.is_writable)
        for word in {word for outer in own for entity in outer.walk() for word in entity.words}:
            meanings.setdefault(word, set())  # it may have passed one of that name
        for name, known in meanings.items():
            numbers = self._index.get(name, ())
            for found in (f for n in numbers for f in entities_of(self._changes.old, n)):
                if name in found.entity.names and _hides_namesakes(found):
                    known.add(_meaning(found))
        return {name for name, known in meanings.items() if len(known) > 1}

    @functools.cached_property
    def defined_types(self) -> set[str]:
        """Those that are complete on one side of the edit only."""
        types = (found.entity for found in self._passing if found.entity.defines_type)
        return {name for e in types if not e.traits & Trait.SPECIALIZATION for name in e.names}

    @property
    def defined_functions(self) -> set[str]:
        """A word from the symbol of each that arrives, which may have been undefined till now."""
        functions = (f.entity for f in self._arrived if f.entity.is_definition_of_function)
        return {e.owner if e.traits & Trait.NAMELESS else e.names[0] for e in functions} - {""}

    def hooks(self) -> list[Found]:
        """Those that a template could select for types that were there before and after."""
        return [found for found in self._passing if self._is_hook(found)]

    def reaches(self, found: Found) -> bool:
        """Whether the project's declaration may now see more or less than it did."""
        entity = found.entity
        names = self._came_or_went if self._is_below_every_include(found) else self._moved
        has_code = entity.is_definition_of_function or entity.may_define_variable
        if has_code and (_ANY_EXPRESSION in names or found.number in self._reordered):
            return True
        return not names.isdisjoint((*entity.words, *entity.body_words))

    def may_change_meaning(self, found: Found) -> bool:
        """Whether its type or its value comes from a call that may now choose another overload."""
        entity = found.entity
        is_open = not (entity.members or entity.traits & Trait.DROPPABLE)
        called = set(re.findall(r"(\w+)\s*\(", found.text if is_open else found.head))
        called = called.intersection(entity.words).difference(entity.names)
        return bool(called if found.number in self._reordered else called & self._functions)

    def _is_below_every_include(self, found: Found) -> bool:
        earlier = self._changes.earlier(found) or found
        return {found.number, earlier.number} <= self._last_blocks

    @functools.cached_property
    def _last_blocks(self) -> set[int]:
        return {*self._changes.old.runs[-1].blocks, *self._changes.new.runs[-1].blocks}

    def _is_hook(self, found: Found) -> bool:
        entity, names = found.entity, self._names
        is_specialization = entity.traits & Trait.SPECIALIZATION
        is_unnamed = is_specialization or entity.traits & Trait.NAMELESS
        if entity.kind not in (Kind.FUNCTION, Kind.CLASS, Kind.VARIABLE):
            return False
        if entity.traits & Trait.QUALIFIED and not is_specialization:  # it only defines a member
            return False
        if not is_unnamed and names["free_hooks"].isdisjoint(entity.names):
            return False
        selectors = found.selectors or set(re.findall(r"\w+", found.head))
        if _is_self_contained(found) and names["library_types"].isdisjoint(selectors):
            return False
        mentioned = entity.names if is_specialization else entity.words + entity.names
        comes_with_its_type = not self.defined_types.isdisjoint([*selectors, *entity.names])
        return not (comes_with_its_type or names["reached"].isdisjoint(mentioned))

    def _check_files_that_stay(self) -> None:
        """A prototype or an alias may move between a library's files. Nothing may change."""
        seen: set[tuple[str, ...]] = set()
        for side in (self.departed, self._arrived):
            staying = (f for f in side if f.block.file in self._staying)
            declarations = [found for found in staying if found.entity.kind != Kind.NAMESPACE]
            for found in declarations:
                if (found.block.file, *found.entity.names) in seen or not self._is_harmless(found):
                    raise Miss(f"the edit changes what {path_of(found.block.file)} declares")
            seen = {(found.block.file, *found.entity.names) for found in declarations}

    def _is_harmless(self, found: Found) -> bool:
        """To the other text of its file."""
        entity = found.entity
        if any(inner.traits & (Trait.DEFINES | Trait.SPECIALIZATION) for inner in entity.walk()):
            return False
        if entity.kind == Kind.PRAGMA:
            return not _acting_pragmas(found.text)
        if _is_self_contained(found):
            return True
        is_type = entity.kind == Kind.CLASS or found.text.lstrip().startswith(("typedef", "__ext"))
        return is_type and self.ambiguous.isdisjoint(entity.names)

    def _check_pragmas(self) -> None:
        """Each declaration that stays must be under the same ones as before."""
        changes = self._changes
        for side in (self.departed, self._arrived):
            by_file: dict[str, list[str]] = {}
            for found in side:
                by_file.setdefault(found.block.file, []).extend(_acting_pragmas(found.text))
            if not all(map(pragmas.are_balanced, by_file.values())):
                raise Miss("an include that came or went leaves a pragma in force")
        own = (changes.new.blocks[number].code for number in changes.new.editable_blocks())
        around = [*own, *(found.text for found in self._everything)] if changes.reordered else []
        if any("visibility" not in pragma for text in around for pragma in _acting_pragmas(text)):
            raise Miss("an include moved, in a file that has pragmas")

    def _selectable(self, declarations: list[Found]) -> set[str]:
        names, used = set[str](), self._names["used"]
        for entity in (found.entity for found in declarations):
            if entity.kind in _DECLARE_NOTHING or entity.traits & Trait.QUALIFIED:
                continue
            if used.issuperset(entity.needs):
                names.update(entity.names)
                is_type_in_use = entity.defines_type and not used.isdisjoint(entity.names)
                if is_type_in_use or entity.traits & Trait.NAMELESS:
                    names.add(_ANY_EXPRESSION)
        return names


def _acting_pragmas(text: str) -> list[str]:
    return [pragma for pragma in pragmas.lasting(text) if not pragmas.is_diagnostic(pragma)]


def _is_self_contained(found: Found) -> bool:
    return bool(re.search(_SELF_CONTAINED, found.entity.scope)) or found.text.startswith(
        'extern "C"'
    )


def _hides_namesakes(found: Found) -> bool:
    """Where a function would overload them."""
    entity = found.entity
    is_own_name = not entity.traits & (Trait.QUALIFIED | Trait.SPECIALIZATION)
    kinds = (Kind.ALIAS, Kind.VARIABLE, Kind.CLASS, Kind.ENUM)
    return is_own_name and entity.kind in kinds and not _is_self_contained(found)


def _meaning(found: Found) -> tuple[str, ...]:
    """The same for two declarations of one class, and for two aliases of one type."""
    if found.entity.kind == Kind.CLASS:
        return (found.entity.scope,)
    return tuple(re.findall(r"\w+|[^\w\s]", re.sub(r"\n# \d.*", "", found.text)))
