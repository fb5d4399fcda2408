"""The project's own declarations, after an edit."""

from __future__ import annotations

from yalla_lsp.graphs import reachable
from yalla_lsp.substitute.analysis.changes import Changes, Found, entities_of
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class OwnText:
    """It unpacks every editable block, so an edit to a function's body does without it."""

    def __init__(self, changes: Changes) -> None:
        new = changes.new
        outermost = (
            found for number in new.editable_blocks() for found in entities_of(new, number)
        )
        self.entities = [inner for found in outermost for inner in found.walk()]
        self.types: set[str] = set()
        self._aliases: dict[str, list[str]] = {}
        for found in [*self.entities, *filter(changes.is_own, changes.removed)]:
            entity = found.entity
            if entity.kind == Kind.ALIAS and entity.names:
                self._aliases.setdefault(entity.names[0], []).extend(entity.words)
            elif entity.defines_type and not entity.traits & Trait.SPECIALIZATION:
                self.types.update(entity.names)

    def types_named(self, words: Iterable[str]) -> set[str]:
        """The classes and enums that the words name, directly or through aliases."""
        return reachable(words, lambda word: self._aliases.get(word, ())) & self.types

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
