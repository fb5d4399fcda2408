"""Whether a loop can count its rounds, to yield in some of them, without slowing down."""

from __future__ import annotations

from yalla_lsp.bobox.reading import values
from yalla_lsp.flow import kinds
from yalla_lsp.flow.cost import PlainCosts
from yalla_lsp.flow.graph import Loop
from yalla_lsp.flow.program import Program
from yalla_lsp.flow.tree import Node

_LONG_ROUND = 200  # in light statements; beside that many, a counter is not felt
_SLOW_OPERATORS = ("*", "/", "%", "<<", ">>")


def counter_pays(loop: Loop, round_cost: int, costs: PlainCosts) -> bool:
    """A counter keeps the compiler from doing several short rounds at once, where it could."""
    if round_cost >= min(_LONG_ROUND, costs.prices.default_call * costs.scale):
        return True
    return _waits_for_last_round(loop, costs.program)


def _waits_for_last_round(loop: Loop, program: Program) -> bool:
    """As `x = x * a + b` does. The parts of a mere sum can be added in any order."""
    nodes = list(loop.parts.body.walk())
    own = {node.raw.declaration for node in nodes if node.kind == kinds.VARIABLE}
    for node in nodes:
        if node.kind != kinds.COMPOUND_ASSIGNMENT and node.operator != "=":
            continue
        target = values.variable_of(node.children[0].unwrapped())
        if target and target not in own:
            uses = (use for use in node.children[1].walk() if values.variable_of(use) == target)
            if any(_is_transformed(use, node, program) for use in uses):
                return True
    return False


def _is_transformed(use: Node, assignment: Node, program: Program) -> bool:
    for user in use.ancestors():
        if user is assignment:
            break
        callee = program.callee(user) if user.kind == kinds.CALL else None
        if user.operator in _SLOW_OPERATORS or (callee and not callee.is_in_system_header):
            return True
    return False
