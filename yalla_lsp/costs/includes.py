"""What each include of a file costs, and which ones are worth substituting."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass

from yalla_lsp.costs import tree
from yalla_lsp.costs.tree import Cost
from yalla_lsp.frontend.model import IncludeGraph
from yalla_lsp.frontend.references import names_by_header
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.syntax.directives import Directive, directives, includes, preamble_end

EXPENSIVE_LINES = 10_000
# Nearly every file has a standard header, so only the very largest are pointed out.
EXPENSIVE_STANDARD_LINES = 100_000


@dataclass(frozen=True)
class Profile:
    """Holds for every text with the same `outline`. Keys count the includes of that text."""

    costs: dict[int, Cost]  # lacks those that are missing, or skipped by an `#if`
    providers: dict[str, int]  # of each header, the narrowest include that leads to it
    missing: set[str]  # paths at which a header was looked for in vain


def outline(text: str) -> str:
    """The directives up to the last include, which are all that the costs depend on."""
    kept = directives(text[: preamble_end(text)])
    # Without what follows an include, so that a comment or a mark causes no new parse.
    return "".join(f"{text[d.start : d.operand_end if d.is_include else d.end]}\n" for d in kept)


def profile(worker: Worker, command: CompileCommand, text: str) -> Profile:
    text = outline(text)
    numbers = {include.start: number for number, include in enumerate(includes(text))}
    if not numbers:
        return Profile({}, {}, set())
    graph = worker.trace_includes(command, text)
    direct = {
        numbers[met.offset]: node
        for met, node in zip(graph.inclusions, tree.nodes(graph), strict=True)
        if met.includer == graph.main and met.path and met.offset in numbers
    }
    return Profile(
        {number: tree.cost(node, worker.unsaved) for number, node in direct.items()},
        _providers(graph, {number: node.path for number, node in direct.items()}),
        _missing(command, graph),
    )


def symbols_used(
    worker: Worker, command: CompileCommand, text: str, profiled: Profile
) -> dict[int, list[str]]:
    """The names that `text` takes from each of its includes."""
    analysis = functools.partial(names_by_header, list(profiled.providers), len(text))
    used: dict[int, set[str]] = {number: set() for number in profiled.costs}
    for header, names in worker.analyze(analysis, command, text).items():
        if header in profiled.providers:
            used[profiled.providers[header]] |= names
    return {number: sorted(names) for number, names in used.items()}


def is_expensive(include: Directive, cost: Cost) -> bool:
    is_standard = include.operand.startswith("<") and not {".", "/"} & set(include.header)
    return cost.lines >= (EXPENSIVE_STANDARD_LINES if is_standard else EXPENSIVE_LINES)


def expensive_includes(worker: Worker, command: CompileCommand, text: str) -> dict[Directive, Cost]:
    listed, costs = includes(text), profile(worker, command, text).costs
    return {listed[n]: cost for n, cost in costs.items() if is_expensive(listed[n], cost)}


def _providers(graph: IncludeGraph, direct: dict[int, str]) -> dict[str, int]:
    """So that `std::vector` is put down to <vector>, though a library brought it in first."""
    edges: dict[str, set[str]] = {}
    for met in graph.inclusions:
        if met.path:
            edges.setdefault(met.includer, set()).add(met.path)
    reached = {number: _reachable(path, edges) for number, path in direct.items()}
    widest_first = sorted(reached, key=lambda number: (-len(reached[number]), -number))
    return {path: number for number in widest_first for path in reached[number]}


def _reachable(start: str, edges: dict[str, set[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached


def _missing(command: CompileCommand, graph: IncludeGraph) -> set[str]:
    folders = [command.resolve(folder) for folder in command.values("-I", "-iquote", "-isystem")]
    return {
        os.path.normpath(os.path.join(folder, met.spelling))
        for met in graph.inclusions
        if not met.path
        for folder in (os.path.dirname(met.includer), *folders)
    }
