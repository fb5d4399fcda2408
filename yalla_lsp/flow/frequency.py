"""Guess how often each step runs, from the shape of the code. The figures are GCC's."""

from __future__ import annotations

import re
from collections.abc import Callable

from yalla_lsp.flow import kinds
from yalla_lsp.flow.graph import Graph, Loop, Step
from yalla_lsp.flow.program import Program
from yalla_lsp.flow.statements import branch_parts, last_statement
from yalla_lsp.flow.tree import Node

UNKNOWN_TRIPS = 0.89 / 0.11  # a loop ends with a chance of 11% at each test
MAX_TRIPS = 99

_MAX_RUNS = 1e12  # keeps the product of nested loops finite
_EXPECTED = 0.9
_FAILURE = 0.0004
_EARLY_RETURN = 0.34
_CONTINUE = 0.33
_ONLY_ARM_WITH_CALL = 0.33
_EQUALITY = 0.34
_LIKELIHOOD = re.compile(r"\[\[\s*(un)?likely\s*\]\]")


def expected_trips(loop: Loop) -> float:
    return UNKNOWN_TRIPS if loop.trips is None else min(loop.trips, MAX_TRIPS)


def frequencies(
    program: Program,
    graph: Graph,
    trips: Callable[[Loop], float] = expected_trips,
    within: Loop | None = None,
) -> dict[Step, float]:
    """Runs of each step for one run of the body, or for one round of the loop `within`."""
    steps = graph.steps_of(within) if within else graph.steps
    runs = dict.fromkeys(steps, 0.0)
    runs[steps[0]] = 1.0
    ends = set()  # a loop is left as often as it is entered
    for step in steps:
        if (loop := step.loop) and step is loop.head and loop is not within:
            ends.add(loop.end)
            runs[loop.end] = runs[step]
            runs[step] = min(runs[step] * trips(loop), _MAX_RUNS)
        for (target, _), chance in zip(step.edges, edge_chances(program, step), strict=True):
            if target.index > step.index and target in runs and target not in ends:
                runs[target] += runs[step] * chance
    return runs


def edge_chances(program: Program, step: Step) -> list[float]:
    """The chance of each edge, within one round of the enclosing loop."""
    if step.loop and step.statement is step.loop.statement:
        return [float(edge.when is not False) for edge in step.edges]
    if step.statement.kind == kinds.IF and len(step.edges) == 2:
        taken = _chance_of_then(program, step.statement)
        return [taken if edge.when else 1 - taken for edge in step.edges]
    return [1 / len(step.edges) for _ in step.edges]


def chance_within(step: Step, node: Node) -> float:
    """The chance that `node` runs when its step does: halved by each `&&`, `||` and `?:`."""
    chance = 1.0
    while node is not step.code and (parent := node.parent):
        if node is not parent.children[0] and is_short_circuit(parent):
            chance /= 2
        node = parent
    return chance


def is_short_circuit(node: Node) -> bool:
    if node.kind == kinds.BINARY:
        return node.operator in ("&&", "||")
    return node.kind == kinds.CONDITIONAL


def _chance_of_then(program: Program, statement: Node) -> float:
    parts = branch_parts(statement)
    if not parts.condition:
        return 0.5
    if (value := parts.condition.constant) is not None:
        return float(bool(value))
    condition = parts.condition.unwrapped()
    callee = program.callee(condition) if condition.kind == kinds.CALL else None
    if callee and callee.name == "__builtin_expect":
        return _EXPECTED if condition.children[-1].constant else 1 - _EXPECTED
    if (chance := _decisive_chance(program, parts.then)) is not None:
        return chance
    if parts.otherwise and (chance := _decisive_chance(program, parts.otherwise)) is not None:
        return 1 - chance

    odds = _arm_odds(parts.then) / (_arm_odds(parts.otherwise) if parts.otherwise else 1)
    if condition.operator in ("==", "!="):
        odds *= _odds(_EQUALITY if condition.operator == "==" else 1 - _EQUALITY)
    return odds / (1 + odds)


def _decisive_chance(program: Program, arm: Node) -> float | None:
    if arm.kind == kinds.ATTRIBUTED and (stated := _LIKELIHOOD.match(arm.text)):
        return 1 - _EXPECTED if stated[1] else _EXPECTED
    last = last_statement(arm)
    callee = program.callee(last) if last.kind == kinds.CALL else None
    return _FAILURE if last.kind == kinds.THROW or (callee and callee.never_returns) else None


def _arm_odds(arm: Node) -> float:
    leaving = {kinds.RETURN: _EARLY_RETURN, kinds.CONTINUE: _CONTINUE}.get(last_statement(arm).kind)
    return _odds(leaving or 0.5) * _odds(_ONLY_ARM_WITH_CALL if arm.calls() else 0.5)


def _odds(chance: float) -> float:
    return chance / (1 - chance)
