"""Which variables still hold their first value, and the conditions that this decides.

That is enough to see that `if (position == size) refill();` is taken in the first round.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.statements import COMPARISONS
from yalla_lsp.flow.tree import Node

Variable = int | str
"""A local by its declaration. A field by its name, which a template and its instances share."""
Values = Mapping[Variable, int]

_CHANGING_OPERATORS = ("operator=", "operator+=", "operator-=", "operator++", "operator--")
_NULL_TESTS = {"operator==": 1, "operator!=": 0}  # of an empty smart pointer
_NULLABLE = ("shared_ptr<", "unique_ptr<", "optional<", "envelope_ptr_type")


def variable_of(node: Node) -> Variable | None:
    """The local, parameter or field of `this` that `node` names."""
    if node.kind == kinds.NAME:
        declared = node.referenced
        return declared.declaration if declared.kind in (kinds.VARIABLE, kinds.PARAMETER) else None
    if node.kind == kinds.MEMBER and all(o.unwrapped().kind == kinds.THIS for o in node.operands):
        if node.referenced.kind == kinds.FIELD:
            return str(node.cursor.spelling)
        if node.referenced.kind not in kinds.FUNCTIONS:  # in a dependent base
            return node.text.rpartition(">")[2].strip()
    return None


def is_automatic(declaration: native.RawCursor) -> bool:
    is_variable = declaration.kind == kinds.VARIABLE
    return is_variable and not native.function("Cursor_hasVarDeclGlobalStorage")(declaration)


def written(code: Node) -> Iterator[Variable]:
    """The variables that `code` may change, or hand to something that can."""
    for node in code.walk():
        is_name = node.kind in (kinds.NAME, kinds.MEMBER)
        if not is_name or _is_only_read(node):
            continue
        if variable := variable_of(node):
            yield variable
        elif node.referenced.kind == kinds.FIELD:  # its object may be `this` by another name
            yield str(node.cursor.spelling)


def assigned(code: Node) -> Iterator[Variable]:
    """The variables that `code` itself gives another value."""
    for node in code.walk():
        is_overloaded = node.kind == kinds.CALL and node.cursor.spelling in _CHANGING_OPERATORS
        is_built_in = node.kind == kinds.COMPOUND_ASSIGNMENT or node.operator in ("=", "++", "--")
        if (is_overloaded or is_built_in) and (
            changed := variable_of(node.children[0].unwrapped())
        ):
            yield changed


def after(code: Node, values: Values) -> Values:
    if values and (changed := values.keys() & written(code)):
        values = {name: value for name, value in values.items() if name not in changed}
    for node in code.children if code.kind == kinds.DECLARATION else ():
        if is_automatic(node.raw) and (value := first_value(node)) is not None:
            values = {**values, node.raw.declaration: value}
    return values


def first_value(declaration: Node) -> int | None:
    """Of a variable or a field. An empty smart pointer counts as 0."""
    initializer = declaration.operands[-1] if declaration.operands else None
    if initializer and (value := initializer.constant) is not None:
        spelling = declaration.cursor.type.spelling
        return None if "[" in spelling or "volatile" in spelling else value
    if initializer and not _makes_empty(initializer):
        return None
    spelling = declaration.cursor.type.spelling
    return 0 if any(name in spelling for name in _NULLABLE) and spelling[-1] not in "*&]" else None


def _makes_empty(initializer: Node) -> bool:
    made = initializer.unwrapped()
    given = [operand.unwrapped().kind for operand in made.operands]
    is_constructed = made.kind == kinds.CALL and made.referenced.kind == kinds.CONSTRUCTOR
    return is_constructed and given in ([], [kinds.NULL_POINTER])


def evaluate(node: Node, values: Values) -> int | None:
    node = node.unwrapped()
    if node.kind in (kinds.NAME, kinds.MEMBER) and (variable := variable_of(node)) in values:
        return values[variable] if variable else None
    if node.kind == kinds.CALL and node.cursor.spelling == "operator bool":
        pointer = node.children[0].operands
        return evaluate(pointer[0], values) if pointer else None
    if node.kind == kinds.CALL and node.cursor.spelling in _NULL_TESTS and node.operands:
        is_null = node.operands[-1].unwrapped().kind == kinds.NULL_POINTER
        is_null = is_null and evaluate(node.operands[0], values) == 0
        return _NULL_TESTS[node.cursor.spelling] if is_null else None
    operator = node.operator
    if operator == "!":
        value = evaluate(node.children[0], values)
        return None if value is None else int(not value)
    if operator in ("&&", "||"):
        left = evaluate(node.children[0], values)
        if left is None or bool(left) == (operator == "||"):
            return left
        return evaluate(node.children[1], values)
    if operator in COMPARISONS:
        left, right = (evaluate(side, values) for side in node.children)
        if left is not None and right is not None and min(left, right) >= 0:  # signed or not
            return int(COMPARISONS[operator](left, right))
    return node.constant


def _is_only_read(node: Node) -> bool:
    """Reading a variable takes a conversion, except where its type depends on a template's."""
    parent = node.parent
    while parent and parent.kind == kinds.PARENTHESES:
        node, parent = parent, parent.parent
    if not parent:
        return True
    if parent.kind == kinds.IMPLICIT:
        if node.cursor.type.get_canonical().kind.name != "RECORD":
            return True
        return bool(parent.cursor.type.is_const_qualified())
    return parent.kind == kinds.BINARY and (parent.operator != "=" or node is parent.children[1])
