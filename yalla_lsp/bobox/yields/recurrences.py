"""The variables by which each round of a loop waits for the one before."""

from __future__ import annotations

from collections.abc import Iterator

from yalla_lsp.bobox.reading import values
from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Loop
from yalla_lsp.flow.program import Program
from yalla_lsp.flow.tree import Node

_SLOW_OPERATORS = ("*", "/", "%", "<<", ">>")


def recurrences(loop: Loop, program: Program) -> Iterator[values.Variable]:
    """As `x` in `x = x * a + b`. The parts of a mere sum can be added in any order."""
    nodes = list(loop.parts.body.walk())
    own = {node.raw.declaration for node in nodes if node.kind == kinds.VARIABLE}
    for node in nodes:
        if node.kind != kinds.COMPOUND_ASSIGNMENT and node.operator != "=":
            continue
        target = values.variable_of(node.children[0].unwrapped())
        if target and target not in own:
            uses = (use for use in node.children[1].walk() if values.variable_of(use) == target)
            if any(_is_transformed(use, node, program) for use in uses):
                yield target


def _is_transformed(use: Node, assignment: Node, program: Program) -> bool:
    for user in use.ancestors():
        if user is assignment:
            break
        callee = program.callee(user) if user.kind == kinds.CALL else None
        if user.operator in _SLOW_OPERATORS or (callee and not callee.is_in_system_header):
            return True
    return False
