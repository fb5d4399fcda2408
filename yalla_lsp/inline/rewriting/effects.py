"""What evaluating code reads and writes, to tell whether two evaluations may change places."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from clang.cindex import CursorKind, StorageClass, TLSKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.call_graph import Dispatch, dispatch
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions
from yalla_lsp.inline.rewriting.configurations.variance import Variance
from yalla_lsp.syntax.lexer import words

_MAX_CALL_DEPTH = 12
_MEMORY = 0  # all but the private variables, which go by their declarations

_INERT = frozenset(
    {
        *expressions.LITERALS,
        *expressions.CASTS,
        *kinds.LOOPS - {kinds.RANGE_FOR},  # whose calls to `begin` and the rest are hidden
        *(expressions.STRING, kinds.PARENTHESES, kinds.CONDITIONAL, kinds.THIS, kinds.SIZEOF),
        *(kinds.BINARY, kinds.UNARY, kinds.COMPOUND, kinds.DECLARATION, kinds.RETURN, kinds.EMPTY),
        *(kinds.IF, kinds.SWITCH, kinds.CASE, kinds.DEFAULT, kinds.BREAK, kinds.CONTINUE),
        *(kinds.TYPE_REFERENCE, kinds.TEMPLATE_REFERENCE, CursorKind.NAMESPACE_REF.value),
    }
)


@dataclass(frozen=True)
class Effects:
    reads: frozenset[int] = frozenset()
    writes: frozenset[int] = frozenset()
    may_throw: bool = False

    def __or__(self, other: Effects) -> Effects:
        may_throw = self.may_throw or other.may_throw
        return Effects(self.reads | other.reads, self.writes | other.writes, may_throw)

    def commutes_with(self, other: Effects) -> bool:
        """Two writes never do, since an exception from one would skip the other."""
        both_write = self.writes and other.writes
        return not (both_write or self.writes & other.reads or self.reads & other.writes)

    def seen_from_outside(self) -> Effects:
        return Effects(self.reads & {_MEMORY}, self.writes & {_MEMORY}, self.may_throw)


NONE = Effects()
_READ = Effects(reads=frozenset({_MEMORY}))
_ANYTHING = Effects(frozenset({_MEMORY}), frozenset({_MEMORY}), may_throw=True)


class Analysis:
    """Code that is not understood may do anything."""

    def __init__(self, program: Program, variance: Variance) -> None:
        self._program = program
        self.variance = variance
        self.destructors = types.Destructors()
        self._functions: dict[Function, Effects] = {}
        self._private: dict[Node, set[int]] = {}
        self._depth = 0

    def of(self, code: Node) -> Effects:
        *_, root = code, *code.ancestors()
        if root not in self._private:
            self._private[root] = _private_variables(root, self.variance)
        total = NONE
        for node in code.walk():
            total |= self._of_node(node, self._private[root])
        return total

    def of_operand(self, code: Node) -> Effects:
        """As `of`, except that merely naming an object for the operation does nothing."""
        named = code.unwrapped()
        if named.kind == kinds.MEMBER and named.referenced.kind == kinds.METHOD:
            owner = expressions.object_of(named)
            return self.of_operand(owner) if owner else NONE
        is_updated = code.parent and code.parent.kind == kinds.COMPOUND_ASSIGNMENT
        if expressions.is_fixed_place(named) and not (is_updated or expressions.is_read(named)):
            return NONE
        return self.of(code)

    def of_function(self, function: Function) -> Effects:
        if function not in self._functions and self._depth < _MAX_CALL_DEPTH:
            self._functions[function] = _ANYTHING  # which is what a recursive call gets
            self._depth += 1
            with contextlib.suppress(TooDeepError):
                if function.body and not self.variance.may_act_otherwise(function):
                    self._functions[function] = self.of(function.body).seen_from_outside()
            self._depth -= 1
        return self._functions.get(function, _ANYTHING)

    def _of_node(self, node: Node, private: set[int]) -> Effects:
        kind = node.kind
        if expressions.is_assignment(node):
            target = node.children[0].unwrapped()
            variable = target.referenced.declaration if target.kind == kinds.NAME else _MEMORY
            return Effects(writes=frozenset({variable if variable in private else _MEMORY}))
        if kind == kinds.NAME and node.referenced.declaration not in private:
            is_variable = node.referenced.kind not in kinds.FUNCTIONS
            if is_variable and self.variance.is_declared_conditionally(node.cursor.spelling):
                return _READ | _of_access(node, private)  # though it may be a constant now
        if kind in (kinds.NAME, kinds.MEMBER, expressions.SUBSCRIPT) or (
            kind == kinds.UNARY and node.operator == "*"
        ):
            return _of_access(node, private)
        if kind == kinds.CALL:
            return self._of_call(node)
        if kind == kinds.BINARY and node.operator in (".*", "->*"):
            return _ANYTHING
        if kind == kinds.IMPLICIT:
            return NONE if len(node.children) == 1 or node.constant is not None else _ANYTHING
        if kind in (kinds.VARIABLE, kinds.INITIALIZER_LIST):
            type_ = node.cursor.type
            is_inert = type_.is_pod() and not self.variance.may_destroy_otherwise(node)
            return NONE if types.is_reference(type_) or is_inert else _ANYTHING
        return NONE if kind in _INERT else _ANYTHING

    def _of_call(self, call: Node) -> Effects:
        callee = self._program.callee(call)
        if not callee or dispatch(self._program, call) is not Dispatch.DIRECT:
            return _ANYTHING
        if callee.cursor.kind == CursorKind.CONSTRUCTOR:  # its member initialisers are hidden
            is_trivial = callee.cursor.is_default_method() and call.cursor.type.is_pod()
            return _READ if is_trivial else _ANYTHING
        if expressions.makes_object(call) and self.destructors.of(call.cursor.type):
            return _ANYTHING
        return _ANYTHING if callee.cursor.is_default_method() else self.of_function(callee)


def _of_access(node: Node, private: set[int]) -> Effects:
    type_ = node.cursor.type.get_canonical()
    if type_.is_volatile_qualified() or "va_list" in type_.spelling:
        return _ANYTHING
    if node.kind not in (kinds.NAME, kinds.MEMBER):
        return _READ
    declaration = node.referenced
    if declaration.declaration in private:
        return Effects(reads=frozenset({declaration.declaration}))
    if declaration.kind not in (*expressions.VARIABLES, kinds.FIELD) or node.constant is not None:
        return NONE
    return _READ if node.cursor.referenced.tls_kind == TLSKind.NONE else _ANYTHING


def _private_variables(function: Node, variance: Variance) -> set[int]:
    """The scalar variables that no pointer, reference or lambda can reach, in any configuration."""
    nodes = list(function.walk())
    # libclang hides what a capture is initialised from.
    lambdas = (node for node in nodes if node.kind == kinds.LAMBDA)
    captured = {word for node in lambdas for word in words(node.text.partition("{")[0])}
    captured.update(*(variance.words_in(code.text) for code in variance.doubtful_code(function)))
    owners = {
        node.raw.declaration: _lambda_around(node)
        for node in nodes
        if node.kind in (kinds.VARIABLE, kinds.PARAMETER)
        and types.is_scalar(node.cursor.type)
        and node.cursor.storage_class not in (StorageClass.STATIC, StorageClass.EXTERN)
        and node.cursor.tls_kind == TLSKind.NONE
        and node.cursor.spelling not in captured
    }
    private = set(owners)
    for node in nodes:
        variable = node.referenced.declaration if node.kind == kinds.NAME else None
        if variable in private and (_escapes(node) or _lambda_around(node) is not owners[variable]):
            private.remove(variable)
    return private


def _escapes(place: Node) -> bool:
    user = expressions.user_of(place)
    if not user or expressions.is_read(place):
        return False
    if not expressions.is_assignment(user):
        return True
    outer = expressions.user_of(user)
    is_statement = outer and outer.kind in (kinds.COMPOUND, kinds.IF, kinds.FOR, kinds.WHILE)
    is_postfix = user.kind == kinds.UNARY and user.span[0] == place.span[0] != user.span[1]
    return not (is_statement or (is_postfix and not user.starts_in_macro)) and _escapes(user)


def _lambda_around(node: Node) -> Node | None:
    return next((outer for outer in node.ancestors() if outer.kind == kinds.LAMBDA), None)
