"""Which temporaries and variables may live longer or shorter without anyone noticing."""

from __future__ import annotations

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import declarations, types
from yalla_lsp.inline.rewriting import expressions
from yalla_lsp.inline.rewriting.effects import Analysis

OUTLIVES = "an object in it would be destroyed at another time"


def destroys(code: Node, analysis: Analysis) -> bool:
    """Whether `code` makes an object that does something when it ends."""
    return any(_acts_at_end(node, analysis) for node in code.walk())


def destroys_inside(value: Node, analysis: Analysis) -> bool:
    """As `destroys`, but for the object that is the value itself."""
    return any(destroys(part, analysis) for part in _parts(value))


def may_dangle(value: Node) -> bool:
    """Whether `value` may refer to a temporary that would end with a variable's initialiser."""
    for node in (inner for part in _parts(value) for inner in part.walk()):
        if expressions.makes_object(node) or _is_default_argument(node):
            return True
        user = node.parent
        is_converted = node.kind == kinds.IMPLICIT and types.is_scalar(node.cursor.type)
        may_be_bound = is_converted and user and user.kind == kinds.CALL and _takes_reference(user)
        if may_be_bound and not _is_same_place(node):
            return True
    return False


def _acts_at_end(node: Node, analysis: Analysis) -> bool:
    if node.kind == kinds.VARIABLE and "cleanup" in declarations.own_attributes(node.cursor):
        return True
    is_made = node.kind == kinds.VARIABLE or expressions.makes_object(node)
    type_ = node.cursor.type
    if not (is_made or _is_default_argument(node)) or types.is_reference(type_):
        return False
    if analysis.destructors.of(type_) and not types.is_silent(type_):
        return True
    return not types.is_pointer(type_) and analysis.variance.may_destroy_otherwise(node)


def _parts(value: Node) -> list[Node]:
    value = value.unwrapped()
    if value.kind == kinds.FUNCTIONAL_CAST and value.operands:
        value = value.operands[-1].unwrapped()
    if value.kind != kinds.CALL:
        return value.children if expressions.makes_object(value) else [value]
    # A library's constructor copies the allocator that it takes by default.
    called = value.cursor.referenced
    is_library = called is not None and called.location.is_in_system_header
    return [part for part in value.children if not (is_library and _is_allocator(part))]


def _is_default_argument(node: Node) -> bool:
    return node.kind == kinds.IMPLICIT and not node.children and node.span == (0, 0)


def _is_allocator(node: Node) -> bool:
    is_default = _is_default_argument(node)
    return is_default and types.bare_identity(node.cursor.type).startswith("std::allocator<")


def _takes_reference(call: Node) -> bool:
    called = call.cursor.referenced
    if called is None or called.kind.value not in kinds.FUNCTIONS:
        return True
    declared = (parameter.type for parameter in called.get_arguments())
    return any(types.is_reference(t) and types.is_scalar(types.referent(t)) for t in declared)


def _is_same_place(converted: Node) -> bool:
    place = converted.unwrapped()
    same = types.bare_identity(place.cursor.type) == types.bare_identity(converted.cursor.type)
    is_callee = place.kind == kinds.NAME and place.referenced.kind in kinds.FUNCTIONS
    return is_callee or (same and expressions.is_place(place))
