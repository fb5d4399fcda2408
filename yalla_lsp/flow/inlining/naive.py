"""Inline in rounds over the functions, callees first, with no queue. After V. Káně's thesis.

A visit changes only the function visited. It reads that function, the finished functions
below it, and figures fixed when the round began. So functions that cannot reach one another
may be visited in any order, or at once.
"""

from __future__ import annotations

import math
from collections import Counter, deque

from yalla_lsp.flow.inlining import rules
from yalla_lsp.flow.inlining.unit import Body, Edge, Unit


def run(unit: Unit) -> None:
    cap, rounds = unit.cap(unit.size), unit.options.rounds
    for number in range(1, rounds + 1):
        current = Round(unit, cap, share=number / rounds)
        if not current.claimants:
            return
        for body in unit.callees_first():
            # Only the last round need look for what its own earlier visits have made possible.
            if body in current.claimants or number == rounds:
                current.visit(body)
        unit.remove_unused(unit.bodies.values())


class Round:
    """Admits the best `share` of the calls that are acceptable when it begins.

    Badness spans many orders of magnitude, so the threshold is a quantile and not a constant.
    The room left in the unit is divided among the callers beforehand. Were each free to use all
    of it, as in the thesis, one round could grow a dense graph severalfold.
    """

    def __init__(self, unit: Unit, cap: int, share: float) -> None:
        self._unit = unit
        self._overall = {body: rules.overall_growth(body) for body in unit.callees_first()}
        room = max(cap - unit.size, 0)
        edges = (edge for body in self._overall for edge in body.calls)
        ranked = [(self._badness(e), e) for e in edges if self._is_accepted(e, room)]
        # Names settle a tie, since the order of the visits must not.
        ranked.sort(key=lambda pair: (pair[0], pair[1].caller.function.name))
        is_all = share == 1 or not ranked
        self._threshold = math.inf if is_all else ranked[math.ceil(share * len(ranked)) - 1][0]
        claims: Counter[Body] = Counter()
        claimed = 0
        for badness, edge in ranked:
            growth = max(edge.growth, 0)
            # A claim is met in full or not at all: part of one would inline nothing.
            if badness <= self._threshold and claimed + growth <= room:
                claims[edge.caller] += growth
                claimed += growth
        # Each caller's share of the room.
        self.claimants = {body: room * claim // (claimed or 1) for body, claim in claims.items()}

    def visit(self, body: Body) -> None:
        limit = body.size + self.claimants.get(body, 0)
        pending = deque(sorted(body.calls, key=self._badness))
        while pending:
            edge = pending.popleft()
            is_admitted = self._badness(edge) <= self._threshold
            if is_admitted and self._is_accepted(edge, limit - body.size):
                pending += self._unit.inline(edge, rules.merit(edge))

    def _is_accepted(self, edge: Edge, room: int) -> bool:
        edge.refusal = rules.refusal(edge, self._overall[edge.callee], room, self._unit.options)
        return edge.refusal is None

    def _badness(self, edge: Edge) -> float:
        return rules.badness(edge, self._overall[edge.callee])
