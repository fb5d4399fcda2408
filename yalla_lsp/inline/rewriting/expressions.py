"""What kind of expression a node is, and how its context uses it."""

from __future__ import annotations

from clang.cindex import CursorKind, TLSKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.statements import COMPARISONS, branch_parts
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types

SUBSCRIPT = CursorKind.ARRAY_SUBSCRIPT_EXPR.value
FLOATING = CursorKind.FLOATING_LITERAL.value
STRING = CursorKind.STRING_LITERAL.value
BINDING = CursorKind.UNEXPOSED_DECL.value  # a structured binding
LITERALS = frozenset(
    {
        *(kinds.INTEGER, FLOATING, CursorKind.CHARACTER_LITERAL.value),
        *(CursorKind.CXX_BOOL_LITERAL_EXPR.value, CursorKind.CXX_NULL_PTR_LITERAL_EXPR.value),
    }
)
CASTS = frozenset({kinds.C_CAST, kinds.STATIC_CAST, kinds.FUNCTIONAL_CAST})
VARIABLES = frozenset({kinds.VARIABLE, kinds.PARAMETER, BINDING})
_MAKING = (kinds.INITIALIZER_LIST, CursorKind.CXX_PAREN_LIST_INIT_EXPR.value, kinds.LAMBDA)


def object_of(member: Node) -> Node | None:
    """What precedes the `.` or `->`. None where `this` is implied."""
    first = member.operands[0] if member.operands else None
    return first if first and first.span[0] == member.span[0] else None


def is_copy(node: Node) -> bool:
    """Whether this copies or moves an object with no text of its own."""
    called = node.cursor.referenced if node.kind == kinds.CALL else None
    is_copying = called and (called.is_copy_constructor() or called.is_move_constructor())
    return bool(is_copying and without_conversions(node) is not node)


def without_conversions(node: Node) -> Node:
    """Unlike `unwrapped`, this keeps parentheses, and looks through what has no text of its own."""
    while node.kind in (kinds.IMPLICIT, kinds.CALL) and len(node.children) == 1:
        if node.kind == kinds.CALL and node.children[0].span != node.span:
            break
        node = node.children[0]
    return node


def with_conversions(node: Node) -> Node:
    """The opposite of `unwrapped`: the operand that `node` is, to the operation around it."""
    while node.parent and node.parent.unwrapped() is node.unwrapped():
        node = node.parent
    return node


def user_of(node: Node) -> Node | None:
    """The parent, past any parentheses."""
    return next((a for a in node.ancestors() if a.kind != kinds.PARENTHESES), None)


def is_read(place: Node) -> bool:
    """Whether only the value of a scalar is taken, so that its address cannot matter."""
    user = user_of(place)
    if user and user.kind == kinds.CONDITIONAL:
        return is_read(user)
    if not user or user.kind != kinds.IMPLICIT:
        return False
    # The other conversion of a place is the one that adds `const` to bind a reference.
    result = user.cursor.type.get_canonical()
    is_bound = result.is_const_qualified() or result.is_volatile_qualified()
    return types.is_scalar(place.cursor.type) and not is_bound


def is_place(node: Node) -> bool:
    """Whether this certainly names an object that is not a temporary."""
    if node.kind == kinds.NAME:
        return node.referenced.kind in VARIABLES
    if node.kind == kinds.MEMBER:
        if node.referenced.kind != kinds.FIELD or node.cursor.referenced.is_bitfield():
            return False
        owner = object_of(node)
        return not owner or types.is_pointer(owner.cursor.type) or is_place(owner.unwrapped())
    if node.kind == kinds.CALL:
        called = node.cursor.referenced
        return called is not None and types.is_reference(called.result_type)
    return node.kind == SUBSCRIPT or (node.kind == kinds.UNARY and node.operator == "*")


def is_fixed_place(node: Node) -> bool:
    """Whether this names the same object whenever it is evaluated, and does nothing else."""
    if not is_place(node):
        return False
    if node.kind == kinds.NAME:
        return bool(node.cursor.referenced.tls_kind == TLSKind.NONE)
    if node.kind == kinds.UNARY:
        return node.children[0].unwrapped().kind == kinds.THIS
    if node.kind != kinds.MEMBER or types.is_reference(node.cursor.referenced.type):
        return False
    if not (owner := object_of(node)) or owner.unwrapped().kind == kinds.THIS:
        return True
    return not types.is_pointer(owner.cursor.type) and is_fixed_place(owner.unwrapped())


def makes_object(node: Node) -> bool:
    if node.kind == kinds.CALL:
        return types.is_class(types.element(node.cursor.type)) and not is_place(node)
    return node.kind in _MAKING and not types.is_scalar(node.cursor.type)


def is_assignment(node: Node) -> bool:
    return node.kind == kinds.COMPOUND_ASSIGNMENT or node.operator in ("=", "++", "--")


def is_test(node: Node) -> bool:
    return node.operator in (*COMPARISONS, "&&", "||", "!")


def is_only_set(place: Node) -> bool:
    """Whether this use of an object assigns to it or to a part of it, and reads nothing."""
    user = place.parent
    if not user or user.children[0] is not place:
        return False
    if user.kind in (kinds.PARENTHESES, kinds.IMPLICIT, kinds.MEMBER, SUBSCRIPT):
        return not is_read(place) and is_only_set(user)
    return is_assignment(user)


def is_postfix(node: Node) -> bool:
    """Whether this binds so tightly that it never needs parentheses."""
    node = without_conversions(node)
    if node.kind == kinds.CALL:
        called = node.cursor.spelling
        return not called.startswith("operator") or called in (
            "operator()",
            "operator[]",
            "operator->",
        )
    tight = (kinds.NAME, kinds.MEMBER, kinds.THIS, kinds.PARENTHESES, SUBSCRIPT, STRING)
    return node.kind in (*tight, *LITERALS, kinds.STATIC_CAST, kinds.FUNCTIONAL_CAST)


def is_statement(node: Node) -> bool:
    """Whether a node stands where a statement does, so that a value of its own is discarded."""
    parent = node.parent
    if not parent or parent.kind == kinds.COMPOUND:
        return bool(parent)
    if parent.kind == kinds.IF:
        branch = branch_parts(parent)
        return node in (branch.then, branch.otherwise)
    if parent.kind in (*kinds.LOOPS, kinds.CASE, kinds.DEFAULT, kinds.LABEL):
        return node is parent.children[0 if parent.kind == kinds.DO else -1]
    return False


def is_in_block(statement: Node) -> bool:
    return bool(statement.parent and statement.parent.kind == kinds.COMPOUND)


def is_overloaded_arrow(node: Node) -> bool:
    """A smart pointer's `operator->`, called by writing `->`."""
    return (
        node.kind == kinds.CALL and len(node.children) == 2 and node.cursor.spelling == "operator->"
    )
