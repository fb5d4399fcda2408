"""Reachability, for any graph that a function describes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    Node = TypeVar("Node")


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """`roots` and all that they lead to. `successors` is asked once about each."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        fresh = set(successors(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen
