"""Guess the rounds of a loop whose bound is no constant, from where that bound comes from."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import is_bobox
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Loop
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, read_tree

_SIZES = frozenset(
    {*api.ENVELOPE_SIZES, api.END_OF_STREAM, *"size length empty end cend rend distance".split()}
)
_STRIDES = ("++", "--", "+=", "-=")
_MAX_STEPS = 200  # from a bound back to its origins


class _Size(NamedTuple):
    amount: int
    is_of_data: bool  # or else it comes from a constant


class Estimates:
    """Data of a size that only the running program knows is taken to have `rows` elements."""

    def __init__(self, program: Program, rows: int) -> None:
        self._program = program
        self._data = _Size(rows, True)
        self._calls: dict[Function, dict[Node, None]] = {}
        self._assignments: dict[Node, dict[values.Variable, list[Node]]] = {}
        self._members: dict[int, list[Node]] = {}
        self._sending: dict[Function, bool] = {}
        self._followed: set[Node] = set()

    def note_call(self, call: Node, callee: Function) -> None:
        """Its arguments may bound the callee's loops."""
        self._calls.setdefault(callee, {})[call] = None

    def rounds(self, loop: Loop) -> int:
        """0 if nothing tells."""
        if loop.statement.kind == kinds.RANGE_FOR:
            listed = loop.parts.setup[0].unwrapped() if loop.parts.setup else loop.statement
            is_listed = listed.kind == kinds.INITIALIZER_LIST
            return len(listed.children) if is_listed else self._data.amount
        self._followed.clear()
        size = self._size(loop.parts.condition) if loop.parts.condition else None
        stride = _stride(loop) if size else None
        if size and (stride or size.is_of_data):
            return size.amount // (stride or 1)
        return self._data.amount if self._sends(loop.statement) else 0

    def _size(self, node: Node) -> _Size | None:
        node = calls.bare(node)
        if node.kind == kinds.CALL:
            return self._of_call(node)
        if (value := node.constant) is not None:
            return _Size(value, False) if value > 1 else None
        if node.kind == kinds.NAME and node.referenced.kind == kinds.VALUE_PARAMETER:
            return self._data  # each instance has its own
        if variable := values.variable_of(node):
            return self._largest(self._origins(variable, node))
        if node.kind == kinds.CONDITIONAL:
            test = node.children[0].unwrapped()
            if _chooses_smaller(test, node.children[1]):
                return self._smallest(node.children[1:])
            return self._largest(node.children[1:])
        if node.operator in ("/", ">>", "%", "&") and len(node.children) == 2:
            return self._of_quotient(node.operator, *node.children)
        if node.operator == "*" and (sizes := list(filter(None, map(self._size, node.children)))):
            first, *others = sizes
            is_scaled = others and not (first.is_of_data and others[0].is_of_data)
            product = first.amount * (others[0].amount if is_scaled else 1)
            is_of_data = any(size.is_of_data for size in sizes)
            return _Size(product, is_of_data) if others or is_of_data else None
        if node.operator == "-":
            return self._size(node.children[0]) if len(node.children) == 2 else None
        return self._largest(node.operands) if node.operator else None

    def _of_quotient(self, operator: str, dividend: Node, divisor: Node) -> _Size | None:
        by = divisor.constant
        if operator in "%&":
            return None
        size = self._size(dividend)
        if not size or not by or by < 0:
            return size if size and size.is_of_data else None
        return size._replace(amount=size.amount // by if operator == "/" else size.amount >> by)

    def _of_call(self, call: Node) -> _Size | None:
        callee = self._program.callee(call)
        name, given = calls.called_name(call, callee), calls.arguments(call, callee)
        if name == "min" and given:
            listed = given[0].unwrapped()
            return self._smallest(listed.children if len(given) == 1 else given[:2])
        if name == "max" and given:
            return self._largest(given[0].unwrapped().children if len(given) == 1 else given[:2])
        if name in _SIZES:
            return self._data if (fixed := call.constant) is None else _Size(fixed, False)
        if callee and not (callee.is_in_system_header or is_bobox(callee)) and callee.body:
            self.note_call(call, callee)
            returns = (node for node in callee.body.walk() if node.kind == kinds.RETURN)
            if size := self._largest([value for node in returns for value in node.operands]):
                return size
        is_passed_on = name.startswith("operator") or calls.is_construction(call, callee)
        return self._largest(call.operands) if is_passed_on else None

    def _smallest(self, nodes: list[Node]) -> _Size | None:
        """What is held under a limit is some data's size."""
        sizes = [self._size(node) or self._data for node in nodes]
        return _Size(min(sizes).amount, True) if sizes else None

    def _largest(self, nodes: list[Node]) -> _Size | None:
        fresh = [node for node in nodes if node not in self._followed]
        if len(self._followed) > _MAX_STEPS:
            return None
        self._followed.update(fresh)
        return max(filter(None, map(self._size, fresh)), default=None)

    def _origins(self, variable: values.Variable, use: Node) -> list[Node]:
        """All the values that it is given, in whatever order."""
        *_, function = use, *use.ancestors()
        trees = self._members_around(use) if isinstance(variable, str) else [function]
        found = [value for tree in trees for value in self._assigned(tree).get(variable, ())]
        parameters = calls.parameters(function)
        if variable in parameters and function.kind in kinds.FUNCTIONS:
            callee, position = self._program.function(function.cursor), parameters.index(variable)
            for call in self._calls.get(callee, ()):
                found += calls.arguments(call, callee)[position : position + 1]
        return found

    def _members_around(self, field: Node) -> list[Node]:
        """The trees of the fields and functions of the field's class."""
        owner = native.function("getCursorSemanticParent")(field.referenced)
        if owner.kind in kinds.CLASSES and owner.declaration not in self._members:
            trees = self._members[owner.declaration] = []
            for member in native.children(owner):
                cursor = native.wrapped(member, self._program.unit)
                if member.kind == kinds.FIELD:
                    trees.append(read_tree(cursor, self._program.source_of(cursor)))
                elif member.kind in kinds.FUNCTIONS:
                    trees += filter(None, [self._program.function(cursor).tree])
        return self._members.get(owner.declaration, [])

    def _assigned(self, tree: Node) -> dict[values.Variable, list[Node]]:
        if tree not in self._assignments:
            found = self._assignments[tree] = {}
            for variable, value in _assignments(tree):
                if variable:
                    found.setdefault(variable, []).append(value)
        return self._assignments[tree]

    def _sends(self, code: Node) -> bool:
        for call in code.calls():
            callee = self._program.callee(call)
            if calls.called_name(call, callee) == api.SEND:
                return True
            if callee and callee not in self._sending:
                self._sending[callee] = False
                if not (callee.is_in_system_header or is_bobox(callee)) and callee.body:
                    self._sending[callee] = self._sends(callee.body)
            if callee and self._sending[callee]:
                return True
        return False


def _assignments(tree: Node) -> Iterator[tuple[values.Variable | None, Node]]:
    for field, value in pairwise(tree.children):
        if field.kind == kinds.MEMBER_INITIALIZER:
            yield native.spelling(field.raw), value
    for node in tree.walk():
        if node.kind == kinds.VARIABLE and node.operands:
            yield node.raw.declaration, node.operands[-1]
        elif node.kind == kinds.FIELD and node.operands:
            yield native.spelling(node.raw), node.operands[-1]
        elif node.kind == kinds.BINARY and node.operator == "=":
            yield values.variable_of(node.children[0].unwrapped()), node.children[1]


def _stride(loop: Loop) -> int | None:
    """By which the loop counts a variable of its condition up or down, if it does."""
    assert loop.parts.condition
    tested = set(map(values.variable_of, loop.parts.condition.walk())) - {None}
    for node in loop.statement.walk():
        if node.operator in _STRIDES and values.variable_of(node.children[0].unwrapped()) in tested:
            return abs(node.children[-1].constant or 1)
    return None


def _chooses_smaller(test: Node, then: Node) -> bool:
    """As `a < b ? a : b` does."""
    smaller = {"<": 0, "<=": 0, ">": 1, ">=": 1}.get(test.operator)
    return smaller is not None and test.children[smaller].unwrapped().text == then.unwrapped().text
