"""The names through which a library's text can depend on the project's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from yalla_lsp.substitute.header.slicing import IMPLICIT_NAMES, Slice
from yalla_lsp.substitute.reading.model import Block, Entity, Trait
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.vocabulary import STANDARD_SCOPE, Vocabulary
from yalla_lsp.syntax.kinds import Kind

if TYPE_CHECKING:
    from yalla_lsp.substitute.header.slicing import NameIndex
    from yalla_lsp.substitute.store.snapshot import Names

UNQUALIFIED_CALL = re.compile(
    r"(?<![\w.])(?<!->)(?<!::)([A-Za-z_]\w*)(?=(?:<[^<>;(){}]*>)?(?:\s|# \d.*)*\()"
)


def library_names(
    reading: Reading, index: NameIndex, vocabulary: Vocabulary, used: set[str]
) -> Names:
    blocks = [reading.blocks[n] for run in reading.runs if not run.is_editable for n in run.blocks]
    hooks, free_hooks = set(IMPLICIT_NAMES), {"begin", "end", "get"}
    scopes: set[str] = set()
    for block in blocks:
        for entity in block.walk():
            scopes.update(entity.names if entity.kind in (Kind.NAMESPACE, Kind.CLASS) else ())
        for template in _templates(block.entities):
            free_hooks.update(UNQUALIFIED_CALL.findall(block.code, template.start, template.end))
            hooks |= template.all_words()
    everything = Slice(reading.blocks, lambda name: index.get(name, ()), lambda *_: True, ())
    everything.write(reading.editable_blocks())
    others = [
        (block, entity)
        for block in blocks
        for entity in block.entities
        if not (block.is_system and re.search(STANDARD_SCOPE, entity.scope))
    ]
    return {
        "used": used,
        "reached": everything.live,
        "hooks": hooks,
        "free_hooks": free_hooks,
        "borrowed": _borrowed(others) | _opened_namespaces(reading),
        "awaited": _awaited(others),
        "library_scopes": scopes,
        "library_types": _types([entity for _, entity in others]),
        "computing": vocabulary.alias_templates,
    }


def _templates(entities: list[Entity]) -> Iterator[Entity]:
    for entity in entities:
        yield from [entity] if entity.traits & Trait.GENERIC else _templates(entity.members)


def _borrowed(declarations: list[tuple[Block, Entity]]) -> set[str]:
    """Words that the library's own classes and namespaces do not answer for."""
    declared: dict[str, set[str]] = {}  # by outermost namespace
    borrowed: set[str] = set()
    for block, entity in declarations:
        members = {name for member in entity.members for name in member.names}
        own = declared.setdefault(entity.namespace, set())
        if block.is_system and entity.namespace:
            own.update(entity.names)
        borrowed |= entity.all_words() - members - own
        borrowed.add(entity.namespace)
    return borrowed


def _opened_namespaces(reading: Reading) -> set[str]:
    """Those that the project's using-directives show to a library below them."""
    blocks = (reading.blocks[n] for run in reading.runs_above_libraries() for n in run.blocks)
    return {w for block in blocks for e in block.entities if e.kind == Kind.USING for w in e.words}


def _awaited(declarations: list[tuple[Block, Entity]]) -> set[str]:
    """Classes and constants that are declared, and left for the project to define."""
    declared, defined = set[str](), set[str]()
    for block, entity in declarations:
        is_constant = (
            entity.kind == Kind.VARIABLE and "const" in block.code[entity.start : entity.end]
        )
        if is_constant or entity.kind == Kind.CLASS:
            (defined if entity.traits & Trait.DEFINES else declared).update(entity.names)
    return declared - defined


def _types(entities: list[Entity]) -> set[str]:
    types: set[str] = set()
    for entity in entities:
        is_alias = entity.kind == Kind.ALIAS and not types.isdisjoint(entity.words)
        types.update(entity.names if is_alias or entity.kind in (Kind.CLASS, Kind.ENUM) else ())
    return types
