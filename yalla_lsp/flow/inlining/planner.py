"""The planner's one entry point."""

from __future__ import annotations

from yalla_lsp.flow.inlining import collector, greedy, naive, passes, rules
from yalla_lsp.flow.inlining.model import Algorithm, Decision, Graph, Options, Plan, Reason
from yalla_lsp.flow.inlining.unit import Edge, Unit

_ALGORITHMS = {Algorithm.GREEDY: greedy.run, Algorithm.NAIVE: naive.run}


@collector.paused()
def plan(graph: Graph, options: Options) -> Plan:
    unit = Unit(graph, options)
    before = unit.estimate()
    passes.inline_early(unit)
    if not options.only_forced:
        cap = unit.cap(unit.size)
        _ALGORITHMS[options.algorithm](unit)
        passes.unroll_recursion(unit, cap)
        passes.inline_vanishing(unit)
    removed = frozenset(name for name, body in unit.bodies.items() if body.is_removed)
    return Plan(_decisions(unit), before, unit.estimate(), removed)


def _decisions(unit: Unit) -> tuple[Decision, ...]:
    left: list[list[Edge]] = [[] for _ in unit.sites]
    for body in unit.callees_first():
        for edge in body.calls:
            left[edge.site].append(edge)
    return tuple(_decision(unit, site, left[site.site]) for site in unit.sites)


def _decision(unit: Unit, site: Edge, left: list[Edge]) -> Decision:
    hottest = max(left, key=lambda edge: edge.frequency, default=site)
    is_hot = rules.is_hot(hottest, unit.options)
    if inlined := unit.inlined.get(site.site):
        return Decision(site.call, True, *inlined, is_hot, len(left))
    return Decision(site.call, False, _refusal(unit, hottest), hottest.growth, is_hot, len(left))


def _refusal(unit: Unit, edge: Edge) -> Reason:
    if unit.options.only_forced:
        return rules.obstacle(edge) or Reason.NOT_OPTIMIZED
    # A copy made by the last passes was never weighed, and by then the budget is closed.
    overall = rules.overall_growth(edge.callee)
    return edge.refusal or rules.refusal(edge, overall, 0, unit.options) or Reason.UNIT_CAP
