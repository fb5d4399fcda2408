"""Inline in rounds over the functions, callees first, with no queue. After V. Káně's thesis.

A visit changes only the function visited. It reads that function, the finished functions
below it, and figures fixed when the round began. So functions that cannot reach one another
may be visited in any order, or at once.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, deque
from operator import itemgetter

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
        ranked.sort(key=itemgetter(0))
        self._threshold = math.inf
        claims: Counter[Body] = Counter()
        claimed = admitted = 0
        # Calls that tie are admitted together, since nothing but order could separate them.
        for badness, tied in itertools.groupby(ranked, key=itemgetter(0)):
            for _, edge in tied:
                claims[edge.caller] += max(edge.growth, 0)
                claimed += max(edge.growth, 0)
                admitted += 1
            if claimed >= room or (share < 1 and admitted >= share * len(ranked)):
                self._threshold = badness
                break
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
