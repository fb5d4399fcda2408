"""Always inline the best call left in the whole unit, as GCC does."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterable

from yalla_lsp.flow.inlining import rules
from yalla_lsp.flow.inlining.unit import Edge, Unit

# Each inlining worsens every other call of that caller a little. Requeueing them all for so
# small a change would take quadratic time in a caller with thousands of calls.
_STALE = 0.98


def run(unit: Unit) -> None:
    initial = {body: rules.overall_growth(body) for body in unit.bodies.values()}
    queue: list[tuple[float, int, Edge]] = []
    arrivals = itertools.count()
    smallest = unit.size

    def is_accepted(edge: Edge) -> bool:
        overall, room = rules.overall_growth(edge.callee), unit.cap(smallest) - unit.size
        edge.refusal = rules.refusal(edge, overall, room, unit.options)
        return edge.refusal is None

    def offer(edges: Iterable[Edge]) -> None:
        for edge in filter(is_accepted, edges):
            heapq.heappush(queue, (rules.badness(edge, initial[edge.callee]), next(arrivals), edge))

    for body in unit.callees_first():
        offer(body.calls)
    while queue:
        queued, _, edge = heapq.heappop(queue)
        if not (edge.is_live and is_accepted(edge)):
            continue
        current = rules.badness(edge, initial[edge.callee])
        if queue and current > max(queue[0][0], queued * _STALE):
            heapq.heappush(queue, (current, next(arrivals), edge))
            continue
        has_shrunk = edge.growth < 0
        copies = unit.inline(edge, rules.merit(edge))
        unit.remove_unused([edge.callee])
        smallest = min(smallest, unit.size)
        offer(copies)
        if has_shrunk:
            offer(edge.caller.callers)
