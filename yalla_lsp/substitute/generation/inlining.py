"""Put the census before the inlining planner, to learn which library bodies the user's code needs.

Only what is inlined into the user's code is compiled again on each edit. So the library's
bodies are borrowed, and the planner's budget for growth is a budget for compile time.
"""

from __future__ import annotations

from collections.abc import Callable

from yalla_lsp.flow.inlining import model
from yalla_lsp.flow.inlining.planner import plan
from yalla_lsp.objects.assembly import Node
from yalla_lsp.substitute.generation.heat import CALL_SIZE, Heat, Warmth

_OPTIONS = model.Options(unit_growth=100, unit_floor=3000)
_ROUNDS_OF_A_LOOP = 10
_PLACES = {
    Warmth.COLD: "it is inlined",
    Warmth.WARM: "it is inlined into a loop",
    Warmth.HOT: "it is inlined into hot code",
}


def inlined_calls(
    nodes: dict[str, Node],
    heat: Heat,
    compiled: set[str],
    is_always_compiled: Callable[[str], bool],
) -> dict[str, dict[str, str]]:
    """By caller, the callees whose bodies it should see, each with the reason."""
    functions, calls = [], []
    found: dict[str, dict[str, str]] = {}
    pending = sorted(name for name in compiled if nodes[name].is_function)
    seen = set(pending)
    while pending:
        node = nodes[pending.pop()]
        size = model.FRAME_SIZE + node.work + CALL_SIZE * len(node.calls)
        linkage = model.Linkage.EXPORTED if node.name in compiled else model.Linkage.BORROWED
        functions.append(model.Function(node.name, size, size, linkage, declared_inline=True))
        for site in node.calls:
            warmth = heat.of_call(node.name, site)
            if (callee := nodes.get(site.callee)) is None or not callee.is_function:
                continue
            if is_always_compiled(callee.name):
                found.setdefault(node.name, {})[callee.name] = ""
            elif not (callee.is_weak or callee.is_local) or not heat.fits(callee.name, warmth):
                continue
            frequency = _ROUNDS_OF_A_LOOP**site.loop_depth / (1 if site.is_certain else 2)
            hinted = warmth is Warmth.HOT  # unoptimized sizes overstate code that folds away
            calls.append(model.Call(node.name, callee.name, frequency, CALL_SIZE, hinted=hinted))
            if callee.name not in seen:
                seen.add(callee.name)
                pending.append(callee.name)

    for decision in plan(model.Graph(tuple(functions), tuple(calls)), _OPTIONS).decisions:
        if decision.inline:
            call = decision.call
            reason = f"{_PLACES[heat.of(call.callee)]}, as {decision.reason.value}"
            found.setdefault(call.caller, {})[call.callee] = reason
    return found
