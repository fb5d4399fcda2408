"""Take a call apart. In a template, libclang may know no more of it than its text."""

from __future__ import annotations

import re

from yalla_lsp.flow import kinds
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node

_LAST_NAME = re.compile(r"(\w+)\s*(?:<[^()]*>)?\s*$")
_TYPE_OF = re.compile(r"(?:decltype|typeof_*)\s*\(\s*$")
_DATA = (kinds.FIELD, kinds.VARIABLE)
_CASTS = frozenset({kinds.STATIC_CAST, kinds.C_CAST, kinds.FUNCTIONAL_CAST})


def called_name(call: Node, callee: Function | None) -> str:
    if callee:
        return callee.name
    found = _LAST_NAME.search(call.children[0].text) if call.children else None
    return found[1] if found else ""


def member_of(call: Node, callee: Function | None) -> Node | None:
    """The `object.method` part of a call to a method."""
    first = call.children[0] if call.children else None
    if not first or first.kind != kinds.MEMBER or (callee and callee.is_constructor):
        return None
    is_operand = (
        not callee or callee.name.startswith("operator")
    ) and first.referenced.kind in _DATA
    return None if is_operand else first


def receiver(member: Node, callee: Function | None) -> Node | None:
    """None for an implicit `this`, after which come only a template's arguments."""
    first = member.children[0] if member.children else None
    if not first or first.kind not in kinds.EXPRESSIONS:
        return None
    if callee and not callee.is_from_template:
        return first
    is_argument = first.constant is not None or first.written_span[0] > member.written_span[0]
    return None if is_argument else first


def template_arguments(call: Node, callee: Function | None) -> list[Node]:
    """The values, not the types, that the call spells out."""
    member = member_of(call, callee)
    name = member or call.children[0].unwrapped()
    parts = [name, *(child for child in name.children if child.kind == kinds.OVERLOADS)]
    given = [value for part in parts for value in part.operands]
    return given[1:] if member and receiver(member, callee) else given


def arguments(call: Node, callee: Function | None) -> list[Node]:
    operands = call.operands
    if is_construction(call, callee):
        return operands
    if callee and callee.name.startswith("operator") and not member_of(call, callee):
        return operands[2:] if callee.name == "operator()" else []
    return operands[1:]


def is_construction(call: Node, callee: Function | None) -> bool:
    """In a template, it may have only a type to show for it."""
    if callee:
        return callee.is_constructor
    return not call.children or call.children[0].kind not in kinds.EXPRESSIONS


def parameters(function: Node, kind: int = kinds.PARAMETER) -> list[int]:
    return [child.raw.declaration for child in function.children if child.kind == kind]


def is_through_member_pointer(call: Node) -> bool:
    return bool(call.children) and call.children[0].unwrapped().operator in (".*", "->*")


def is_unevaluated(call: Node) -> bool:
    """Whether only its type is asked for."""
    text, node = call.source.text, call
    while node.kind != kinds.TYPEID and node.parent and node.parent.kind in kinds.EXPRESSIONS:
        if node.parent.kind != kinds.IMPLICIT and _follows_type_of(text, node):
            return True
        node = node.parent
    return node.kind == kinds.TYPEID or _follows_type_of(text, node)


def _follows_type_of(text: str, node: Node) -> bool:
    start = node.written_span[0]
    return bool(_TYPE_OF.search(text, start - 20, start))


def bare(node: Node) -> Node:
    """What an expression denotes, without casts, `*` or `&`."""
    while True:
        node = node.unwrapped()
        is_wrapper = node.kind in _CASTS or (node.kind == kinds.UNARY and node.operator in "*&")
        if not (is_wrapper and node.operands):
            return node
        node = node.operands[-1]
