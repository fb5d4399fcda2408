"""The call graph as inlining changes it. It keeps the accounts, and decides nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from yalla_lsp.errors import YallaError
from yalla_lsp.flow.inlining.cycles import components
from yalla_lsp.flow.inlining.model import (
    FRAME_SIZE,
    FRAME_TIME,
    Call,
    Estimate,
    Function,
    Graph,
    Linkage,
    Options,
    Reason,
)

# Frequencies multiply along a chain of calls, and must stay finite.
_CEILING = 1e100
_REMOVABLE = (Linkage.LOCAL, Linkage.SHARED, Linkage.BORROWED)
_NOT_EMITTED = (Linkage.BORROWED, Linkage.UNDEFINED)
_ORDER = {reason: position for position, reason in enumerate(Reason)}


class Body:
    """A function together with all that has been inlined into it."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.size = function.size
        self.time = function.time
        # Dictionaries serve as ordered sets, so that a plan is the same on every run.
        self.calls: dict[Edge, None] = {}
        self.callers: dict[Edge, None] = {}
        self.callers_size = 0  # of the calls in `callers`
        self.self_calls = 0
        self.cycle = 0  # shared by the functions that can reach one another
        self.runs_once = function.runs_once
        self.is_emitted = function.linkage not in _NOT_EMITTED
        self.is_entry = function.address_taken or function.linkage not in _REMOVABLE
        self.is_removed = False


@dataclass(eq=False, slots=True)
class Edge:
    """One copy of a call site, in the body where it now lies."""

    site: int
    call: Call
    caller: Body
    callee: Body
    frequency: float
    loop_depth: int
    # The callee's cycle, as far as inlining has already gone round it to make this copy.
    unrolled: tuple[Body, ...] = ()
    # Nothing says how deep a recursion goes, so estimates of time stop where it starts.
    is_timed: bool = True
    is_copy: bool = False
    refusal: Reason | None = None

    @property
    def growth(self) -> int:
        return self.callee.size - FRAME_SIZE - self.call.size

    @property
    def time_saved(self) -> float:
        return self.frequency * (FRAME_TIME + self.call.time)

    @property
    def is_live(self) -> bool:
        return self in self.caller.calls


class Unit:
    def __init__(self, graph: Graph, options: Options) -> None:
        self.options = options
        self.bodies = {function.name: Body(function) for function in graph.functions}
        if len(self.bodies) != len(graph.functions):
            raise YallaError("two functions of the call graph have the same name")
        self.sites = [self._edge(site, call) for site, call in enumerate(graph.calls)]
        self.size = sum(body.size for body in self.bodies.values() if body.is_emitted)
        self.copies = 0
        self.inlined: dict[int, tuple[Reason, int]] = {}  # by site: why, and the growth
        self.cycles = components(self.bodies.values(), lambda b: (e.callee for e in b.calls))
        for number, members in enumerate(self.cycles):
            members.sort(key=lambda body: body.function.name)
            for body in members:
                body.cycle = number
        for edge in self.sites:
            edge.is_timed = edge.caller.cycle != edge.callee.cycle
        for members in reversed(self.cycles):
            _find_entries(members)

    def callees_first(self) -> Iterator[Body]:
        return (body for members in self.cycles for body in members if not body.is_removed)

    def cap(self, size: int) -> int:
        """How large a unit of `size` may grow."""
        return max(size, self.options.unit_floor) * (100 + self.options.unit_growth) // 100

    def inline(self, edge: Edge, reason: Reason) -> list[Edge]:
        """Returns the calls that the callee's body brings into the caller."""
        return self.splice(edge, reason, edge.growth, list(edge.callee.calls))

    def splice(self, edge: Edge, reason: Reason, growth: int, calls: list[Edge]) -> list[Edge]:
        """Inline a version of the callee that has these `calls`."""
        caller = edge.caller
        added = edge.frequency * edge.callee.time - edge.time_saved
        if not edge.is_timed:
            added = -edge.frequency * edge.call.time
        caller.time = min(max(caller.time + added, 0), _CEILING)
        caller.size += growth
        self.size += growth if caller.is_emitted else 0
        self._record(edge.site, reason, growth)
        copies = [_copy(inner, edge) for inner in calls]
        _detach(edge)
        for copy in copies:
            _attach(copy)
        self.copies += len(copies)
        return copies

    def remove_unused(self, candidates: Iterable[Body]) -> None:
        pending = list(candidates)
        while pending:
            body = pending.pop()
            if body.is_entry or body.is_removed or len(body.callers) > body.self_calls:
                continue
            body.is_removed = True
            self.size -= body.size if body.is_emitted else 0
            for edge in list(body.calls):
                _detach(edge)
                pending.append(edge.callee)

    def estimate(self) -> Estimate:
        times: dict[Body, float] = {}
        for body in self.callees_first():
            callees = (e.frequency * times[e.callee] for e in body.calls if e.is_timed)
            times[body] = min(body.time + math.fsum(callees), _CEILING)
        entries = (time for body, time in times.items() if body.is_entry and body.is_emitted)
        return Estimate(self.size, math.fsum(entries))

    def _edge(self, site: int, call: Call) -> Edge:
        if call.caller not in self.bodies:
            raise YallaError(f"the call graph has a call from {call.caller}, but no such function")
        if call.callee not in self.bodies:
            self.bodies[call.callee] = Body(Function(call.callee, linkage=Linkage.UNDEFINED))
        caller, callee = self.bodies[call.caller], self.bodies[call.callee]
        edge = Edge(site, call, caller, callee, min(call.frequency, _CEILING), call.loop_depth)
        _attach(edge)
        return edge

    def _record(self, site: int, reason: Reason, growth: int) -> None:
        """Of a site's copies the best is kept, not the first, which depends on visiting order."""
        known = self.inlined.get(site)
        if not known or (_ORDER[reason], growth) < (_ORDER[known[0]], known[1]):
            self.inlined[site] = (reason, growth)


def _find_entries(cycle: list[Body]) -> None:
    """The callers of `cycle` must have been seen already."""
    callers = [edge for body in cycle for edge in body.callers if edge.is_timed]
    if not callers:  # the graph holds it for some reason of its own, so it is planned like the rest
        for body in cycle:
            body.is_entry = True
    body = cycle[0]
    if body.function.linkage is Linkage.LOCAL and not body.is_entry:
        body.runs_once |= all(
            edge.is_timed and edge.caller.runs_once and not edge.loop_depth for edge in body.callers
        )


def _copy(inner: Edge, outer: Edge) -> Edge:
    unrolled = inner.unrolled
    if inner.callee.cycle == outer.callee.cycle:
        unrolled = (*outer.unrolled, outer.callee, *unrolled)
    return Edge(
        inner.site,
        inner.call,
        outer.caller,
        inner.callee,
        min(inner.frequency * outer.frequency, _CEILING),
        inner.loop_depth + outer.loop_depth,
        unrolled,
        inner.is_timed and outer.is_timed,
        is_copy=True,
    )


def _attach(edge: Edge) -> None:
    callee = edge.callee
    edge.caller.calls[edge] = callee.callers[edge] = None
    callee.callers_size += edge.call.size
    callee.self_calls += edge.caller is callee


def _detach(edge: Edge) -> None:
    callee = edge.callee
    del edge.caller.calls[edge], callee.callers[edge]
    callee.callers_size -= edge.call.size
    callee.self_calls -= edge.caller is callee
