"""The project's own declarations, after an edit."""

from __future__ import annotations

import functools
import re

from yalla_lsp.graphs import reachable
from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from yalla_lsp.substitute.store.snapshot import Names

_MUST_AGREE = r"\b(?:noexcept|throw)\b\s*(?:\([^;{]*\))?|^(?:class|struct)\b"


class OwnText:
    """It unpacks every editable block, so an edit to a function's body does without it."""

    def __init__(self, changes: Changes) -> None:
        new = changes.new
        outermost = (
            found for number in new.editable_blocks() for found in entities_of(new, number)
        )
        self.entities = [inner for found in outermost for inner in found.walk()]
        self.types: set[str] = set()
        self._readings = changes.old, new
        self._type_names: set[str] = set()  # with no enumerator or variable
        self._aliases: dict[str, list[Found]] = {}
        for found in [*self.entities, *filter(changes.is_own, changes.removed)]:
            entity = found.entity
            if entity.kind == Kind.ALIAS and entity.names:
                self._aliases.setdefault(entity.names[0], []).append(found)
            elif entity.defines_type and not entity.traits & Trait.SPECIALIZATION:
                self.types.update(entity.names)
                self._type_names.update(entity.names[:1])

    def types_named(self, words: Iterable[str]) -> set[str]:
        """The classes and enums that the words name, directly or through aliases."""

        def targets(name: str) -> list[str]:
            return [word for alias in self._aliases.get(name, ()) for word in alias.entity.words]

        return reachable(words, targets) & self.types

    def always_names_type(self, text: str, computing: set[str], depth: int = 8) -> bool:
        """Whether the types in `text` hold one of the project's, and do not merely come from it.

        `computing` has the library's alias templates, which may give any type.
        """
        templates = set(re.findall(r"(\w+)\s*<", text))
        if re.search(r">\s*::|\b(?:decltype|sizeof|alignof)\b", text) or not depth:
            return False
        if not (computing.isdisjoint(templates) and templates.isdisjoint(self._aliases)):
            return False

        def is_own(word: str) -> bool:
            if word not in self._aliases:
                return word in self._type_names
            targets = (re.sub(rf"\b{word}\b", "", alias.text) for alias in self._aliases[word])
            return all(self.always_names_type(target, computing, depth - 1) for target in targets)

        return any(map(is_own, re.findall(r"\b\w+\b(?!\s*::)", text)))

    def converted_to(self, words: set[str]) -> set[str]:
        """The types that a constructor turns into one of those, with no name written."""
        classes = self.types_named(words)
        constructors = (
            found
            for found in self.entities
            if found.parents
            and found.entity.names == (found.entity.owner,)
            and found.entity.owner in classes
        )
        implicit = (f for f in constructors if "explicit" not in f.head)
        single = (f for f in implicit if f.parameter_count == 1 or "=" in f.head)
        return self.types_named(word for found in single for word in found.entity.words)

    def borrowed(self, found: Found, names: Names) -> set[str]:
        """The names by which a library's text may depend on a declaration of the project's."""
        outer = found.parents[0] if found.parents else found.entity
        if outer.namespace not in names["borrowed"] and outer.namespace:
            return set()
        own = {outer.owner} if outer.traits & Trait.QUALIFIED else set(outer.names)
        if outer.traits & Trait.SPECIALIZATION:  # it is selected, and never named
            return set()
        is_seen = found.number in self._above_libraries
        return own & names["awaited"] | (own & names["borrowed"] if is_seen else set())

    @functools.cached_property
    def _above_libraries(self) -> set[int]:
        runs = (run for reading in self._readings for run in reading.runs_above_libraries())
        return {number for run in runs if run.is_editable for number in run.blocks}

    def contradicted_by(self, new: Found) -> list[Found]:
        """Its other declarations, if they differ in a way that a system header is forgiven."""
        entity = new.entity
        return [
            found
            for found in self.entities
            if (found.entity.names, found.entity.kind) == (entity.names, entity.kind)
            and found.entity.owner == entity.owner
            and re.findall(_MUST_AGREE, found.head) != re.findall(_MUST_AGREE, new.head)
        ]

    def has_template(self, specialization: Found) -> bool:
        names, kinds = specialization.entity.names, Trait.TEMPLATE | Trait.SPECIALIZATION
        return any(
            found.entity.names == names and found.entity.traits & kinds == Trait.TEMPLATE
            for found in self.entities
        )


def blocks_before(changes: Changes, changed: list[Found]) -> set[int]:
    """The editable blocks that come before any of those declarations is or was."""
    new, first_lines, removed = changes.new, dict[str, int](), set(changes.removed)
    for found in changed:
        file, line = found.block.file, found.lines(before_moving=found in removed)[0]
        if found in removed and file in changes.shifts:
            line = min(line, line + changes.shifts[file][line])
        first_lines[file] = min(line, first_lines.get(file, line))
    earlier: set[int] = set()
    for run in new.runs if first_lines.keys() <= new.texts.keys() else ():
        line = first_lines.get(run.file, 0)
        if run.is_editable and 0 < line <= run.last + 1:
            return earlier | {n for n in run.blocks if new.blocks[n].last_line < line}
        earlier.update(run.blocks if run.is_editable else ())
    return set()
