"""Reduce code to what it means, so that a copy can be compared with its original.

A shape keeps each operation, the declaration behind each name, each constant's value and the
type that each operand is converted to. It drops spelling, macros and parentheses.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest

from clang.cindex import Cursor, CursorKind, LinkageKind, conf

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions
from yalla_lsp.inline.rewriting.model import Item, Shape
from yalla_lsp.inline.rewriting.tokens import as_written

THIS = [Item(kinds.THIS, name="this")]

_WORD = re.compile(r"[^][, ]+")
_END = Item(-1)
_CONVERTED = -2
_ADDRESS = Item(kinds.UNARY, "&")
_POINTEE = Item(kinds.UNARY, "*")
_REFERENCES = range(40, 51)
_ATTRIBUTES = range(400, 500)
_TYPEID = CursorKind.CXX_TYPEID_EXPR.value
_CONSTRUCTIONS = (kinds.INITIALIZER_LIST, kinds.CALL)
# An edit moves the offsets in local names, and deepens the loops that number hidden variables.
_POSITIONS = re.compile(r"@\d+|(?<=^__begin)\d+|(?<=^__end)\d+|(?<=^__range)\d+")


@dataclass(frozen=True)
class Shaper:
    """Gives the shape that code will have once these changes are made to it."""

    replaced: Mapping[Node, Shape] = field(default_factory=dict)
    values: Mapping[int, Shape] = field(default_factory=dict)  # by the parameter's declaration
    renamed: Mapping[str, str] = field(default_factory=dict)
    this: Shape = field(default_factory=lambda: THIS)
    may_move: bool = False  # to other lines, so that `__LINE__` changes

    def of(self, node: Node) -> Shape:
        if node in self.replaced:
            return self.replaced[node]
        kind = node.kind
        if kind in _REFERENCES or kind in _ATTRIBUTES:
            is_operand = node.parent and node.parent.kind == _TYPEID
            return [Item(kind, type=types.identity(node.cursor.type))] if is_operand else []
        if _is_transparent(node):
            return self.of(node.operands[0])
        if kind in expressions.VARIABLES:
            name = self._local_name(node)
            initial = node.operands[-1:] if kind != kinds.PARAMETER else []
            return variable(name, types.identity(node.cursor.type), *map(self.of, initial))
        if kind in kinds.EXPRESSIONS:
            return self._of_expression(node)
        result = types.identity(node.cursor.result_type) if kind in kinds.FUNCTIONS else ""
        return _tree(Item(kind, type=result), map(self._of_child, node.children))

    def _of_expression(self, node: Node) -> Shape:
        kind, cursor = node.kind, node.cursor
        if kind == kinds.THIS:
            return self.this
        if _is_constant(node):
            value = None if self.may_move and node.starts_in_macro else _value(node)
            return [Item(kinds.INTEGER, value, types.bare_identity(cursor.type), node.text)]
        if kind == kinds.NAME:
            return self._of_name(node)
        if kind == kinds.MEMBER:
            owner = expressions.object_of(node)
            shape = self.of(owner) if owner else self.this
            is_arrow = not owner or types.is_pointer(owner.cursor.type)
            return [_declared(kind, cursor), *(pointee(shape) if is_arrow else shape), _END]
        if kind == kinds.UNARY and node.operator in "&*":
            return (address if node.operator == "&" else pointee)(self.of(node.children[0]))
        if kind == kinds.STATIC_CAST:
            return cast(types.bare_identity(cursor.type), self.of(node.operands[-1]))
        if kind == kinds.CALL and cursor.spelling == "operator->":  # written out or not
            first = node.children[0]
            owner = first if expressions.is_overloaded_arrow(node) else expressions.object_of(first)
            return _tree(_declared(kind, cursor), [self.of(owner) if owner else self.this])
        head = _declared(kind, cursor) if kind == kinds.CALL else Item(kind, node.operator)
        head = head._replace(type=types.bare_identity(cursor.type))
        return [head, *(item for child in node.children for item in self._of_child(child)), _END]

    def _of_child(self, node: Node) -> Shape:
        if node.kind not in kinds.EXPRESSIONS or expressions.is_statement(node):
            return self.of(node)
        return converted(types.bare_identity(node.cursor.type), self.of(node))

    def _of_name(self, node: Node) -> Shape:
        declaration, cursor = node.referenced, node.cursor
        if declaration.declaration in self.values:
            return self.values[declaration.declaration]
        if declaration.kind in expressions.VARIABLES and _is_local(cursor.referenced):
            return local(self._local_name(node))
        return [_declared(kinds.NAME, cursor)]

    def _local_name(self, node: Node) -> str:
        name = as_written(node.cursor.spelling)
        return _WORD.sub(
            lambda word: self.renamed.get(word[0], word[0]), name
        )  # it may be `[a, b]`


def local(name: str) -> Shape:
    return [Item(kinds.NAME, _POSITIONS.sub("", name), name=name)]


def variable(name: str, type_: str, *initial: Shape) -> Shape:
    return _tree(Item(kinds.VARIABLE, name, type_, name), initial)


def statement(kind: int, *parts: Shape) -> Shape:
    return _tree(Item(kind), parts)


def operation(kind: int, operator: str, type_: str, *operands: Shape) -> Shape:
    return _tree(Item(kind, operator, type_), operands)


def converted(type_: str, operand: Shape) -> Shape:
    """As an operation or a statement takes it."""
    return [Item(_CONVERTED, type=type_), *operand]


def cast(type_: str, operand: Shape) -> Shape:
    return _tree(Item(kinds.STATIC_CAST, type=type_), [operand])


def address(place: Shape) -> Shape:
    return place[1:-1] if place[0] == _POINTEE else _tree(_ADDRESS, [place])


def pointee(pointer: Shape) -> Shape:
    return pointer[1:-1] if pointer[0] == _ADDRESS else _tree(_POINTEE, [pointer])


def difference(expected: Shape, actual: Shape) -> str | None:
    for wanted, found in zip_longest(expected, actual, fillvalue=Item(0)):
        meaning = found.meaning if wanted.meaning is None else wanted.meaning
        if (wanted.kind, meaning, wanted.type) == found[:3]:
            continue
        if name := wanted.name or found.name:
            return f"{name} would mean something else here"
        return "an expression would have another type or form here"
    return None


def _tree(head: Item, parts: Iterable[Shape]) -> Shape:
    return [head, *(item for part in parts for item in part), _END]


def _is_transparent(node: Node) -> bool:
    if len(node.operands) != 1:
        return False
    if node.kind == kinds.NAME:  # a template's parameter holds its value
        return node.operands[0].written_span == node.written_span
    if node.kind == kinds.FUNCTIONAL_CAST:  # `T{a, b}` means what `{a, b}` does as a T
        inner = node.operands[0].unwrapped()
        return inner.kind in _CONSTRUCTIONS and expressions.makes_object(inner)
    return node.unwrapped() is not node


def _is_constant(node: Node) -> bool:
    if node.kind in (kinds.SIZEOF, kinds.IMPLICIT):
        return node.constant is not None
    return node.kind in expressions.LITERALS or node.kind == expressions.STRING


def _value(constant: Node) -> str:
    if constant.kind == expressions.STRING:
        return str(constant.cursor.spelling)
    if constant.kind != expressions.FLOATING:
        return str(constant.constant)
    as_double = conf.lib["clang_EvalResult_getAsDouble"]
    as_double.restype = ctypes.c_double
    result = native.function("Cursor_Evaluate")(constant.raw)
    value = as_double(ctypes.c_void_p(result))
    native.function("EvalResult_dispose")(result)
    return str(value)


def _declared(kind: int, use: Cursor) -> Item:
    declaration = use.referenced
    if declaration is None or (
        kind == kinds.CALL and declaration.kind.value not in kinds.FUNCTIONS
    ):
        return Item(kind)
    return Item(kind, _POSITIONS.sub("", declaration.get_usr()), name=declaration.spelling)


def _is_local(declaration: Cursor) -> bool:
    scope = declaration.semantic_parent
    is_in_function = scope is not None and scope.kind.value in kinds.FUNCTIONS
    return is_in_function and declaration.linkage != LinkageKind.EXTERNAL
