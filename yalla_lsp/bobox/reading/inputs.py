"""A box's inputs, and which of them an expression stands for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from clang.cindex import Cursor

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import Box, is_bobox, is_port, name_span
from yalla_lsp.bobox.reading.fields import Fields
from yalla_lsp.bobox.reading.templates import Formula, formula_of
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.statements import without_empty
from yalla_lsp.flow.tree import Node
from yalla_lsp.rewrite.model import Span

_MAX_ALIASES = 16
_LISTED_INDEX = re.compile(r"\s*,\s*(0|[1-9]\d*)\s*[,)]")
_WRAPPERS = (kinds.INITIALIZER_LIST, kinds.IMPLICIT, kinds.NEW, kinds.PACK_EXPANSION)


class Input(NamedTuple):
    key: int | str | Formula  # its index; where a template decides that, its name if it has one

    @property
    def is_pack(self) -> bool:
        return isinstance(self.key, Formula) and self.key.is_pack


class Naming(NamedTuple):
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

    def own(self, wanted: Input) -> Input | None:
        """In the box's own terms, if a base's template parameter stands for it."""
        if isinstance(wanted.key, Formula) and wanted.key.owner is not self._box:
            argument = wanted.key.argument(self._box)
            given = argument and self.resolve(argument, {})
            return self.own(given) if given else None
        return wanted

    def naming(self, wanted: Input, inside: Function | None) -> Naming | None:
        """As the class writes it, or its method `inside`."""
        box = self._box
        if not (own := self.own(wanted)):
            return None
        wanted = own
        for name, getter in self._getters.items():
            if self._of_getter(getter) == wanted:
                scope = ""
                if self._owner is not box and box.has_dependent_base:
                    scope = f"{box.base.type.spelling}::"
                return Naming(
                    name, f"{scope}{api.INPUTS}::{name}()", name_span(box.program, getter)
                )
        index = wanted.key.spelled(inside) if isinstance(wanted.key, Formula) else str(wanted.key)
        by_index = f"{api.BASE}::" * box.has_dependent_base + f"{api.INPUT_TYPE}({index})"
        return Naming(f"input {index}{'...' * wanted.is_pack}", by_index, None) if index else None

    def resolve(self, node: Node, bound: Mapping[values.Variable, object]) -> Input | None:
        """For an index, an arc or a stream. `bound` has the arguments of the function it is in."""
        written, node = node, calls.bare(node)
        is_in_template = node.kind != kinds.CALL and written.unwrapped() is not node
        if is_in_template and _numbers_arc(written, node):
            return None
        is_name = node.kind == kinds.NAME
        if is_name and isinstance(given := bound.get(node.referenced.declaration), Input):
            return given
        if variable := values.variable_of(node):
            return self._of_variable(variable, node, bound)
        if node.kind == kinds.CALL:
            return self._of_call(node, bound)
        if node.kind in _WRAPPERS and node.operands:
            return self.resolve(node.operands[-1], bound)
        if (index := node.constant) is not None:
            return Input(index)
        if is_name and node.referenced.kind == kinds.ENUMERATOR:
            given_value = self._box.tree(native.wrapped(node.referenced, node.source.unit)).operands
            return self.resolve(given_value[-1], bound) if given_value else None
        return Input(formula) if (formula := formula_of(node, self._box)) else None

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
        if calls.is_construction(call, callee) and given:
            if _numbers_arc(call, given[-1]):
                return None
            return self.resolve(given[-1], bound)
        if name == api.TO_ARC and given:
            return self.resolve(given[0], bound)
        if (index := call.constant) is not None:
            return Input(index)
        return self._of_result(callee) if callee and not given else None

    def _of_result(self, callee: Function) -> Input | None:
        """Of a function that does nothing but return an index."""
        if self._depth >= _MAX_ALIASES or callee.is_in_system_header or is_bobox(callee):
            return None
        is_fixed = callee.cursor.is_static_method() or callee.raw.kind == kinds.FUNCTION
        statements = without_empty(callee.body.children) if is_fixed and callee.body else []
        if [statement.kind for statement in statements] != [kinds.RETURN]:
            return None
        self._depth += 1
        found = next((self.resolve(value, {}) for value in statements[0].operands), None)
        self._depth -= 1
        return found

    def _of_getter(self, getter: Cursor) -> Input:
        key = native.raw(getter).declaration
        if key not in self._by_getter:
            index = self._listed_index(getter)
            if index is None and (body := self._box.program.function(getter).body):
                index = _index_in(body)
            self._by_getter[key] = Input(getter.spelling if index is None else index)
        return self._by_getter[key]

    def _listed_index(self, getter: Cursor) -> int | None:
        """The number after its name in the list macro, which is quicker to read than its body."""
        end = name_span(self._box.program, getter).end
        text = self._box.program.source_of(getter).text
        found = _LISTED_INDEX.match(text, end)
        is_listed = text.endswith(api.INPUTS_LIST, 0, text.rfind("(", 0, end))
        return int(found[1]) if found and is_listed else None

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


def _numbers_arc(made: Node, argument: Node) -> bool:
    """Arcs need not be numbered as inputs are."""
    is_number = not native.is_object(argument.raw) and "*" not in argument.cursor.type.spelling
    return is_number and "inarc" in made.cursor.type.get_canonical().spelling


def _index_in(getter: Node) -> int | None:
    """The first expression in it that is a number."""
    parts = (node for node in getter.walk() if node.kind in kinds.EXPRESSIONS)
    made = (kinds.CALL, kinds.FUNCTIONAL_CAST, kinds.IMPLICIT, kinds.INITIALIZER_LIST)
    return next((node.constant for node in parts if node.kind not in made), None)


def _getters(inputs: Cursor) -> dict[str, Cursor]:
    methods = (m for m in native.children(native.raw(inputs)) if m.kind == kinds.METHOD)
    named = {native.spelling(method): method for method in methods}
    named.pop(api.INPUT_BY_NAME, None)
    return {name: native.wrapped(method, inputs.translation_unit) for name, method in named.items()}
