"""Estimate the time that code takes, in units of one plain statement."""

from __future__ import annotations

from dataclasses import dataclass

from yalla_lsp.flow import kinds
from yalla_lsp.flow.frequency import frequencies
from yalla_lsp.flow.graph import Graph, Loop, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError

MAX_CALL_DEPTH = 8


@dataclass(frozen=True)
class Prices:
    trivial_call: int = 0
    constexpr_call: int = 0
    inline_call: int = 10
    default_call: int = 40
    for_rounds: int = 5
    while_rounds: int = 15


class PlainCosts:
    """Calls are priced by how the callee is declared, and loops by their keyword."""

    def __init__(self, program: Program, prices: Prices) -> None:
        self.program = program
        self.prices = prices

    def of_step(self, step: Step) -> int:
        return 1 + sum(map(self.of_call, step.calls)) if step.code else 0

    def of_call(self, call: Node) -> int:
        if not (callee := self.program.callee(call)):
            return self.prices.default_call
        if callee.is_empty:
            return self.prices.trivial_call
        if callee.is_constexpr:
            return self.prices.constexpr_call
        return self.prices.inline_call if callee.is_inline else self.prices.default_call

    def rounds(self, loop: Loop) -> int:
        if loop.statement.kind in (kinds.FOR, kinds.RANGE_FOR):
            return self.prices.for_rounds
        is_one_block = loop.statement.kind == kinds.DO and loop.trips == 1  # do ... while (0)
        return 1 if is_one_block else self.prices.while_rounds


class DetailedCosts(PlainCosts):
    """Also looks into the project's own callees, and counts the rounds of constant loops."""

    def __init__(self, program: Program, prices: Prices) -> None:
        super().__init__(program, prices)
        self._bodies: dict[Function, int | None] = {}
        self._depth = 0

    def of_call(self, call: Node) -> int:
        callee = self.program.callee(call)
        if callee and callee.is_constexpr and call.constant is not None:
            return self.prices.constexpr_call
        cost = self.of_function(callee) if callee else None
        return super().of_call(call) if cost is None else cost

    def rounds(self, loop: Loop) -> int:
        if loop.trips is not None:
            return loop.trips
        return self.prices.while_rounds if loop.is_endless else super().rounds(loop)

    def of_function(self, function: Function) -> int | None:
        """The mean cost of a call; None where the body is unknown, a library's, or too deep."""
        if function not in self._bodies and self._depth < MAX_CALL_DEPTH:
            self._bodies[function] = None  # which prices a recursive call by its declaration
            self._depth += 1
            try:
                if not function.is_in_system_header and (graph := function.graph):
                    self._bodies[function] = self.of_graph(graph)
            except TooDeepError:
                pass
            self._depth -= 1
        return self._bodies.get(function)

    def of_graph(self, graph: Graph, within: Loop | None = None) -> int:
        """The mean cost of a body, or of one round of a loop in it."""
        runs = frequencies(self.program, graph, self.rounds, within)
        return round(sum(count * self.of_step(step) for step, count in runs.items()))
