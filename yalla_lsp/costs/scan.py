"""Rank a project's includes by how much text they make the build read.

The counts are those of a single file's includes, summed. No compiler gets the project's flags.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import SimpleQueue

from yalla_lsp.costs import tree
from yalla_lsp.costs.includes import outline
from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.model import IncludeGraph
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.project.files import project_root, read_text

_MAX_WORKERS = 8
# The parser skips the arguments of an unknown attribute, so only the preprocessor has work to do.
_UNPARSED = "[[yalla::skipped(\n{})]];\n"


@dataclass
class RankedInclude:
    """A header from outside the project, with what it is the first to bring into each file."""

    header: str
    lines: int = 0
    headers: int = 0
    lines_by_file: dict[str, int] = field(default_factory=dict)
    places: set[str] = field(default_factory=set)  # the project's files that name it


@dataclass
class Ranking:
    includes: list[RankedInclude]
    problems: dict[str, str]  # by source: why some or all of it is not counted


def rank(commands: Sequence[CompileCommand], on_done: Callable[[int], None]) -> Ranking:
    """`on_done` hears how many files have been read."""
    ranked: dict[str, RankedInclude] = {}
    problems = {}
    for done, (command, graph) in enumerate(zip(commands, _graphs(commands), strict=True), 1):
        source = os.path.normpath(command.source_path)
        if isinstance(graph, str):
            problems[source] = graph
        else:
            _add(ranked, source, graph)
            if missing := next((met.spelling for met in graph.inclusions if not met.path), None):
                problems[source] = f"cannot find {missing}"
        on_done(done)
    return Ranking(sorted(ranked.values(), key=lambda include: -include.lines), problems)


def _graphs(commands: Sequence[CompileCommand]) -> Iterator[IncludeGraph | str]:
    """Each file's inclusions, or why it could not be read."""
    idle: SimpleQueue[Worker] = SimpleQueue()

    def trace(command: CompileCommand) -> IncludeGraph | str:
        worker = idle.get()
        try:
            text = _UNPARSED.format(outline(read_text(command.source_path)))
            return worker.trace_includes(command, text)
        except (YallaError, OSError) as error:
            return str(error)
        finally:
            idle.put(worker)

    workers = min(len(os.sched_getaffinity(0)), _MAX_WORKERS)
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(workers))
        for _ in range(workers):
            idle.put(stack.enter_context(contextlib.closing(Worker())))
        yield from pool.map(trace, commands)


def _add(ranked: dict[str, RankedInclude], source: str, graph: IncludeGraph) -> None:
    root = project_root(os.path.dirname(source)) + os.sep
    nodes = zip(graph.inclusions, tree.nodes(graph), strict=True)
    pending = [(source, node) for met, node in nodes if met.includer == graph.main and met.path]
    while pending:
        includer, node = pending.pop()
        if os.path.realpath(node.path).startswith(root):
            pending += [(node.path, child) for child in node.children]
        elif (cost := tree.cost(node, {})).headers:
            include = ranked.setdefault(node.spelling, RankedInclude(node.spelling))
            include.lines += cost.lines
            include.headers = max(include.headers, cost.headers)
            include.lines_by_file[source] = include.lines_by_file.get(source, 0) + cost.lines
            include.places.add(includer)
