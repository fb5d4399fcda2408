"""What only g++ warns of once a value stands in a test. Each result is parsed for clang's."""

from __future__ import annotations

from yalla_lsp.flow import kinds
from yalla_lsp.flow.statements import COMPARISONS
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions


def would_warn(value: Node, place: Node) -> bool:
    """Whether `value` may not replace `place`, a parameter's use or a call."""
    is_address = value.kind == kinds.UNARY and value.operator == "&"
    is_never_null = is_address or value.kind == kinds.THIS or types.is_array(value.cursor.type)
    is_converted = types.bare_identity(value.cursor.type) != types.bare_identity(place.cursor.type)
    if is_condition(place):  # -Waddress, -Wint-in-bool-context
        is_number = types.bare_identity(value.cursor.type) != "bool"
        is_odd = value.operator in ("*", "<<") or value.kind == kinds.CONDITIONAL
        return is_never_null or (is_number and is_odd and not types.is_pointer(value.cursor.type))
    operand = expressions.with_conversions(place)
    if not operand.parent or operand.parent.operator not in COMPARISONS:
        return False
    # -Wtype-limits and -Wbool-compare see through a cast.
    has_bound = any(o.constant is not None for o in operand.parent.operands if o is not operand)
    return is_never_null or (has_bound and is_converted and value.constant is None)


def is_condition(place: Node) -> bool:
    operand = expressions.with_conversions(place)
    user = operand.parent
    if not user or types.bare_identity(operand.cursor.type) != "bool":
        return False
    if user.kind == kinds.CONDITIONAL:
        return operand is user.children[0]
    is_converted = types.bare_identity(place.cursor.type) != "bool"
    return (
        is_converted or user.kind in (kinds.IF, *kinds.LOOPS) or user.operator in ("!", "&&", "||")
    )
