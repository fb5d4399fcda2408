"""Tell the parts of a statement apart. libclang leaves out those that are absent."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NamedTuple

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.tree import Node
from yalla_lsp.syntax.lexer import TOKEN

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_JUMPS = (kinds.RETURN, kinds.BREAK, kinds.CONTINUE, kinds.GOTO)


class Branch(NamedTuple):
    setup: list[Node]
    condition: Node | None  # `if consteval` has none
    then: Node
    otherwise: Node | None


class LoopParts(NamedTuple):
    setup: list[Node]
    variable: Node | None  # declared in the condition
    condition: Node | None
    increment: Node | None
    body: Node


def branch_parts(statement: Node) -> Branch:
    children = statement.children
    first = next((i for i, c in enumerate(children) if c.kind in kinds.EXPRESSIONS), None)
    if first is None or first == len(children) - 1:
        return Branch([], None, children[-1], None)
    if len(children) - first > 2 and first == 0 and _is_initializer(children[0], children[1]):
        first = next(i for i, c in enumerate(children) if i and c.kind in kinds.EXPRESSIONS)
    then, *rest = children[first + 1 :]
    return Branch(children[:first], children[first], then, rest[0] if rest else None)


def loop_parts(statement: Node) -> LoopParts:
    if statement.kind == kinds.DO:
        return LoopParts([], None, statement.children[-1], None, statement.children[0])
    *head, body = statement.children
    if statement.kind == kinds.RANGE_FOR:
        return LoopParts(head[-1:], None, None, None, body)
    variable = next((node for node in head if node.kind == kinds.VARIABLE), None)
    head = [node for node in head if node is not variable]
    if statement.kind == kinds.WHILE:
        return LoopParts([], variable, head[-1] if head else None, None, body)
    slots = dict(enumerate(head) if len(head) in (0, 3) else _for_slots(statement, head))
    setup = [slots[0]] if 0 in slots else []
    return LoopParts(setup, variable, slots.get(1), slots.get(2), body)


def trip_count(statement: Node, parts: LoopParts) -> int | None:
    """How often a loop's body runs if nothing leaves it early, where constants decide that."""
    if statement.kind == kinds.RANGE_FOR:
        size = parts.setup[0].cursor.type.get_canonical().get_array_size() if parts.setup else -1
        return size if size >= 0 else None
    if not parts.condition:
        return None
    if parts.condition.constant == 0:
        return int(statement.kind == kinds.DO)
    test = parts.condition.unwrapped()
    if not (parts.setup and parts.increment and test.operator in COMPARISONS):
        return None
    counter = test.children[0].unwrapped().referenced.declaration
    declared = (v for v in parts.setup[0].children if v.raw.declaration == counter)
    first = next((v.operands[-1].constant for v in declared if v.operands), None)
    limit, stride = _limit(test.children[1]), _stride(parts.increment.unwrapped(), counter)
    if first is None or limit is None or not stride:
        return None
    if not COMPARISONS[test.operator](first, limit):
        return 0
    past_limit = limit + {"<=": 1, ">=": -1}.get(test.operator, 0)
    trips = -((first - past_limit) // stride)
    return trips if trips > 0 else None


def last_statement(statement: Node) -> Node:
    """The last that can run: what follows a jump cannot, unless it has a label."""
    while statement.kind in (kinds.COMPOUND, kinds.ATTRIBUTED):
        if not (parts := without_empty(statement.children)):
            break
        statement = parts[-1]
        for part in reversed(parts):
            if part.kind in kinds.LABELS:
                break
            statement = part if part.kind in _JUMPS else statement
    return statement.unwrapped()


def without_empty(statements: list[Node]) -> list[Node]:
    return [statement for statement in statements if statement.kind != kinds.EMPTY]


def _limit(node: Node) -> int | None:
    """The standard's `min` and `max` are constant only from C++14 on."""
    value, call = node.constant, node.unwrapped()
    if value is not None or call.kind != kinds.CALL or len(call.operands) != 3:
        return value
    choose = {"min": min, "max": max}.get(native.spelling(call.raw))
    known = [value for side in call.operands[1:] if choose and (value := _limit(side)) is not None]
    return choose(known) if choose and len(known) == 2 else None


def _stride(increment: Node, counter: int | None) -> int | None:
    if not increment.children or increment.children[0].referenced.declaration != counter:
        return None
    sign = {"++": 1, "--": -1, "+=": 1, "-=": -1}.get(increment.operator)
    amount = increment.children[1].constant if len(increment.children) == 2 else 1
    return sign * amount if sign and amount else None


def _is_initializer(first: Node, second: Node) -> bool:
    if second.kind not in kinds.EXPRESSIONS:
        return second.kind == kinds.VARIABLE
    following = TOKEN.match(first.source.text, first.span[1])
    return bool(following and following["symbol"] == ";") and not first.starts_in_macro


def _for_slots(statement: Node, head: list[Node]) -> list[tuple[int, Node]]:
    """Each part of a `for` head, with the number of semicolons before it."""
    if statement.starts_in_macro:
        return list(enumerate(head, start=head[0].kind != kinds.DECLARATION))
    semicolons = []
    depth = 0
    for token in TOKEN.finditer(statement.source.text, statement.span[0], head[-1].span[0]):
        symbol = token["symbol"]
        depth += (symbol == "{") - (symbol == "}")
        if symbol == ";" and not depth:
            semicolons.append(token.end())
    return [(sum(end <= node.span[0] for end in semicolons), node) for node in head]
