"""Which parts of the body have their own line numbers built into the wrappers."""

from __future__ import annotations

import re
from collections import Counter

from yalla_lsp.substitute import diagnostics
from yalla_lsp.substitute.census import Census
from yalla_lsp.substitute.unit import Unit
from yalla_lsp.substitute.user_functions import UserFunction
from yalla_lsp.syntax.lexer import LineIndex

_DIGITS = re.compile(r"\d+")
_POSITION_BUILTINS = re.compile(r"__builtin_(?:LINE|COLUMN|source_location)")


class Positions:
    def __init__(
        self, unit: Unit, census: Census, functions: list[UserFunction], warnings: str
    ) -> None:
        self._unit = unit
        self._index = LineIndex(unit.body, unit.first_body_line)
        self._any_call_may_ask = bool(_POSITION_BUILTINS.search(unit.text))
        self._are_all_recorded = unit.command.has("-g", "-fsanitize")
        parsed = diagnostics.parse(warnings, unit.command.source)
        self._warned = {line for warning in parsed for line in warning.mentioned_lines}
        self._pinned = set(self._warned)  # and beyond the reach of a recompile
        replaceable = [function for function in functions if function.is_replaceable]
        for function in replaceable:
            own = self._lines(function.written.start, function.written.end)
            self._pinned -= {warning.line for warning in parsed if warning.line in own}
        if self._are_all_recorded:
            fixed = census.instances.keys() - {function.definition for function in replaceable}
            in_body = filter(unit.is_in_body, fixed)
            self._pinned.update(unit.preprocessed.place(d.body).line for d in in_body)

    def are_in(self, function: UserFunction) -> bool:
        written, expanded = function.written, function.definition
        return (
            self._are_all_recorded
            or self._any_call_may_ask
            or function.owned != set(function.entries)  # clang names a lambda by its position
            or not self._warned.isdisjoint(self._lines(written.start, written.end))
            or self._expands_line(written.start, written.end, (expanded.start, expanded.end))
        )

    def are_between(self, function: UserFunction, following: UserFunction | None) -> bool:
        """From the end of one function up to the next text that can be recompiled."""
        start, end, expanded_end = function.written.end, len(self._unit.body), len(self._unit.text)
        if following and following.is_replaceable:
            end, expanded_end = following.written.body, following.definition.body
        elif following:
            end, expanded_end = following.written.end, following.definition.end
        text = self._unit.body[start:end]
        return (
            not self._pinned.isdisjoint(self._lines(start, end))
            or self._expands_line(start, end, (function.definition.end, expanded_end))
            or (self._any_call_may_ask and (";" in text or "}" in text))
        )

    def _lines(self, start: int, end: int) -> range:
        return range(self._index.line(start), self._index.line(end) + 1)

    def _expands_line(self, start: int, end: int, expanded: tuple[int, int]) -> bool:
        """Judged by the output, since a macro can reach `__LINE__` through a pasted name."""
        text = self._unit.preprocessed.main_file_text(*expanded)
        written = self._unit.body[start:end]
        runs = Counter(_DIGITS.findall(text)) - Counter(_DIGITS.findall(written))
        lines = self._lines(start, end)
        widths = {len(str(lines[0])), len(str(lines[-1]))}
        # A line number may be pasted onto other digits.
        ends = (part for run in runs for width in widths for part in (run[:width], run[-width:]))
        return any(int(part) in lines for part in ends)
