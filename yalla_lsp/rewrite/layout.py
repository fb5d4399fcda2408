"""Print new statements in the style of the code around them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from yalla_lsp.rewrite.model import Edit

_INDENT = re.compile(r"[ \t]*")
_CODE_INDENT = re.compile(r"^([ \t]*)(?![\s#*]|//|(?:public|protected|private)\b)(?=.)", re.M)
_REST_OF_LINE = re.compile(r"(?:[ \t]|/\*.*?\*/)*(?://(?:\\\r?\n|[^\n])*)?\r?\n")
_COMMENT_LINE = re.compile(r'[ \t]*//(?!.*(?:\*/|\)\w*"))')  # not the end of a comment or string
_OWN_LINE_BRACE = re.compile(r"^[ \t]*\{[ \t\r]*$", re.M)
_TRAILING_BRACE = re.compile(r"(?:\)|\belse|\b(?:\w+_)?override)[ \t]*\{[ \t\r]*$", re.M | re.I)

# The order of insertions at one offset. Nested braces that end together differ by their depth.
_CLOSING, _OPENING, _STATEMENT, _ENDING = -1000, -1, 0, 1


@dataclass(frozen=True)
class Method:
    """A member function to add. Several fixes can each give it a statement."""

    access: str | None  # the label that it needs
    signature: str
    last_statement: str | None


@dataclass(frozen=True)
class Layout:
    """The style of `text[start:end]`, a class or a function, and edits that follow it."""

    text: str
    start: int
    end: int

    @cached_property
    def newline(self) -> str:
        sample = self._sample if "\n" in self._sample else self.text
        return "\r\n" if 2 * sample.count("\r\n") > sample.count("\n") else "\n"

    @cached_property
    def step(self) -> str:
        """The commonest step of indentation; a tab on a tie."""
        steps = Counter(
            inner[len(outer) :]
            for outer, inner in pairwise(_CODE_INDENT.findall(self._sample))
            if inner != outer and inner.startswith(outer)
        )
        return max(steps, key=lambda s: (steps[s], s == "\t", -len(s)), default="    ")

    @cached_property
    def _sample(self) -> str:
        return self.text[self.line_start(self.start) : self.end]

    @cached_property
    def _braces_stand_alone(self) -> bool:
        alone, trailing = (len(p.findall(self._sample)) for p in (_OWN_LINE_BRACE, _TRAILING_BRACE))
        return alone > trailing

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def indent_at(self, offset: int) -> str:
        found = _INDENT.match(self.text, self.line_start(offset))
        return found[0] if found else ""

    def starts_line(self, offset: int) -> bool:
        return self.line_start(offset) + len(self.indent_at(offset)) == offset

    def before(self, offset: int, statement: str) -> Edit:
        """Insert before the statement at `offset`, and before the comment that heads it."""
        if not self.starts_line(offset):
            return _insert(offset, f"{statement} ")
        line = self.line_start(offset)
        while line and _COMMENT_LINE.match(self.text, above := self.line_start(line - 1)):
            line = above
        return _insert(line, self._lines(self.indent_at(offset), [statement]))

    def first_in(self, opening: int, following: int, statement: str) -> list[Edit]:
        """`opening` is the brace of a block; `following` its first statement or closing brace."""
        outer, inside = self.indent_at(opening), opening + 1
        is_empty = self.text[following] == "}"
        if rest := _REST_OF_LINE.match(self.text, inside):
            is_model = not is_empty and self.starts_line(following)
            indent = self.indent_at(following) if is_model else outer + self.step
            return [_insert(rest.end(), self._lines(indent, [statement]))]
        if not is_empty or self.text[inside:following].strip():
            return [_insert(inside, f" {statement}")]
        return [
            _insert(inside, f"{self.newline}{outer}{self.step}{statement}"),
            Edit(inside, following, self.newline + outer, _ENDING),
        ]

    def last_in(self, closing: int, preceding: int | None, statement: str) -> Edit:
        """`closing` is the brace of a block, and `preceding` the start of its last statement."""
        if not self.starts_line(closing):
            return _insert(closing, f"{' ' * (self.text[closing - 1] != ' ')}{statement} ")
        indent = self.indent_at(closing) + self.step
        if preceding is not None and self.starts_line(preceding):
            indent = self.indent_at(preceding)
        return _insert(self.line_start(closing), self._lines(indent, [statement]))

    def braces(
        self, head_end: int | None, start: int, end: int, depth: int, last: str | None = None
    ) -> list[Edit]:
        """Enclose the statement `start:end`, and `last` after it.

        `head_end` ends the `if (...)`, `else` or the like whose body it is, if it is one.
        """
        indent = outer = self.indent_at(start)
        if not self.starts_line(start):
            opening, indent = _insert(start, "{ ", _OPENING), indent + self.step
        elif head_end is None:
            opening = replace(self.before(start, "{"), rank=_OPENING)
        else:
            if self.indent_at(head_end) != indent:
                outer = indent.removesuffix(self.step)
            opening = _insert(head_end, " {", _OPENING)
            if self._braces_stand_alone and (rest := _REST_OF_LINE.match(self.text, head_end)):
                opening = _insert(rest.end(), self._lines(outer, ["{"]), _OPENING)
        closing, addition = " }", f" {last}"
        # True of a statement if it is of any inside it, so nested braces close in order.
        has_own_lines = self.starts_line(start) or "\n" in self.text[start:end]
        if has_own_lines and (rest := _REST_OF_LINE.match(self.text, end)):
            end = rest.end()
            closing, addition = self._lines(outer, ["}"]), self._lines(indent, [last or ""])
        rank = _CLOSING - 2 * depth
        edits = [opening, _insert(end, closing, rank)]
        return edits if last is None else [*edits, _insert(end, addition, rank - 1)]

    def add_method(
        self, sibling: int, label: int | None, new: Method, statement: str
    ) -> list[Edit]:
        """Add at the end of the class, indented like the member and the label at those offsets."""
        closing = self.end - 1
        outer = self.indent_at(self.start)
        indent = self.indent_at(sibling) if self.starts_line(sibling) else outer + self.step
        if label is not None and self.starts_line(label):
            outer = self.indent_at(label)
        signature = [new.signature, "{"] if self._braces_stand_alone else [f"{new.signature} {{"]
        head = self._lines(outer, [f"{new.access}:"] if new.access else [])
        head += self._lines(indent, signature)
        tail = self._lines(indent + self.step, [new.last_statement] if new.last_statement else [])
        tail += self._lines(indent, ["}"])
        offset = self.line_start(closing) if self.starts_line(closing) else closing
        is_spaced = not self.text[self.line_start(offset - 1) : offset].strip()
        return [
            _insert(offset, self.newline * (not is_spaced) + head, _OPENING),
            _insert(offset, self._lines(indent + self.step, [statement])),
            _insert(offset, tail, _ENDING),
        ]

    def _lines(self, indent: str, lines: Sequence[str]) -> str:
        return "".join(f"{indent}{line}{self.newline}" for line in lines)


def _insert(offset: int, text: str, rank: int = _STATEMENT) -> Edit:
    return Edit(offset, offset, text, rank)
