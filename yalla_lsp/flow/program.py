"""The functions of a translation unit. Each is read when first needed, and only once."""

from __future__ import annotations

import os
import re
import sys

from clang.cindex import Cursor, PrintingPolicy, PrintingPolicyProperty, TranslationUnit

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.graph import Graph, build_graph
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.tree import MAX_DEPTH, Node, Source, read_tree

_FRAMES_PER_LEVEL = 20  # of a tree, in a recursion that also descends into callees
_NO_RETURN = re.compile(r"noreturn|_Noreturn")


class Program:
    """Valid until the unit is parsed again."""

    def __init__(self, unit: TranslationUnit) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * MAX_DEPTH))
        self.unit = unit
        self._sources: dict[str, Source] = {}
        self._files: dict[int, Source] = {}
        self._functions: dict[int, Function] = {}  # by any of their declarations
        self._scopes: dict[int, str] = {}
        self._callees: dict[Node, Function | None] = {}

    def source(self, path: str) -> Source:
        if path not in self._sources:
            text = native.file_text(self.unit, path)
            self._sources[path] = Source(self.unit, os.path.normpath(path), text)
        return self._sources[path]

    def texts(self) -> dict[str, str]:
        """Of the files that were read so far."""
        return {source.path: source.text for source in self._sources.values() if source.text}

    @cached_property
    def files(self) -> set[str]:
        """The real path of each that the unit reads."""
        included = (inclusion.include.name for inclusion in self.unit.get_includes())
        return set(map(os.path.realpath, {self.unit.spelling, *included}))

    def source_of(self, cursor: Cursor) -> Source:
        if (file := native.file_of(native.raw(cursor))) not in self._files:
            self._files[file] = self.source(native.file_name(file))
        return self._files[file]

    def function(self, cursor: Cursor) -> Function:
        """The same object for every declaration of a function."""
        return self._function(native.raw(cursor))

    def _function(self, declaration: native.RawCursor) -> Function:
        known = self._functions
        if (key := declaration.declaration) not in known:
            first = native.function("getCanonicalCursor")(declaration)
            if first.declaration not in known:
                known[first.declaration] = Function(self, first)
            known[key] = known[first.declaration]
        return known[key]

    def callee(self, call: Node) -> Function | None:
        """None for a call through a pointer, or one that depends on a template parameter."""
        if call not in self._callees:
            declared = call.referenced
            is_function = declared.kind in kinds.FUNCTIONS
            self._callees[call] = self._function(declared) if is_function else None
        return self._callees[call]

    def only_candidate(self, call: Node) -> Function | None:
        """For a call that depends on a template parameter, if its name has no overloads."""
        names = call.children[0].referenced if call.children else None
        if not names or names.kind != kinds.OVERLOADS:
            return None
        first = native.function("getOverloadedDecl")(names, 0)
        is_alone = native.function("getNumOverloadedDecls")(names) == 1
        return self._function(first) if is_alone and first.kind in kinds.FUNCTIONS else None

    def name_of(self, scope: native.RawCursor) -> str:
        """A declaration's qualified name."""
        if scope.kind not in kinds.DECLARATIONS:
            return ""
        if scope.declaration not in self._scopes:
            outer = self.name_of(native.function("getCursorSemanticParent")(scope))
            self._scopes[scope.declaration] = "::".join(
                filter(None, (outer, native.spelling(scope)))
            )
        return self._scopes[scope.declaration]


class Function:
    def __init__(self, program: Program, raw: native.RawCursor) -> None:
        self.program = program
        self.raw = raw
        self.name = native.spelling(raw)

    @cached_property
    def cursor(self) -> Cursor:
        return native.wrapped(self.raw, self.program.unit)

    @cached_property
    def qualified_name(self) -> str:
        scope = self.program.name_of(native.function("getCursorSemanticParent")(self.raw))
        return f"{scope}::{self.name}" if scope else self.name

    @cached_property
    def is_constructor(self) -> bool:
        return bool(self.raw.kind == kinds.CONSTRUCTOR)

    @cached_property
    def parameter_count(self) -> int:
        if (count := native.function("Cursor_getNumArguments")(self.raw)) >= 0:
            return int(count)
        return sum(child.kind == kinds.PARAMETER for child in native.children(self.raw))

    @cached_property
    def is_from_template(self) -> bool:
        pattern = native.function("getSpecializedCursorTemplate")(self.raw)
        return bool(pattern.kind == kinds.FUNCTION_TEMPLATE)

    @cached_property
    def is_instance(self) -> bool:
        """Of a function template, or of a member of a class template."""
        return native.function("getSpecializedCursorTemplate")(self.raw).kind in kinds.FUNCTIONS

    @cached_property
    def definition(self) -> Cursor | None:
        found = native.definition(self.raw)
        return native.wrapped(found, self.program.unit) if found else None

    @cached_property
    def is_in_system_header(self) -> bool:
        return native.is_in_system_header(native.definition(self.raw) or self.raw)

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
    def is_lambda(self) -> bool:
        return self.name == "operator()" and "(lambda" in self.cursor.semantic_parent.spelling

    @cached_property
    def is_constexpr(self) -> bool:
        """As it is declared: from C++17 on, a lambda is so of itself."""
        return (
            self.is_inline
            and not self.is_lambda
            and bool(re.search(r"\bconst(expr|eval)\b", self._declaration.partition("(")[0]))
        )

    @cached_property
    def is_empty(self) -> bool:
        if self.cursor.is_default_method():
            return True
        if not self.definition:
            return False
        # Not through `tree`, which would read the whole of every callee.
        parts = native.children(native.raw(self.definition))
        bodies = [part for part in parts if part.kind == kinds.COMPOUND]
        return bool(bodies) and all(c.kind == kinds.EMPTY for c in native.children(bodies[0]))

    @cached_property
    def never_returns(self) -> bool:
        return bool(_NO_RETURN.search(self._declaration + self.cursor.type.spelling))

    @cached_property
    def _declaration(self) -> str:
        policy = PrintingPolicy.create(self.cursor)
        policy.set_property(PrintingPolicyProperty.TerseOutput, 1)
        return str(self.cursor.pretty_printed(policy))
