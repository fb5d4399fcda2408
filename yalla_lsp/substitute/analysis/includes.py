"""What follows when a library's headers come, go or change places.

A header's definitions mean the same in every file that includes it, so code that was compiled
from them stays. But the project's text must still compile, and the main file's may bind
differently.
"""

from __future__ import annotations

import re

from yalla_lsp.substitute.analysis.changes import Changes, Found
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import pragmas
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.markers import path_of

_ANY_EXPRESSION = ""
_DECLARE_NOTHING = (Kind.NAMESPACE, Kind.PRAGMA, Kind.ASSERTION, Kind.INSTANTIATION)


class IncludeChanges:
    """`used` has the names that the main file led to before the edit."""

    def __init__(self, changes: Changes, used: set[str]) -> None:
        self._changes, self._used = changes, used
        self.departed = [found for found in changes.removed if not changes.is_own(found)]
        self._arrived = [found for found in changes.added if not changes.is_own(found)]
        self._check_files_that_stay()
        for side in (self.departed, self._arrived):
            if not pragmas.are_balanced(
                [
                    p
                    for found in side
                    for p in pragmas.lasting(found.text)
                    if not pragmas.is_diagnostic(p)
                ]
            ):
                raise Miss("an include that came or went leaves a pragma in force")
        self._came_or_went = self._selectable([*self.departed, *self._arrived])
        self._moved = self._came_or_went | self._selectable(changes.reordered)
        self._functions = self._selectable(
            [
                found
                for found in (*self.departed, *self._arrived, *changes.reordered)
                if found.entity.kind == Kind.FUNCTION
            ]
        )

    @property
    def restarts(self) -> bool:
        everything = (*self.departed, *self._arrived, *self._changes.reordered)
        return any(found.may_run_at_startup for found in everything)

    def hooks(self, called_by_templates: set[str], reached: set[str]) -> list[Found]:
        """Those that a template could select for types that were there before and after.

        The standard library's are left out, as it means the same whatever is included.
        """
        everything = [*self.departed, *self._arrived]
        passing = {
            name
            for f in everything
            if f.entity.defines_type and not f.entity.traits & Trait.SPECIALIZATION
            for name in f.entity.names
        }
        return [
            found
            for found in everything
            if found.entity.kind in (Kind.FUNCTION, Kind.CLASS, Kind.VARIABLE)
            and (
                found.entity.traits & (Trait.SPECIALIZATION | Trait.NAMELESS)
                or not called_by_templates.isdisjoint(found.entity.names)
            )
            and not _only_defines_a_member(found)
            and not re.search(r'namespace (?:std|__)|extern "C"', found.entity.scope)
            and passing.isdisjoint(re.findall(r"\w+", found.head))
            and not reached.isdisjoint(
                found.entity.names
                if found.entity.traits & Trait.SPECIALIZATION
                else found.entity.words + found.entity.names
            )
        ]

    def reaches(self, found: Found) -> bool:
        """Whether the project's declaration may now see more or less than it did."""
        entity = found.entity
        names = self._came_or_went if found.block.file == self._changes.new.main else self._moved
        has_code = entity.is_definition_of_function or entity.may_define_variable
        if has_code and _ANY_EXPRESSION in names:
            return True
        return not names.isdisjoint((*entity.words, *entity.body_words))

    def may_change_meaning(self, found: Found) -> bool:
        """Whether its type or its value comes from a call that may now choose another overload."""
        entity = found.entity
        is_open = not (entity.members or entity.traits & Trait.DROPPABLE)
        called = set(re.findall(r"(\w+)\s*\(", found.text if is_open else found.head))
        return not self._functions.isdisjoint(called.difference(entity.names))

    def _check_files_that_stay(self) -> None:
        """A prototype or an alias may move between a library's files. Nothing may change."""
        old, new = (
            {run.file for run in side.runs} for side in (self._changes.old, self._changes.new)
        )
        staying, seen = old & new, set[tuple[str, ...]]()
        for side in (self.departed, self._arrived):
            found_here = set()
            for found in side:
                if found.block.file not in staying or found.entity.kind == Kind.NAMESPACE:
                    continue
                key = (found.block.file, *found.entity.names)
                defining = Trait.DEFINES | Trait.SPECIALIZATION
                if key in seen or any(entity.traits & defining for entity in found.entity.walk()):
                    raise Miss(f"the edit changes what {path_of(found.block.file)} declares")
                found_here.add(key)
            seen = found_here

    def _selectable(self, declarations: list[Found]) -> set[str]:
        names: set[str] = set()
        for entity in (found.entity for found in declarations):
            if entity.kind in _DECLARE_NOTHING or entity.traits & Trait.QUALIFIED:
                continue
            if self._used.issuperset(entity.needs):
                names.update(entity.names)
                is_type_in_use = entity.defines_type and not self._used.isdisjoint(entity.names)
                if is_type_in_use or entity.traits & Trait.NAMELESS:
                    names.add(_ANY_EXPRESSION)
        return names


def _only_defines_a_member(found: Found) -> bool:
    return found.entity.traits & (Trait.QUALIFIED | Trait.SPECIALIZATION) == Trait.QUALIFIED
