"""What rules out inlining a call, whatever form the result would take."""

from __future__ import annotations

import re

from clang.cindex import Cursor, CursorKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.call_graph import Dispatch, dispatch
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, TooDeepError, read_tree
from yalla_lsp.inline import declarations
from yalla_lsp.inline.rewriting.tokens import Excerpt
from yalla_lsp.syntax.lexer import words

IN_TEMPLATE = "it is in a template, where it may mean another function for each type"

_WHERE = frozenset(
    "__func__ __FUNCTION__ __PRETTY_FUNCTION__ __builtin_LINE __builtin_COLUMN __builtin_FILE "
    "__builtin_FILE_NAME __builtin_FUNCTION __builtin_source_location".split()
)
_OWN_FRAME = re.compile(
    r"(__builtin_)?(alloca(_with_align\w*|_uninitialized)?|return_address|frame_address|is_constant_evaluated|constant_p)"
    r"|_*(sig)?setjmp|vfork|co_(await|yield|return)|consteval|asm"
)
_OWN_TYPES = frozenset(
    {kinds.LAMBDA, CursorKind.UNION_DECL.value, CursorKind.ENUM_DECL.value, *kinds.CLASSES}
)


class Obstacles:
    """Each answer is a reason, or None."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._callees: dict[Function, str | None] = {}

    def of_call(self, call: Node) -> str | None:
        around = list(call.ancestors())
        if any(map(_is_generic_lambda, around)) or around[-1].cursor.specialized_template:
            return IN_TEMPLATE
        if around[-1].kind == kinds.VARIABLE and all(n.kind != kinds.LAMBDA for n in around):
            return "it initialises a global, which the body might do at another time"
        callee, how = self._program.callee(call), dispatch(self._program, call)
        if not callee or how is Dispatch.POINTER:
            return "the call goes through a pointer"
        if not (name := declarations.callee_name(call)):
            return "it calls an operator, a constructor or a lambda, and not a named function"
        if how is Dispatch.VIRTUAL:
            return f"{callee.name} is virtual, so the body depends on the object"
        if name.kind == kinds.MEMBER and callee.cursor.is_static_method():
            return f"{callee.name} is static, but is called on an object"
        if not declarations.is_library(callee) and self._defaults_to_position(call):
            return "a default argument reports where the call is"
        if callee not in self._callees:
            self._callees[callee] = self._of_callee(callee)
        if reason := self._callees[callee]:
            return reason
        written = Excerpt(call, *call.span)
        if call.span != call.written_span or not written.text.endswith(")"):
            return "the call is inside a macro"
        if any(token.kind == "directive" for token in written.tokens):
            return "the call has a preprocessor directive in it"
        if any(node.kind in (kinds.SIZEOF, kinds.PARAMETER) for node in around):
            return "the call does not run where it is written"
        return None

    def _of_callee(self, callee: Function) -> str | None:
        if declarations.is_library(callee):
            return f"{callee.name} belongs to a library, whose code differs between versions"
        try:
            body, definition = callee.body, callee.definition
        except TooDeepError as error:
            return str(error)
        if not (body and definition):
            return f"the body of {callee.name} is not in this translation unit"
        reason = _of_declaration(callee, definition, body) or self._of_body(definition, body)
        return reason and f"{callee.name} {reason}"

    def _of_body(self, definition: Cursor, body: Node) -> str | None:
        expanded = words(declarations.printed(definition))
        if _WHERE.intersection(expanded):
            return "reports its own name or line, as assert does"
        if special := next(filter(_OWN_FRAME.fullmatch, expanded), None):
            return f"uses {special}, which depends on the function around it"
        for node in body.walk():
            if node.kind in _OWN_TYPES:
                return "defines a lambda or a type, and a copy of that would be another type"
            if node.kind == kinds.VARIABLE and declarations.is_static(node.cursor):
                return f"has the static variable {node.cursor.spelling}, which a copy would split"
            if node.kind == kinds.CALL and self._defaults_to_position(node):
                return "makes a call that reports where it is made"
        return None

    def _defaults_to_position(self, call: Node) -> bool:
        """Whether a default argument is `source_location::current()` or the like."""
        callee = self._program.callee(call)
        if not callee or all(child.span != (0, 0) for child in call.children):
            return False
        for parameter in call.cursor.referenced.get_arguments():
            if _WHERE.intersection(words(declarations.printed(parameter))):
                return True
            default = read_tree(parameter, self._program.source_of(parameter))
            inner = (c for c in default.calls() if self._program.callee(c) is not callee)
            if any(map(self._defaults_to_position, inner)):
                return True
        return False


def _of_declaration(callee: Function, definition: Cursor, body: Node) -> str | None:
    signature = definition.type.get_canonical()
    head = Excerpt(body, definition.location.offset, body.span[0]).tokens
    if any(token.text == "..." for token in head) or signature.is_function_variadic():
        return "takes a variable number of arguments"
    if marks := declarations.attributes(callee) - declarations.HARMLESS_ATTRIBUTES:
        return f"has the attribute {min(marks)}, which its body would lose"
    if body.kind == kinds.TRY:
        return "has a function try block"
    written = Excerpt(body, *body.span)
    if not (written.text.startswith("{") and written.text.endswith("}")):
        return "is defined by a macro"
    if any(token.kind == "directive" for token in written.tokens):
        return "has a preprocessor directive, so only one configuration could be checked"
    return None


def _is_generic_lambda(node: Node) -> bool:
    if node.kind != kinds.LAMBDA:
        return False
    parameters = (child for child in node.children if child.kind == kinds.PARAMETER)
    return any("type-parameter-" in p.cursor.type.get_canonical().spelling for p in parameters)
