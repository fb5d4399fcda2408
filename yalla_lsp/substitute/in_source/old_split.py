"""Find where a file's preamble ends and its body starts."""

from __future__ import annotations

from typing import NamedTuple

from yalla_lsp.syntax import directives
from yalla_lsp.syntax.declarations import Declaration, Kind, walk
from yalla_lsp.syntax.lexer import LineIndex
from yalla_lsp.syntax.preprocessed import Preprocessed


class Split(NamedTuple):
    offset: int  # in the source, at the start of a line
    open_conditionals: int = 0  # the `#if`s that the body has to close


def find(source: str, preprocessed: Preprocessed, declarations: list[Declaration]) -> Split:
    """After the last include that is outside every declaration and has a function below it.

    Later includes, such as a table inside a function or `x.moc` at the end, stay in the body.
    """
    own = [d for d in declarations if preprocessed.is_in_main_file(d.start)]
    extents = [(preprocessed.place(d.start).line, preprocessed.place(d.end - 1).line) for d in own]
    last_function = max(
        (
            first
            for (first, _), declaration in zip(extents, own, strict=True)
            if any(d.kind is Kind.FUNCTION and d.body for d in walk([declaration]))
        ),
        default=0,
    )
    lines = LineIndex(source)
    written = list(directives.directives(source))
    for include in reversed([d for d in written if d.keyword in directives.INCLUDE_KEYWORDS]):
        line = lines.line(include.start)
        if line < last_function and not any(first < line < last for first, last in extents):
            code = min(first for first, _ in extents if first > line)
            return _after([d for d in written if lines.line(d.start) < code], source)
    return Split(directives.preamble_end(source))


def _after(leading: list[directives.Directive], source: str) -> Split:
    """Code follows `leading`, so each conditional that is open there is one that holds."""
    split = Split(0)
    depth = 0
    after_include = False
    for directive in leading:
        depth += directive.keyword.startswith("if") - (directive.keyword == "endif")
        after_include |= directive.keyword in directives.INCLUDE_KEYWORDS
        if after_include and directive.keyword.startswith(("i", "el", "endif")):
            split, after_include = Split(source.index("\n", directive.end) + 1, depth), depth > 0
    return split
