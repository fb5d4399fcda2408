"""`size_t`, `uint64_t` and `unsigned long` are one type on this target, but not under `-m32`."""

from __future__ import annotations

from clang.cindex import CursorKind, Type, TypeKind

from yalla_lsp.inline import declarations, types
from yalla_lsp.inline.rewriting.call import Call
from yalla_lsp.inline.rewriting.model import Draft
from yalla_lsp.syntax.lexer import words

_ALIASES = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
_LONG = (TypeKind.LONG, TypeKind.ULONG)


def may_differ(first: Type, second: Type) -> bool:
    """Of two types that are the same here."""
    return first.get_canonical().kind in _LONG and _names(first).isdisjoint(_names(second))


def fixes_width(call: Call, draft: Draft) -> bool:
    """Whether a template's argument was written out as `long`, though the caller has an alias."""
    assert call.callee.tree
    written = words(call.callee.tree.text + call.node.text).count("long")
    if words("".join(edit.replacement for edit in draft.edits)).count("long") <= written:
        return False
    used = (node.cursor.type for node in call.node.walk())
    return bool(declarations.template_parameters(call.callee.cursor)) and any(
        "long" in words(types.identity(type_)) and "long" not in words(type_.spelling)
        for type_ in used
    )


def _names(type_: Type) -> set[str]:
    """Those that lead to the type. A library's own choice of `long` is left out."""
    type_ = type_.get_pointee() if type_.kind == TypeKind.LVALUEREFERENCE else type_
    found, is_library = set(), False
    while (alias := type_.get_declaration()).kind in _ALIASES:
        found.add(alias.spelling)
        is_library, type_ = (
            declarations.is_in_library(alias.location),
            alias.underlying_typedef_type,
        )
    last = {word.removeprefix("__") for word in words(type_.spelling)} - {
        "const",
        "std",
        "unsigned",
    }
    return found | (last - {"long"} if is_library else last)
