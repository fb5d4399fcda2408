"""The C++ that replaces a call, and the one place that prints it."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from yalla_lsp.inline.rewriting.tokens import tokens
from yalla_lsp.rewrite.layout import Layout

_OPENING = frozenset("( [ { , = += -= *= /= return".split())
_CLOSING = frozenset(") ] } , ;".split())
_ARROW = ".operator->()"
_HELD = "\0"  # stands for a line break that belongs to a literal
_DECLARATOR = re.compile(r"\((?:[\w:]*[*&]+(?:const)?)(?=\))|(?=\[\d*\]$)")


@dataclass(frozen=True)
class Expression:
    text: str
    is_postfix: bool = True

    @property
    def operand(self) -> str:
        return self.text if self.is_postfix else f"({self.text})"

    def between(self, before: str, after: str) -> str:
        """As it must be written between these two tokens."""
        return self.text if before in _OPENING and after in _CLOSING else self.operand

    def arrow(self) -> Expression:
        """The pointer that a smart pointer's `->` yields."""
        return Expression(self.operand + _ARROW)

    def member_access(self, is_pointer: bool) -> str:
        return self.operand.removesuffix(_ARROW) + "->" if is_pointer else self.operand + "."

    def cast(self, type_: str) -> Expression:
        return Expression(f"static_cast<{_tidy(type_)}>({self.text})")

    def choice(self, then: Expression, otherwise: Expression) -> Expression:
        text = f"{self.operand} ? {then.operand} : {otherwise.operand}"
        return Expression(text, is_postfix=False)

    def prefixed(self, operator: str) -> Expression:
        return Expression(operator + self.operand, is_postfix=False)


@dataclass(frozen=True)
class Variable:
    type: str
    name: str
    value: Expression


@dataclass(frozen=True)
class Block:
    parts: list[str]  # each starts a line
    guarded: tuple[Expression, Block] | None = None  # an `if` that follows them


@dataclass(frozen=True)
class Statements:
    variables: list[Variable]
    body: Block
    last: str  # a statement without its semicolon, or nothing
    has_braces: bool


class Printer:
    """Follows the line ends and the indentation of the function around `offset`."""

    def __init__(self, layout: Layout, offset: int) -> None:
        self._line_end, self._step = layout.newline, layout.step
        self._indent = layout.indent_at(offset)

    def statements(self, code: Statements) -> str:
        lines = [f"{_declared(v)} = {v.value.text};" for v in code.variables]
        lines += self._block(code.body) + _lines(code.last and f"{code.last};")
        return self._joined(self._braced(lines) if code.has_braces else lines)

    def statements_before(self, code: Statements) -> str:
        """For insertion at the start of a statement, which ends up on a line of its own."""
        return self.statements(code) + self._line_end + self._indent

    def with_line_ends(self, code: str) -> str:
        """The callee's file may end its lines otherwise."""
        return code.replace("\r\n", "\n").replace("\n", self._line_end)

    def _block(self, block: Block) -> list[str]:
        lines = [line for part in block.parts for line in _lines(part)]
        if not block.guarded:
            return lines
        condition, inner = block.guarded
        opening, *rest = self._braced(self._block(inner))
        return [*lines, f"if ({condition.text}) {opening}", *rest]

    def _braced(self, lines: list[str]) -> list[str]:
        return ["{", *(line and self._step + line for line in lines), "}"] if lines else ["{}"]

    def _joined(self, lines: list[str]) -> str:
        indented = lines[:1] + [line and self._indent + line for line in lines[1:]]
        return self.with_line_ends("\n".join(indented).replace(_HELD, "\n"))


def block_comment(comment: str) -> str:
    """A comment in a form that may stand inside a line."""
    if comment.startswith("//"):
        comment = f"/* {comment[2:].strip().replace('*/', '* /')} */"
    return f"{comment} "


def _declared(variable: Variable) -> str:
    type_, name = _tidy(variable.type), variable.name
    if not type_.endswith((">", "*", "&")) and (slot := _DECLARATOR.search(type_)):
        gap = " " * (not slot[0].endswith(("*", "&")))
        return type_[: slot.end()] + gap + name + type_[slot.end() :]
    return f"{type_} {name}"


def _tidy(type_: str) -> str:
    return re.sub(r"\*(?=\w)", "* ", re.sub(r" (?=[*&])", "", type_))


def _lines(code: str) -> list[str]:
    """Without their common indentation. A line that continues a literal must not move."""
    code = code.replace("\r\n", "\n")
    for token in tokens(code):
        if token.kind == "literal" and "\n" in token.text:
            code = code[: token.start] + token.text.replace("\n", _HELD) + code[token.end :]
    first, _, rest = code.partition("\n")
    lines = (first.strip(" \t") + "\n" + textwrap.dedent(rest)).strip(" \t\n")
    return lines.split("\n") if lines else []
