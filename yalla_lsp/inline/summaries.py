"""Estimate a function's size and time from its source, on GCC's scale.

GCC counts instructions after its early optimisations. So local variables, casts and constants
are free here, and what costs is arithmetic, branches, calls and each access to memory.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.call_graph import CallSite, Dispatch, Part, call_sites, parts
from yalla_lsp.flow.inlining.model import FRAME_SIZE, FRAME_TIME
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError
from yalla_lsp.inline import declarations, types

_CALL = (1, 10)
_INDIRECT_CALL = (3, 15)
INDIRECTION_SIZE = _INDIRECT_CALL[0] - _CALL[0]
_DIVISION_TIME = 10
_RANGE_FOR_SIZE = 4  # its hidden comparison, increment and bounds
_THROW_SIZE = 7
_ALLOCATION_SIZE = 3
_UNREADABLE_SIZE = 10_000

_SUBSCRIPT = CursorKind.ARRAY_SUBSCRIPT_EXPR.value
_DELETE = CursorKind.CXX_DELETE_EXPR.value
_FREE_OPERATORS = frozenset({"=", ",", "&", "+", "__extension__"})
_PASSING = frozenset({kinds.IMPLICIT, kinds.PARENTHESES, kinds.FUNCTIONAL_CAST})
_NOT_RUN = frozenset({kinds.SIZEOF, *kinds.CLASSES})
# clang evaluates these itself, and so never instantiates their bodies.
_CASTS = frozenset(
    "move forward forward_like move_if_noexcept addressof __addressof as_const".split()
)
_LIBRARY_BUILT_IN = ("__builtin_mem", "__builtin_str", "__builtin_operator_", "__builtin_abort")


@dataclass(frozen=True, eq=False)
class Site:
    callee: Function | None
    dispatch: Dispatch
    node: Node | None  # None for a call that the compiler adds, such as a destructor's
    frequency: float
    loop_depth: int
    size: int
    time: int


@dataclass
class Summary:
    size: float = FRAME_SIZE
    time: float = FRAME_TIME
    is_read: bool = True  # not if it nests too deeply
    sites: list[Site] = field(default_factory=list)
    mentioned: list[Function] = field(default_factory=list)  # whose address it takes
    lambdas: list[Node] = field(default_factory=list)
    # The parameters that bound a loop or are called: much is gained if one is a constant.
    bounding: set[int] = field(default_factory=set)
    called: set[int] = field(default_factory=set)


class Summaries:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.destructors = types.Destructors()
        self._widths: dict[Function, int | None] = {}

    def of_function(self, function: Function) -> Summary:
        try:
            return _Reader(self).read_function(function)
        except TooDeepError:
            return Summary(_UNREADABLE_SIZE, _UNREADABLE_SIZE, is_read=False)

    def of_initializer(self, variable: Node) -> Summary:
        reader = _Reader(self)
        for code in variable.operands[-1:]:
            reader.read_part(Part(code, None, 1.0))
        return reader.summary

    def width(self, callee: Function) -> int | None:
        """How many values a call passes and returns. None if it compiles to no call at all."""
        if callee not in self._widths:
            self._widths[callee] = None if self._is_dissolved(callee) else _width(callee.cursor)
        return self._widths[callee]

    def _is_dissolved(self, callee: Function) -> bool:
        if callee.name.startswith(declarations.BUILT_IN):
            return not callee.name.startswith(_LIBRARY_BUILT_IN)
        if callee.name in _CASTS and not callee.definition:
            return callee.qualified_name.startswith("std::")
        cursor = callee.cursor
        return cursor.is_default_method() and not self.destructors.of(cursor.semantic_parent.type)


class _Reader:
    def __init__(self, summaries: Summaries) -> None:
        self.summary = Summary()
        self._summaries = summaries
        self._program = summaries.program
        self._parameters: dict[int, int] = {}
        self._is_library = False

    def read_function(self, function: Function) -> Summary:
        declared = function.tree.children if function.tree else []
        parameters = (node for node in declared if node.kind == kinds.PARAMETER)
        self._parameters = {node.raw.declaration: i for i, node in enumerate(parameters)}
        self._is_library = declarations.is_library(function)
        for part in parts(function):
            # A library's branches for other configurations are gone before GCC counts.
            is_dead = not part.frequency and self._is_library
            if not is_dead or any(node.kind == kinds.CATCH for node in part.code.ancestors()):
                self.read_part(part)
        for loop in function.graph.loops if function.graph else ():
            if loop.statement.kind == kinds.RANGE_FOR:
                self._add(_RANGE_FOR_SIZE, 1)
            elif loop.parts.condition:
                self.summary.bounding |= self._parameters_in(loop.parts.condition)
        self._read_subobjects(function)
        return self.summary

    def read_part(self, part: Part) -> None:
        code, frequency = part.code, part.frequency
        if part.step and len(part.step.edges) > 1:
            if code.constant is None:
                self._add(len(part.step.edges) - 1, frequency)
            elif self._is_library:
                return
        elif not part.step:
            self._add(1, frequency)  # the store
        for site in call_sites(self._program, part):
            self._read_call(site, part)
        pending = [code]
        while pending:
            node = pending.pop()
            if node.kind == kinds.LAMBDA:
                self.summary.lambdas.append(node)
                pending += node.operands
            elif node.kind not in _NOT_RUN:
                if node.kind != kinds.IMPLICIT:
                    self._read_node(node, part)
                pending += node.children

    def _read_node(self, node: Node, part: Part) -> None:
        kind, frequency = node.kind, part.frequency
        if kind == kinds.NAME:
            self._read_name(node)
        elif kind in (kinds.MEMBER, _SUBSCRIPT):
            self._add(_access_size(node), frequency)
        elif kind in (kinds.BINARY, kinds.COMPOUND_ASSIGNMENT, kinds.UNARY):
            self._read_operator(node, frequency)
        elif kind == kinds.CONDITIONAL:
            self._add(2, frequency)
        elif kind == kinds.VARIABLE:
            self._destroy(node.cursor.type, part)
        elif kind == kinds.THROW:
            self._add(_THROW_SIZE, frequency)
        elif kind in (kinds.NEW, _DELETE):
            self._add(_ALLOCATION_SIZE, frequency, _CALL[1])
            if kind == _DELETE and node.operands:
                self._destroy(node.operands[-1].cursor.type.get_canonical().get_pointee(), part)

    def _read_operator(self, node: Node, frequency: float) -> None:
        operator = node.operator
        is_free = operator in _FREE_OPERATORS and (node.kind == kinds.UNARY or operator in "=,")
        if is_free or node.constant is not None:
            return
        if node.kind == kinds.UNARY and operator == "*":
            self._add(_access_size(node), frequency)
            return
        self._add(1, frequency, _DIVISION_TIME if operator[0] in "/%" else 1)

    def _read_name(self, node: Node) -> None:
        declaration = node.referenced
        if declaration.kind not in kinds.FUNCTIONS:
            return
        user = next((a for a in node.ancestors() if a.kind != kinds.IMPLICIT), node)
        function = self._program.function(node.cursor.referenced)
        if user.kind != kinds.CALL or self._program.callee(user) is not function:
            self.summary.mentioned.append(function)

    def _read_call(self, site: CallSite, part: Part) -> None:
        node = site.node
        if site.callee:
            width = self._summaries.width(site.callee)
        else:
            width = len(node.operands)
            self.summary.called |= self._parameters_in(node.children[0] if node.children else node)
        if width is None:
            self._add(0 if site.callee and site.callee.name in _CASTS else 1, site.frequency)
            return
        self._call(site.callee, site.dispatch, node, site.frequency, site.loop_depth, width)
        user = next((a for a in node.ancestors() if a.kind not in _PASSING), node)
        is_temporary = user.kind not in (kinds.VARIABLE, kinds.RETURN, kinds.NEW, kinds.CONSTRUCTOR)
        if is_temporary and site.callee and _makes_object(site.callee):
            self._destroy(node.cursor.type, part)

    def _read_subobjects(self, function: Function) -> None:
        """libclang shows neither the destructors nor the copies that a class runs for its parts."""
        cursor = function.cursor
        whole = Part(function.tree, None, 1.0) if function.tree else None
        if whole and cursor.kind == CursorKind.DESTRUCTOR:
            for type_ in types.subobjects(cursor.semantic_parent.type):
                self._destroy(type_, whole, cleans_up=False)
        elif whole and cursor.kind == CursorKind.CONSTRUCTOR and cursor.is_default_method():
            for type_ in types.subobjects(cursor.semantic_parent.type):
                twins = (m for m in type_.get_methods() if _role(m) == _role(cursor))
                callee = next(map(self._program.function, twins), None)
                if callee and (width := self._summaries.width(callee)) is not None:
                    self._call(callee, Dispatch.DIRECT, None, 1, 0, width)

    def _destroy(self, type_: Type, part: Part, cleans_up: bool = True) -> None:
        if destructor := self._summaries.destructors.of(type_):
            callee = self._program.function(destructor)
            # The second call is the one that an exception makes.
            for frequency in (part.frequency, 0)[: 1 + cleans_up]:
                self._call(callee, Dispatch.DIRECT, None, frequency, part.loop_depth, 1)

    def _call(
        self,
        callee: Function | None,
        dispatch: Dispatch,
        node: Node | None,
        frequency: float,
        loop_depth: int,
        width: int,
    ) -> None:
        size, time = _CALL if dispatch is Dispatch.DIRECT else _INDIRECT_CALL
        site = Site(callee, dispatch, node, frequency, loop_depth, size + width, time + width)
        self.summary.sites.append(site)
        self.summary.size += site.size
        self.summary.time += frequency * site.time

    def _add(self, size: float, frequency: float, time: float | None = None) -> None:
        self.summary.size += size
        self.summary.time += frequency * (size if time is None else time)

    def _parameters_in(self, code: Node) -> set[int]:
        named = (node.referenced.declaration for node in code.walk() if node.kind == kinds.NAME)
        return {self._parameters[each] for each in named if each in self._parameters}


def _access_size(access: Node) -> float:
    """Of a member, an element or a pointer's target. `a.b[2].c` is one access."""
    is_indexed = access.kind == _SUBSCRIPT and access.children[-1].constant is None
    is_method = access.kind == kinds.MEMBER and access.referenced.kind != kinds.FIELD
    if is_method or not types.is_scalar(access.cursor.type):
        return is_indexed
    root = access
    while root.kind in (kinds.MEMBER, _SUBSCRIPT, kinds.UNARY) and root.operands:
        root = root.operands[0].unwrapped()
    is_parameter = root.kind == kinds.NAME and root.referenced.kind == kinds.PARAMETER
    # GCC expects inlining to remove half of the accesses through parameters.
    return is_indexed + (0.5 if is_parameter or root.kind in (kinds.MEMBER, kinds.THIS) else 1)


def _width(function: Cursor) -> int:
    signature = function.type.get_canonical()
    if signature.kind != TypeKind.FUNCTIONPROTO:
        return 0
    has_object = function.kind != CursorKind.FUNCTION_DECL and not function.is_static_method()
    result = signature.get_result()
    return len(signature.argument_types()) + has_object + (not types.is_void(result))


def _makes_object(callee: Function) -> bool:
    cursor = callee.cursor
    return cursor.kind == CursorKind.CONSTRUCTOR or types.is_class(cursor.result_type)


def _role(method: Cursor) -> tuple[bool, ...]:
    return (
        method.is_default_constructor(),
        method.is_copy_constructor(),
        method.is_move_constructor(),
    )
