"""Order a call graph callees first, without recursing: chains of calls can be very deep."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def components(
    nodes: Iterable[Node], callees: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """Tarjan's strongly connected components. Each comes after all those that it calls."""
    found: list[list[Node]] = []
    lowest: dict[Node, int] = {}
    placed: set[Node] = set()
    waiting: list[Node] = []
    path: list[tuple[Node, int, Iterator[Node]]] = []

    def enter(node: Node) -> None:
        lowest[node] = len(waiting)
        path.append((node, len(waiting), iter(callees(node))))
        waiting.append(node)

    for root in nodes:
        if root not in lowest:
            enter(root)
        while path:
            node, position, remaining = path[-1]
            for callee in remaining:
                if callee not in lowest:
                    enter(callee)
                    break
                if callee not in placed:
                    lowest[node] = min(lowest[node], lowest[callee])
            else:
                path.pop()
                if lowest[node] == position:
                    found.append(waiting[position:])
                    placed.update(found[-1])
                    del waiting[position:]
                else:
                    caller = path[-1][0]
                    lowest[caller] = min(lowest[caller], lowest[node])
    return found
