"""The preprocessor directives of a file as the user wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from yalla_lsp.syntax.lexer import TOKEN
from yalla_lsp.syntax.written import BYTE_ORDER_MARK

_SPACE = r"(?:[ \t\f\v]|\\\r?\n|/\*(?s:.*?)\*/)*"
_DIRECTIVE = re.compile(rf'#{_SPACE}(\w*){_SPACE}(<[^>\n]*>|"[^"\n]*")?')
_MAY_INCLUDE = re.compile(r"#[ \t\f\v]*(?:include|import|/\*|\\)")
INCLUDE_KEYWORDS = ("include", "include_next", "import")


class Directive(NamedTuple):
    keyword: str
    start: int
    end: int  # before the line end
    operand: str  # `<vector>` or `"a.h"`, if it has one
    operand_start: int

    @property
    def is_include(self) -> bool:
        return self.keyword in INCLUDE_KEYWORDS and bool(self.operand)

    @property
    def header(self) -> str:
        return self.operand[1:-1]

    @property
    def operand_end(self) -> int:
        return self.operand_start + len(self.operand)


def directives(text: str) -> Iterator[Directive]:
    for token in TOKEN.finditer(text, len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)):
        if token["directive"] and (parts := _DIRECTIVE.match(text, token.start("directive"))):
            end = token.end() - token["directive"].endswith("\r")
            yield Directive(parts[1], parts.start(), end, parts[2] or "", parts.start(2))


def includes(text: str) -> list[Directive]:
    return [directive for directive in _leading_directives(text) if directive.is_include]


def preamble_end(text: str) -> int:
    """The start of the first line that is past every include, and any `#if` around it."""
    end = depth = 0
    after_include = False
    for directive in _leading_directives(text):
        depth += _nesting(directive)
        after_include |= directive.keyword in INCLUDE_KEYWORDS
        if after_include and depth == 0:
            end, after_include = text.find("\n", directive.end) + 1 or len(text), False
    return end


def _leading_directives(text: str) -> Iterator[Directive]:
    """Stops once past the last include and any `#if` around it, as lexing the rest is slow."""
    last = max((found.start() for found in _MAY_INCLUDE.finditer(text)), default=-1)
    depth = 0
    for directive in directives(text) if last >= 0 else ():
        yield directive
        depth += _nesting(directive)
        if depth == 0 and directive.end > last:
            return


def _nesting(directive: Directive) -> int:
    return directive.keyword.startswith("if") - (directive.keyword == "endif")
