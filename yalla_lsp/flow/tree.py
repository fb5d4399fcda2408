"""A function's syntax tree, read from libclang in one pass. Details are fetched on demand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from clang.cindex import Cursor, TranslationUnit

from yalla_lsp.errors import YallaError
from yalla_lsp.flow import kinds, native

MAX_DEPTH = 1000

_TRANSPARENT = frozenset({kinds.IMPLICIT, kinds.PARENTHESES})
_NOT_RUN = frozenset({kinds.LAMBDA, kinds.SIZEOF, *kinds.CLASSES})


class TooDeepError(YallaError):
    def __init__(self) -> None:
        super().__init__(f"the code nests more than {MAX_DEPTH:,} levels deep")


@dataclass(frozen=True, eq=False)
class Source:
    unit: TranslationUnit
    path: str
    text: str


class Node:
    """A statement, an expression, or a declaration among them."""

    __slots__ = (
        "_index",
        "_order",
        "_referenced",
        "_span",
        "children",
        "kind",
        "parent",
        "raw",
        "source",
    )

    def __init__(self, raw: native.RawCursor, source: Source, parent: Node | None) -> None:
        self.raw = raw
        self.kind: int = raw.kind
        self.source = source
        self.parent = parent
        self.children: list[Node] = []
        if parent:
            parent.children.append(self)
        order = parent._order if parent else []
        self._order: list[Node] = order  # all the tree's nodes, as written
        self._index = len(order)
        order.append(self)
        self._span: tuple[int, int] | None = None
        self._referenced: native.RawCursor | None = None

    @property
    def cursor(self) -> Cursor:
        return native.wrapped(self.raw, self.source.unit)

    @property
    def span(self) -> tuple[int, int]:
        """Byte offsets. What a macro produced starts where the macro's call does."""
        if self._span is None:
            start, end = native.bounds(self.raw)
            self._span = native.offset(start), native.offset(end, "getFileLocation")
        return self._span

    @property
    def written_span(self) -> tuple[int, int]:
        """As `span`, but an argument of a macro is where it was written."""
        start, end = native.bounds(self.raw)
        return native.offset(start, "getFileLocation"), native.offset(end, "getFileLocation")

    @property
    def text(self) -> str:
        start, end = self.written_span
        return self.source.text[start:end]

    @property
    def starts_in_macro(self) -> bool:
        start, _ = native.bounds(self.raw)
        return native.offset(start) != native.offset(start, "getSpellingLocation")

    @property
    def operator(self) -> str:
        """The built-in operator that this applies, if any."""
        if self.kind in (kinds.BINARY, kinds.COMPOUND_ASSIGNMENT):
            return native.binary_operator(self.raw)
        return native.unary_operator(self.raw) if self.kind == kinds.UNARY else ""

    @property
    def constant(self) -> int | None:
        return native.integer_value(self.raw) if self.kind in kinds.EXPRESSIONS else None

    @property
    def referenced(self) -> native.RawCursor:
        """The declaration that this names or calls. A declaration gives itself."""
        if self._referenced is None:
            self._referenced = native.function("getCursorReferenced")(self.raw)
        return self._referenced

    @property
    def operands(self) -> list[Node]:
        return [child for child in self.children if child.kind in kinds.EXPRESSIONS]

    def unwrapped(self) -> Node:
        """This expression without parentheses and implicit conversions."""
        node = self
        while node.kind in _TRANSPARENT and len(node.children) == 1:
            node = node.children[0]
        return node

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        last = self
        while last.children:
            last = last.children[-1]
        return iter(self._order[self._index : last._index + 1])

    def calls(self) -> list[Node]:
        """The calls that running this may make, arguments first. A lambda's body is not run."""
        found = []
        pending = [self]
        while pending:
            node = pending.pop()
            if node.kind == kinds.CALL:
                found.append(node)
            if node.kind not in _NOT_RUN:
                pending += node.children
            elif node.kind == kinds.LAMBDA:
                pending += node.operands  # the initialisers of its captures
        return found[::-1]


def read_tree(cursor: Cursor, source: Source) -> Node:
    root = latest = Node(native.raw(cursor), source, None)
    open_keys = [_identity(root.raw)]  # of `latest` and its ancestors
    made_calls = []
    is_too_deep = False

    def open_capture(initializer: native.RawCursor) -> Node:
        """libclang visits the children of a capture's initialiser, but not the initialiser."""
        owner = latest
        while owner.parent and not _is_reading_captures(owner):
            owner = owner.parent
            open_keys.pop()
        open_keys.append(_identity(initializer))
        node = Node(initializer, source, owner)
        made_calls.extend([node] * (node.kind == kinds.CALL))
        return node

    def visit(child: native.RawCursor, parent: native.RawCursor, _: object) -> int:
        nonlocal is_too_deep, latest
        wanted = parent.statement if parent.kind >= kinds.IMPLICIT else parent.declaration
        if open_keys[-1] != wanted:
            if wanted not in open_keys:
                latest = open_capture(parent)
            while open_keys[-1] != wanted:
                del open_keys[-1]
                latest = latest.parent or root
        elif len(open_keys) > MAX_DEPTH:
            is_too_deep = True
            return 0
        kind = child.kind
        key = child.statement if kind >= kinds.IMPLICIT else child.declaration
        # A constant expression, as in `if constexpr`, is visited twice.
        if key != wanted or kind != latest.kind or kind < kinds.IMPLICIT:
            latest = Node(child, source, latest)
            open_keys.append(key)
            if kind == kinds.CALL:
                made_calls.append(latest)
        return native.RECURSE

    native.function("visitChildren")(root.raw, native.Visitor(visit), None)
    if is_too_deep:
        raise TooDeepError
    for call in filter(_is_elided_copy, made_calls):
        call.kind = kinds.IMPLICIT
    return root


def _is_elided_copy(call: Node) -> bool:
    """Before C++17 the tree has a copy of each temporary, although no compiler makes it."""
    if len(call.children) != 1 or call.referenced.kind in kinds.DECLARATIONS or not call.operands:
        return False
    return native.is_object(call.raw) and native.is_object(call.children[0].raw)


def _is_reading_captures(node: Node) -> bool:
    return node.kind == kinds.LAMBDA and all(c.kind != kinds.COMPOUND for c in node.children)


def _identity(cursor: native.RawCursor) -> int:
    return int(cursor.statement if cursor.kind >= kinds.IMPLICIT else cursor.declaration)
