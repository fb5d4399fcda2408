"""Estimate the time that code takes, in units of one plain statement."""

from __future__ import annotations

import os
from dataclasses import dataclass

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.frequency import frequencies
from yalla_lsp.flow.graph import Graph, Loop, Step
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError

MAX_CALL_DEPTH = 8

# From C++20 on, `a < b` may stand for `(a <=> b) < 0`, whose extra calls are declared in these.
_ORDERING_HEADERS = ("compare", "ordering.h")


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

    scale = 1  # a cost, divided by this, is in the units of the prices

    def __init__(self, program: Program, prices: Prices) -> None:
        self.program = program
        self.prices = prices
        self._prices: dict[Function, int] = {}

    def of_step(self, step: Step) -> int:
        return 1 + sum(map(self.of_call, step.calls)) if step.code else 0

    def of_call(self, call: Node) -> int:
        return self.price(self.program.callee(call))

    def price(self, callee: Function | None) -> int:
        if not callee:
            return self.prices.default_call
        if callee not in self._prices:
            is_library = callee.is_in_system_header
            self._prices[callee] = (self._library_price if is_library else self._own_price)(callee)
        return self._prices[callee]

    def _own_price(self, callee: Function) -> int:
        if callee.is_empty:
            return self.prices.trivial_call
        if callee.is_constexpr:
            return self.prices.constexpr_call
        return self.prices.inline_call if callee.is_inline else self.prices.default_call

    def _library_price(self, callee: Function) -> int:
        """By nothing that changes with the standard, as `constexpr` does."""
        if os.path.basename(native.file_name(native.file_of(callee.raw))) in _ORDERING_HEADERS:
            return 0
        if callee.cursor.is_default_method():
            return self.prices.trivial_call
        is_inline = callee.is_instance or callee.is_inline
        return self.prices.inline_call if is_inline else self.prices.default_call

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
        if not callee or callee.is_in_system_header:
            return self.of_unread(call, callee)
        if callee.is_constexpr and call.constant is not None:
            return self.prices.constexpr_call
        cost = self.of_function(callee)
        return self.of_unread(call, callee) if cost is None else cost

    def of_unread(self, call: Node, callee: Function | None) -> int:
        """A call whose body is not looked into."""
        return self.price(callee)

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
