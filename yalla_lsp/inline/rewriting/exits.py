"""Take a body apart at its `return` statements, where plain code can do without them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from yalla_lsp.flow import kinds
from yalla_lsp.flow.statements import branch_parts
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline.model import NotInlinableError

RETURNS_EARLY = "the body returns early, and the caller goes on after the call"
_MOST_GUARDS = 2  # more would nest too deeply to read


class Guard(NamedTuple):
    """`if (condition) return ...;`"""

    statement: Node
    condition: Node
    exit: Node


@dataclass(frozen=True)
class Exits:
    leading: list[Node]  # a body with no value has its guards among these
    guards: list[Guard]
    last: Node | None  # the `return` that ends the body
    ending: list[Node]  # the statements after the leading ones


def exits(body: Node) -> Exits:
    """Raises if the body returns from anywhere else."""
    returns = [node for node in body.walk() if node.kind == kinds.RETURN]
    statements = body.children
    if any(node.operands for node in returns):
        first = next(i for i, s in enumerate(statements) if returns[0] in s.walk())
        guards, last = _chain(statements[first:])
        found = Exits(statements[:first], guards, last, statements[first:])
    else:
        ending = [node for node in statements[-1:] if node.kind == kinds.RETURN]
        leading = statements[: len(statements) - len(ending)]
        guards = [guard for node in leading if (guard := _guard(node)) and not _otherwise(node)]
        found = Exits(leading, guards, next(iter(ending), None), ending)
    known = [*(guard.exit for guard in guards), found.last]
    is_whole = bool(found.last) or not any(node.operands for node in returns)
    if not is_whole or len(guards) > _MOST_GUARDS or any(node not in known for node in returns):
        raise NotInlinableError(RETURNS_EARLY)
    return found


def _chain(statements: list[Node]) -> tuple[list[Guard], Node | None]:
    """Guards and a last `return`, with nothing between them."""
    guards = []
    while statements and (guard := _guard(statements[0])):
        guards.append(guard)
        statements = [*map(_sole, _otherwise(statements[0])), *statements[1:]]
    is_return = len(statements) == 1 and statements[0].kind == kinds.RETURN
    return guards, statements[0] if is_return else None


def _guard(statement: Node) -> Guard | None:
    if statement.kind != kinds.IF or statement.starts_in_macro:
        return None
    branch = branch_parts(statement)
    if branch.setup or not branch.condition or _sole(branch.then).kind != kinds.RETURN:
        return None
    return Guard(statement, branch.condition, _sole(branch.then))


def _otherwise(statement: Node) -> list[Node]:
    return [node for node in [branch_parts(statement).otherwise] if node]


def _sole(statement: Node) -> Node:
    is_block = statement.kind == kinds.COMPOUND and len(statement.children) == 1
    return statement.children[0] if is_block else statement
