"""Insert a statement at a place in the syntax tree, where the text lets that be done exactly."""

from __future__ import annotations

import re

from yalla_lsp.bobox.reading.boxes import Box
from yalla_lsp.flow import kinds
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.statements import without_empty
from yalla_lsp.flow.tree import Node
from yalla_lsp.rewrite.layout import Layout
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.syntax.lexer import TOKEN

_CONTROLLING = (kinds.IF, kinds.SWITCH, *kinds.LOOPS)
_HOLDING_STATEMENTS = (kinds.COMPOUND, *kinds.LABELS, *_CONTROLLING)
_PRAGMA = re.compile(r"#\s*pragma|_Pragma")
_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include", re.M)


class Sites:
    """Of one function. A method gives None where a macro or a directive is in the way."""

    def __init__(self, box: Box, body: Node) -> None:
        self._body = body
        self._text = body.source.text
        # The class sets the style of the methods defined in it. Any other sets its own.
        start, end = (body.parent or body).span
        is_in_class = body.source.path == box.span.path and box.span.start <= start < box.span.end
        self._layout = Layout(self._text, *(box.span[1:] if is_in_class else (start, end)))
        self._siblings: dict[Node, Node | None] = {}
        self._prefixes: dict[Node, str] = {}

    def before(self, statement: Node, new: str) -> list[Edit] | None:
        if not self.is_written_out(statement):
            return None
        braces = [] if _is_in_block(statement) else self._braces(statement)
        return None if braces is None else [*braces, self._layout.before(statement.span[0], new)]

    def declare_before(self, statement: Node, declaration: str) -> list[Edit] | None:
        """As `before`, but no jump may cross a declaration, so braces may have to end its scope."""
        edits, parent = self.before(statement, declaration), statement.parent
        if not edits or not parent or not _is_in_block(statement):
            return edits
        if not (self._has_gotos or parent in self._labelled):
            return edits
        braces = self._braces(statement)
        return braces and [*braces, *edits]

    def first_in(self, block: Node, new: str) -> list[Edit] | None:
        if not self._is_real_block(block):
            return None
        start, end = block.span
        following = block.children[0].span[0] if block.children else end - 1
        return self._layout.first_in(start, following, new)

    def last_in(self, block: Node, new: str) -> list[Edit] | None:
        if block.kind != kinds.COMPOUND:
            return self._braces(block, new) if self.is_written_out(block) else None
        if not self._is_real_block(block):
            return None
        last = next(reversed(without_empty(block.children)), None)
        if last and last.kind in (kinds.RETURN, kinds.BREAK, kinds.CONTINUE):
            return self.before(last, new)
        return [self._layout.last_in(block.span[1] - 1, last.span[0] if last else None, new)]

    def is_written_out(self, statement: Node) -> bool:
        """Whether the statement starts in the file: with a macro's name, at most."""
        parent, start = statement.parent, statement.span[0]
        if not parent or self._includes_text or start <= parent.span[0]:
            return False
        if parent.kind not in _HOLDING_STATEMENTS:
            return False
        if previous := self._previous(statement):
            first, last = previous.span
            if first >= start or last > start:
                return False
        return not self.prefix(statement)

    def prefix(self, statement: Node) -> str:
        """A pragma, or a macro that may be one, which binds to the statement after it."""
        if statement not in self._prefixes:
            self._prefixes[statement] = self._read_prefix(statement)
        return self._prefixes[statement]

    def _read_prefix(self, statement: Node) -> str:
        parent = statement.parent
        if not parent or parent.kind not in _HOLDING_STATEMENTS:
            return ""
        previous = self._previous(statement)
        scanned = previous.span[1] if previous else parent.span[0]
        gap = TOKEN.finditer(self._text, scanned, statement.span[0])
        tokens = [token[token.lastgroup] for token in gap if token.lastgroup]
        if pragmas := [token for token in tokens if _PRAGMA.match(token)]:
            return " ".join(pragmas)
        last = next((token for token in reversed(tokens) if not token.startswith("#")), ";")
        ends_head = last == ")" and parent.kind in _CONTROLLING
        return "" if ends_head or last in (";", "{", "}", ":", "else", "do") else last

    def _previous(self, statement: Node) -> Node | None:
        if statement not in self._siblings and statement.parent:
            children = statement.parent.children
            self._siblings.update(zip(children, [None, *children], strict=False))
        return self._siblings.get(statement)

    @cached_property
    def _includes_text(self) -> bool:
        return bool(_INCLUDE.search(self._text, *self._body.span))

    @cached_property
    def _labelled(self) -> set[Node | None]:
        """The labels, and the blocks that have one."""
        labels = [node for node in self._body.walk() if node.kind in kinds.LABELS]
        return {*labels, *(label.parent for label in labels)}

    @cached_property
    def _has_gotos(self) -> bool:
        return any(node and node.kind == kinds.LABEL for node in self._labelled)

    def _is_real_block(self, block: Node) -> bool:
        start, end = block.span
        return not self._includes_text and self._text[start] + self._text[end - 1] == "{}"

    def _braces(self, statement: Node, last: str | None = None) -> list[Edit] | None:
        parent, (start, end) = statement.parent, statement.span
        if not parent or parent.kind == kinds.SWITCH:
            return None
        semicolon = TOKEN.match(self._text, end)
        if not _ends_itself(statement):
            if not semicolon or semicolon["symbol"] != ";":
                return None
            end = semicolon.end()
        elif self._text[end - 1] not in ";}":
            return None
        index = parent.children.index(statement)
        scanned = parent.children[index - 1].span[0] if index else parent.span[0]
        head = [token for token in TOKEN.finditer(self._text, scanned, start) if token.lastgroup]
        has_directive = any(
            token["directive"] for token in TOKEN.finditer(self._text, scanned, end)
        )
        if not head or has_directive or _is_followed_before(statement, end):
            return None
        depth = len(list(statement.ancestors()))
        head_end = None if _is_in_block(statement) else head[-1].end()
        return self._layout.braces(head_end, start, end, depth, last)


def _is_in_block(statement: Node) -> bool:
    return (
        next(a for a in statement.ancestors() if a.kind not in kinds.LABELS).kind == kinds.COMPOUND
    )


def _ends_itself(statement: Node) -> bool:
    """Whether its extent takes in its last `;` or `}`."""
    nesting = (kinds.IF, kinds.SWITCH, kinds.FOR, kinds.RANGE_FOR, kinds.WHILE, kinds.ATTRIBUTED)
    while statement.kind in (*nesting, *kinds.LABELS) and statement.children:
        statement = statement.children[-1]
    return statement.kind in (kinds.COMPOUND, kinds.TRY, kinds.DECLARATION, kinds.EMPTY)


def _is_followed_before(statement: Node, end: int) -> bool:
    """By another statement from the same macro, which braces would capture."""
    for parent in statement.ancestors():
        if statement is not parent.children[-1]:
            return parent.children[parent.children.index(statement) + 1].span[0] < end
        statement = parent
    return False
