"""What the classes and the namespaces around a function declare."""

from __future__ import annotations

from collections.abc import Iterator

from clang.cindex import Cursor, CursorKind

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.program import Function
from yalla_lsp.inline.rewriting.tokens import as_written

_NAMESPACE = CursorKind.NAMESPACE.value
_TRANSPARENT = (CursorKind.LINKAGE_SPEC.value, CursorKind.ENUM_DECL.value, kinds.BINDINGS)
_OVERLOADS = (*kinds.FUNCTIONS, CursorKind.USING_DECLARATION.value)


def shadowed_names(function: Cursor) -> set[str]:
    """The names that a new local variable could not take without a `-Wshadow` warning."""
    members = (member for member in _visible(function) if member.kind != kinds.FUNCTION)
    return {as_written(native.spelling(member)) for member in members}


def is_overloaded(function: Function) -> bool:
    first = native.function("getCanonicalCursor")
    namesakes = {
        first(member).declaration
        for member in _visible(function.cursor)
        if member.kind in _OVERLOADS and native.spelling(member) == function.name
    }
    return len(namesakes) > 1


def _visible(function: Cursor) -> Iterator[native.RawCursor]:
    namespaces = {""}
    scope = function.semantic_parent
    while scope is not None and not scope.kind.is_translation_unit():
        if scope.kind == CursorKind.NAMESPACE:
            namespaces.add(scope.spelling)
        elif scope.kind.value in kinds.CLASSES or scope.kind == CursorKind.UNION_DECL:
            yield from _class_members(scope)
        scope = scope.semantic_parent
    yield from _members(native.raw(function.translation_unit.cursor), namespaces)


def _class_members(record: Cursor) -> Iterator[native.RawCursor]:
    # libclang shows no children in a template's instance.
    yield from _members(native.raw(record.specialized_template or record), set())
    for base in record.type.get_bases():
        yield from _class_members(base.type.get_canonical().get_declaration())


def _members(scope: native.RawCursor, namespaces: set[str]) -> Iterator[native.RawCursor]:
    """A namespace may be opened many times, so each opening is found by its name."""
    for member in native.children(scope):
        if member.kind in _TRANSPARENT or (
            member.kind == _NAMESPACE and native.spelling(member) in namespaces
        ):
            yield from _members(member, namespaces)
        is_outside_its_class = member.kind == kinds.METHOD and namespaces
        if member.kind in kinds.DECLARATIONS and not is_outside_its_class:
            yield member
