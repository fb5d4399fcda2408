"""The functions of a translation unit. Each is read when first needed, and only once."""

from __future__ import annotations

import os
import re
from functools import cached_property

from clang.cindex import Cursor, PrintingPolicy, PrintingPolicyProperty, TranslationUnit

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Graph, build_graph
from yalla_lsp.flow.tree import Node, Source, read_tree

_NO_RETURN = re.compile(r"noreturn|_Noreturn")


class Program:
    """Valid until the unit is parsed again."""

    def __init__(self, unit: TranslationUnit) -> None:
        self.unit = unit
        self._sources: dict[str, Source] = {}
        self._functions: dict[int, Function] = {}  # by any of their declarations
        self._callees: dict[Node, Function | None] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            text = native.file_text(self.unit, path)
            self._sources[path] = Source(self.unit, os.path.normpath(path), text)
        return self._sources[path]

    def texts(self) -> dict[str, str]:
        """Of the files that were read so far."""
        return {source.path: source.text for source in self._sources.values() if source.text}

    def source_of(self, cursor: Cursor) -> Source:
        file = cursor.location.file
        return self.source(file.name if file else "")

    def function(self, cursor: Cursor) -> Function:
        """The same object for every declaration of a function."""
        first = cursor.canonical
        key = native.raw(first).declaration
        if key not in self._functions:
            self._functions[key] = Function(self, first)
        return self._functions[key]

    def callee(self, call: Node) -> Function | None:
        """None for a call through a pointer, or one that depends on a template parameter."""
        if call not in self._callees:
            self._callees[call] = self._function_at(call.referenced)
        return self._callees[call]

    def _function_at(self, declaration: native.RawCursor) -> Function | None:
        if declaration.kind not in kinds.FUNCTIONS:
            return None
        key = declaration.declaration
        if key not in self._functions:
            self._functions[key] = self.function(native.wrapped(declaration, self.unit))
        return self._functions[key]


class Function:
    def __init__(self, program: Program, cursor: Cursor) -> None:
        self.program = program
        self.cursor = cursor
        self.name: str = cursor.spelling

    @cached_property
    def qualified_name(self) -> str:
        return qualified_name(self.cursor)

    @cached_property
    def is_constructor(self) -> bool:
        return bool(native.raw(self.cursor).kind == kinds.CONSTRUCTOR)

    @cached_property
    def parameter_count(self) -> int:
        children = self.cursor.get_children()
        return sum(native.raw(child).kind == kinds.PARAMETER for child in children)

    @cached_property
    def definition(self) -> Cursor | None:
        found: Cursor | None = self.cursor.get_definition()
        return found

    @cached_property
    def is_in_system_header(self) -> bool:
        return bool((self.definition or self.cursor).location.is_in_system_header)

    @cached_property
    def tree(self) -> Node | None:
        """The whole definition. Raises `TooDeepError`."""
        if not self.definition:
            return None
        return read_tree(self.definition, self.program.source_of(self.definition))

    @cached_property
    def body(self) -> Node | None:
        children = self.tree.children if self.tree else []
        return next((c for c in children if c.kind in (kinds.COMPOUND, kinds.TRY)), None)

    @cached_property
    def graph(self) -> Graph | None:
        return build_graph(self.body) if self.body else None

    @cached_property
    def is_inline(self) -> bool:
        return bool((self.definition or self.cursor).is_function_inlined())

    @cached_property
    def is_constexpr(self) -> bool:
        return bool(re.search(r"\bconst(expr|eval)\b", self._declaration.partition("(")[0]))

    @cached_property
    def is_empty(self) -> bool:
        if self.cursor.is_default_method():
            return True
        if not self.definition:
            return False
        # Not through `tree`, which would read the whole of every callee.
        parts = [(native.raw(part).kind, part) for part in self.definition.get_children()]
        bodies = [part for kind, part in parts if kind == kinds.COMPOUND]
        return bool(bodies) and not list(bodies[0].get_children())

    @cached_property
    def never_returns(self) -> bool:
        return bool(_NO_RETURN.search(self._declaration + self.cursor.type.spelling))

    @cached_property
    def _declaration(self) -> str:
        policy = PrintingPolicy.create(self.cursor)
        policy.set_property(PrintingPolicyProperty.TerseOutput, 1)
        return str(self.cursor.pretty_printed(policy))


def qualified_name(cursor: Cursor) -> str:
    names = []
    scope: Cursor | None = cursor
    while scope and not scope.kind.is_translation_unit():
        names.append(scope.spelling)
        scope = scope.semantic_parent
    return "::".join(name for name in reversed(names) if name)
