"""What each include of a file costs, and which ones are worth substituting."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yalla_lsp.frontend.worker import Worker
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.rewrite.model import Finding
from yalla_lsp.substitute.marking import is_substituted
from yalla_lsp.syntax.directives import Directive, includes
from yalla_lsp.syntax.lexer import LineIndex

if TYPE_CHECKING:
    from clang.cindex import TranslationUnit

EXPENSIVE_LINES = 10_000
# Nearly every file has a standard header, so only the very largest are pointed out.
EXPENSIVE_STANDARD_LINES = 100_000


@dataclass(frozen=True)
class Cost:
    """Of the headers that an include is the first to bring in."""

    headers: int
    lines: int


def expensive_includes(worker: Worker, command: CompileCommand, text: str) -> dict[Directive, Cost]:
    costs = worker.analyze(_costs_by_line, command, text)
    lines = LineIndex(text)
    found = {}
    for include in includes(text):
        cost = costs.get(lines.line(include.operand_start))
        is_standard = include.operand.startswith("<") and not {".", "/"} & set(include.header)
        if cost and cost.lines >= (EXPENSIVE_STANDARD_LINES if is_standard else EXPENSIVE_LINES):
            found[include] = cost
    return found


def findings(worker: Worker, command: CompileCommand, text: str) -> list[Finding]:
    """One for each expensive include, until the file is substituted."""
    if any(is_substituted(text, include) for include in includes(text)):
        return []
    return [
        Finding(
            "expensive-include",
            f"This include costs each compile {cost.lines:,} lines, in {cost.headers:,} headers",
            include.operand_start,
            include.operand_end,
        )
        for include, cost in expensive_includes(worker, command, text).items()
    ]


def _costs_by_line(unit: TranslationUnit) -> dict[int, Cost]:
    files: dict[int, set[str]] = {}
    line_of: dict[str, int] = {}
    for inclusion in sorted(unit.get_includes(), key=lambda found: found.depth):
        if inclusion.source is None:  # forced in by a flag
            continue
        is_direct = inclusion.depth == 1
        line = inclusion.location.line if is_direct else line_of.get(inclusion.source.name, 0)
        line_of.setdefault(inclusion.include.name, line)
        files.setdefault(line, set()).add(inclusion.include.name)
    return {line: Cost(len(names), sum(map(_line_count, names))) for line, names in files.items()}


@functools.cache
def _line_count(path: str) -> int:
    return Path(path).read_bytes().count(b"\n")
