"""The tree of a file's inclusions, and what each branch of it costs."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from yalla_lsp.frontend.model import IncludeGraph
from yalla_lsp.project.files import read_text

_HEAVIEST_KEPT = 5


@dataclass(frozen=True)
class Cost:
    """Of the headers that an include is the first to bring in."""

    headers: int
    lines: int
    seconds: float  # of processor time, for libclang to parse them
    heaviest: tuple[tuple[str, Cost], ...] = ()  # nested includes, as they are spelled


@dataclass
class Node:
    """An inclusion, and those inside it. A header counts only where it is first met."""

    path: str
    spelling: str
    is_first: bool
    start: float
    end: float
    children: list[Node]


def nodes(graph: IncludeGraph) -> list[Node]:
    """A node for each inclusion, in order."""
    found, seen = [], set()
    entered: list[Node] = []
    for met in graph.inclusions:
        while entered and entered[-1].path != met.includer:
            entered.pop().end = met.clock
        node = Node(met.path, met.spelling, met.path not in seen, met.clock, graph.end_clock, [])
        if entered and met.path:
            entered[-1].children.append(node)
        seen.add(met.path)
        found.append(node)
        entered.append(node)
    return found


def cost(node: Node, unsaved: Mapping[str, str]) -> Cost:
    nested = [(child.spelling, cost(child, unsaved)) for child in node.children]
    headers = node.is_first + sum(part.headers for _, part in nested)
    lines = sum(part.lines for _, part in nested)
    if node.is_first:
        lines += _line_count(node.path, unsaved)
    seconds = node.end - node.start
    return Cost(headers, lines, seconds, _heaviest(nested, seconds))


def _heaviest(nested: Iterable[tuple[str, Cost]], seconds: float) -> tuple[tuple[str, Cost], ...]:
    """A header that makes up most of its includer says little, so its parts stand for it."""
    parts: list[tuple[str, Cost]] = []
    for spelling, whole in nested:
        if whole.heaviest and whole.seconds > seconds * 0.8:
            parts += whole.heaviest
        elif whole.headers:
            parts.append((spelling, Cost(whole.headers, whole.lines, whole.seconds)))
    return tuple(sorted(parts, key=lambda part: -part[1].seconds)[:_HEAVIEST_KEPT])


def _line_count(path: str, unsaved: Mapping[str, str]) -> int:
    if path in unsaved:
        return unsaved[path].count("\n")
    return _lines_on_disk(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else 0


@functools.lru_cache(maxsize=16384)
def _lines_on_disk(path: str, _modified: int) -> int:
    return read_text(path).count("\n")
