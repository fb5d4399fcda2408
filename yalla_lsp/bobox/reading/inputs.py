"""A box's inputs, and which of them an expression stands for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from clang.cindex import Cursor

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import Box, is_port, name_span
from yalla_lsp.bobox.reading.fields import Fields
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.tree import Node
from yalla_lsp.rewrite.model import Span

_MAX_ALIASES = 16


@dataclass(frozen=True)
class Input:
    key: int | str  # its index, or its name where a template's parameter decides the index


@dataclass(frozen=True)
class Naming:
    name: str
    expression: str
    declaration: Span | None


class Inputs:
    def __init__(self, box: Box, fields: Fields) -> None:
        self._box = box
        self._fields = fields
        self._owner = box.owner(api.INPUTS)
        self._getters = _getters(self._owner.members[api.INPUTS][0]) if self._owner else {}
        self._by_getter: dict[int, Input] = {}
        self._by_variable: dict[values.Variable, Input | None] = {}
        self._written: dict[Node, set[values.Variable]] = {}
        self._depth = 0

    def naming(self, wanted: Input) -> Naming:
        box = self._box
        by_index = f"{api.BASE}::" * box.has_dependent_base + f"{api.INPUT_TYPE}({wanted.key})"
        for name, getter in self._getters.items():
            if self._of_getter(getter) == wanted:
                scope = ""
                if self._owner is not box and box.has_dependent_base:
                    scope = f"{box.base.type.spelling}::"
                return Naming(
                    name, f"{scope}{api.INPUTS}::{name}()", name_span(box.program, getter)
                )
        return Naming(f"input {wanted.key}", by_index, None)

    def resolve(self, node: Node, bound: Mapping[values.Variable, object]) -> Input | None:
        """For an index, an arc or a stream. `bound` has the arguments of the function it is in."""
        node = calls.bare(node)
        if variable := values.variable_of(node):
            given = bound.get(variable)
            return given if isinstance(given, Input) else self._of_variable(variable, node, bound)
        if node.kind == kinds.CALL:
            return self._of_call(node, bound)
        if node.kind in (kinds.INITIALIZER_LIST, kinds.IMPLICIT, kinds.NEW) and node.operands:
            return self.resolve(node.operands[-1], bound)
        return None if (index := node.constant) is None else Input(index)

    def _of_call(self, call: Node, bound: Mapping[values.Variable, object]) -> Input | None:
        callee = self._box.program.callee(call)
        name, given = calls.called_name(call, callee), calls.arguments(call, callee)
        if callee and is_port(callee) and not given:
            return self._of_getter(callee.cursor)
        if not callee and not given and call.children and f"{api.INPUTS}::" in call.text:
            scopes = [
                c for c in call.children[0].children if c.cursor.spelling.endswith(api.INPUTS)
            ]
            getters = _getters(scopes[-1].cursor.referenced) if scopes else self._getters
            return self._of_getter(getters[name]) if name in getters else None
        if name == api.INPUT_BY_NAME:
            literals = [n.cursor.spelling.strip('"') for n in call.walk() if n.kind == kinds.STRING]
            getter = self._getters.get(literals[0]) if len(literals) == 1 else None
            return self._of_getter(getter) if getter else None
        if name in ("operator->", "operator*"):
            return self.resolve(call.operands[0], bound)
        if callee and callee.is_constructor and given:
            is_number = "inarc" in call.cursor.type.get_canonical().spelling
            if is_number and given[-1].constant is not None:
                return None  # arcs need not be numbered as inputs are
            return self.resolve(given[-1], bound)
        if name == api.TO_ARC and given:
            return self.resolve(given[0], bound)
        return None if (index := call.constant) is None else Input(index)

    def _of_getter(self, getter: Cursor) -> Input:
        key = native.raw(getter).declaration
        if key not in self._by_getter:
            body = self._box.program.function(getter).body
            parts = (
                [
                    node
                    for node in body.walk()
                    if node.kind not in (kinds.CALL, kinds.FUNCTIONAL_CAST)
                ]
                if body
                else []
            )
            numbers = (node.constant for node in parts)
            index = next((number for number in numbers if number is not None), None)
            self._by_getter[key] = Input(getter.spelling if index is None else index)
        return self._by_getter[key]

    def _of_variable(
        self, variable: values.Variable, use: Node, bound: Mapping[values.Variable, object]
    ) -> Input | None:
        if variable in self._by_variable:
            return self._by_variable[variable]
        if use.referenced.kind == kinds.PARAMETER or self._depth >= _MAX_ALIASES:
            return None
        self._depth += 1
        possible = {self.resolve(value, bound) for value in self._sources(variable, use)}
        self._depth -= 1
        found = possible.pop() if len(possible) == 1 else None
        if not bound:
            self._by_variable[variable] = found
        return found

    def _sources(self, variable: values.Variable, use: Node) -> list[Node]:
        """The expressions that a variable takes its input from; none if it can change."""
        if isinstance(variable, str):
            initializers = self._fields.initializers(variable)
            owner = self._box.owner(variable)
            declared = owner.members[variable][0] if owner else use.cursor
        else:
            declared = native.wrapped(use.referenced, use.source.unit)
            initializers = self._box.tree(declared).operands[-1:]
        kind = declared.type.get_canonical()
        if api.STREAM in kind.spelling and not kind.spelling.endswith("*"):
            made = [call for code in initializers for call in code.calls() if self._is_arc(call)]
            return made or initializers
        if kind.is_const_qualified():
            return initializers
        is_local = values.is_automatic(use.referenced)
        return initializers if is_local and variable not in self._written_around(use) else []

    def _is_arc(self, call: Node) -> bool:
        return calls.called_name(call, self._box.program.callee(call)) == api.TO_ARC

    def _written_around(self, node: Node) -> set[values.Variable]:
        *_, function = node, *node.ancestors()
        if function.kind not in kinds.FUNCTIONS:  # an initialiser that was read on its own
            return {variable for name in function.walk() if (variable := values.variable_of(name))}
        if function not in self._written:
            self._written[function] = set(values.written(function))
        return self._written[function]


def _getters(inputs: Cursor) -> dict[str, Cursor]:
    methods = (m for m in native.children(native.raw(inputs)) if m.kind == kinds.METHOD)
    named = {native.spelling(method): method for method in methods}
    named.pop(api.INPUT_BY_NAME, None)
    return {name: native.wrapped(method, inputs.translation_unit) for name, method in named.items()}
