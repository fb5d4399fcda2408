"""Edits that may draw a warning which a compile of only the edited text would not give."""

from __future__ import annotations

from yalla_lsp.substitute.analysis.staleness import Node
from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.reading.model import Trait
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.syntax.kinds import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.objects.selection import Selection
    from yalla_lsp.substitute.analysis.changes import Found
    from yalla_lsp.substitute.reading.reading import Reading


def check_indentation(driver: Driver, edit: Edit, said_before: str) -> None:
    if not (driver.misses_misleading_indentation and edit.changes.rewritten):
        return
    from yalla_lsp.substitute.analysis.indentation import compiled_lines, suspects

    def places(reading: Reading, declarations: list[Found]) -> set[str]:
        blocks = {found.block for found in declarations if found.block.is_writable}
        texts = (compiled_lines(block, reading.written(block.file)) for block in blocks)
        return {place for text in texts for place in suspects(text)}

    doubtful = places(edit.new, edit.changes.after)
    if doubtful and "misleading" not in said_before:
        doubtful -= places(edit.old, edit.changes.before)
    if doubtful:
        raise Miss("the edit's indentation may draw a warning, which needs the real headers")


def lost_use(edit: Edit) -> tuple[str, set[int]] | None:
    """A constant, a field or an inline function whose last use may be gone, and its blocks.

    These can be unused with no trace in the object.
    """
    before, new = edit.changes.before, edit.new
    if not before or not edit.driver.warns_of_unused:
        return None
    if not (lost := set(edit.lost_words)):
        return None
    owners = {found.entity.owner for found in before} - {""}
    declared: dict[str, int] = {}
    for number in new.blocks_of(new.main):
        for entity in new.blocks[number].walk():
            lost -= {*entity.words, *entity.body_words}.difference(entity.names)
            if entity.traits & Trait.INTERNAL or entity.kind == Kind.VARIABLE:
                declared.update(dict.fromkeys(entity.names, number))
    if lost and owners and edit.driver.warns_of_unused_fields:
        for number in new.editable_blocks():
            for entity in new.blocks[number].walk():
                if entity.kind == Kind.VARIABLE and entity.owner in owners:
                    declared.update(dict.fromkeys(entity.names, number))
    unused = lost & declared.keys()
    return (min(unused), {declared[name] for name in unused}) if unused else None


def newly_unused(edit: Edit, written: set[int], selection: Selection) -> set[int]:
    """The blocks that still define something internal, which nothing refers to any more."""
    census, unused = edit.census, set[int]()
    dead = edit.base["targets"].keys() - selection.live - selection.replaced.keys()
    for node in {census["node_of_atom"][atom] for atom in dead & census["node_of_atom"].keys()}:
        if (
            census["flags"][node] & (Node.INTERNAL | Node.OF_A_FUNCTION | Node.STARTED)
            == Node.INTERNAL
        ):
            unused.update(number for number, _ in edit.now(census["homes"][node]))
    own = {number for number in unused - written if edit.new.blocks[number].is_writable}
    return own if not edit.is_optimized else own - _still_named(edit, own)


def _still_named(edit: Edit, numbers: set[int]) -> set[int]:
    """An optimizer leaves no copy of a function that it inlined everywhere."""
    new, words = edit.new, set[str]()
    for number in set(new.editable_blocks()) - numbers if numbers else ():
        for entity in new.blocks[number].walk():
            words.update(entity.words, entity.body_words)
    return {n for n in numbers if all(words.issuperset(e.names) for e in new.blocks[n].entities)}
