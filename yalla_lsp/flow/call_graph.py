"""Who calls whom, how often, and from how deep in loops."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from yalla_lsp.flow.frequency import chance_within, frequencies
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node, TooDeepError


@dataclass(frozen=True, eq=False)
class CallSite:
    caller: Function
    callee: Function | None  # None: through a pointer, or dependent on a template parameter
    node: Node
    frequency: float  # runs for one run of the caller
    loop_depth: int


def call_sites(function: Function) -> list[CallSite]:
    """The calls in a function's member initialisers and body. Raises `TooDeepError`."""
    program, graph = function.program, function.graph
    if not graph or not function.tree:
        return []
    sites = [
        CallSite(function, program.callee(call), call, 1.0, 0)
        for initializer in function.tree.operands
        for call in initializer.calls()
    ]
    for step, runs in frequencies(program, graph).items():
        for call in step.code.calls() if step.code else ():
            frequency = runs * chance_within(step, call)
            sites.append(CallSite(function, program.callee(call), call, frequency, step.loop_depth))
    return sites


def call_graph(
    roots: Iterable[Function], follow: Callable[[Function], bool] = lambda _: True
) -> dict[Function, list[CallSite]]:
    """The calls of `roots` and of each callee that `follow` accepts, and so on down.

    A function whose body is unknown, or nests too deeply to read, has no calls.
    """
    graph: dict[Function, list[CallSite]] = {}
    pending = list(roots)[::-1]
    while pending:
        if (function := pending.pop()) in graph:
            continue
        try:
            graph[function] = call_sites(function)
        except TooDeepError:
            graph[function] = []
        pending += [s.callee for s in graph[function][::-1] if s.callee and follow(s.callee)]
    return graph
