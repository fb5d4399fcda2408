"""The returned expression, written to give just what the call gave."""

from __future__ import annotations

from itertools import takewhile

from clang.cindex import CursorKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import expressions, gcc_warnings, guards, lifetimes, shapes
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.exits import RETURNS_EARLY, Exits
from yalla_lsp.inline.rewriting.passing import Code
from yalla_lsp.inline.rewriting.printer import Expression
from yalla_lsp.inline.rewriting.tokens import Excerpt
from yalla_lsp.inline.rewriting.translation import Translation
from yalla_lsp.syntax.lexer import words

_DRAWS_WARNING = "g++ may warn of the result, once it is written out in this test"


def result_of(exits: Exits, translation: Translation, context: Context) -> Code:
    """The body ends by returning a value. Raises if no expression is exact."""
    assert exits.last
    call, value = context.call, exits.last.operands[-1]
    if exits.guards:
        return _chosen(exits, translation, context)
    if gcc_warnings.would_warn(value.unwrapped(), call.node):
        raise NotInlinableError(_DRAWS_WARNING)
    code = _returned(exits.last, translation)
    result = call.callee.cursor.result_type
    is_steady = context.variance.keeps_type(value.unwrapped(), call.callee.cursor)
    is_same = types.bare_identity(value.unwrapped().cursor.type) == types.bare_identity(result)
    is_exact = is_same and is_steady
    if context.is_whole_statement:
        if not is_same or types.is_class(result):
            raise NotInlinableError("the unused result is still made, which a statement would hide")
        return _discarded(value, code)
    if types.is_class(result):
        return _object(value, code, translation, context)
    if lifetimes.destroys(value, context.analysis):
        raise NotInlinableError(lifetimes.OUTLIVES)
    if code.written.text.startswith("{"):
        raise NotInlinableError("the result is a braced list, which is no expression")
    if types.is_void(result):
        return code
    if types.is_reference(result):
        is_alias = is_exact and expressions.is_place(value.unwrapped())
        # `return name;` may move from the object, or elide its copy, as `return f();` may not.
        is_name = [item.kind for item in code.shape] == [kinds.NAME]
        may_be_moved = types.is_rvalue_reference(result) or (context.is_returned and is_name)
        if may_be_moved or not is_alias:
            raise NotInlinableError("the returned reference could bind to something else")
        return code
    if is_steady and _is_stored(value, context):
        return code
    if is_exact and not _may_show_through(value, context):
        return code
    return code.cast(result, translation.speller)


def _returned(statement: Node, translation: Translation) -> Code:
    value, body = statement.operands[-1], translation.speller.call.body
    rest = Excerpt(value, statement.span[0], body.span[1]).tokens
    written = list(takewhile(lambda token: token.text != ";", rest))
    if written[0].text != "return" or written[-1].end < value.span[1] or written == rest:
        raise NotInlinableError("a macro writes the return statement")
    text = translation.text(value, written[1].start, written[-1].end)
    if expressions.without_conversions(value).operator == ",":
        text = f"({text})"
    # A lone name may have been replaced by any expression.
    is_postfix = text.isidentifier() if len(written) == 2 else expressions.is_postfix(value)
    return Code(Expression(text, is_postfix or text.isalnum()), translation.shape(value))


def _chosen(exits: Exits, translation: Translation, context: Context) -> Code:
    """`if (a) return b; return c;` as `a ? b : c`."""
    assert exits.last
    call, callee = context.call, context.call.callee.cursor
    result, type_ = callee.result_type, types.bare_identity(callee.result_type)
    returns = [*(guard.exit for guard in exits.guards), exits.last]
    if context.is_whole_statement or not types.is_scalar(result):
        raise NotInlinableError(RETURNS_EARLY)
    if any(lifetimes.destroys(node, context.analysis) for node in exits.ending):
        raise NotInlinableError(lifetimes.OUTLIVES)
    if gcc_warnings.is_condition(call.node) and type_ != "bool" and not types.is_pointer(result):
        raise NotInlinableError(_DRAWS_WARNING)
    values = [statement.operands[-1].unwrapped() for statement in returns]
    nulls = [value for value in values if types.is_pointer(result) and _is_null(value)]
    arms = []
    for statement, value in zip(returns, values, strict=True):
        is_same = types.bare_identity(value.cursor.type) == type_ and not _is_bit_field(value)
        is_exact = is_same and context.variance.keeps_type(value, callee)
        # A null takes the type of the other arm.
        is_bare = is_exact or (len(values) == 2 and nulls == [value])
        arm = _returned(statement, translation)
        arms.append(arm if is_bare else arm.cast(result, translation.speller))
    code = arms.pop()
    for guard, arm in reversed(list(zip(exits.guards, arms, strict=True))):
        test = guards.condition(guard, translation)
        operands = (
            shapes.converted(t, c.shape) for t, c in (("bool", test), (type_, arm), (type_, code))
        )
        shape = shapes.operation(kinds.CONDITIONAL, "", type_, *operands)
        code = Code(test.written.choice(arm.written, code.written), shape)
    return code if context.takes_only_value else code.cast(result, translation.speller)


def _is_stored(value: Node, context: Context) -> bool:
    """Whether a pointer goes straight into a variable of the result's type, which converts it."""
    call = context.call.node
    user, type_ = call.parent, types.bare_identity(call.cursor.type)
    if not (
        user
        and types.is_pointer(value.unwrapped().cursor.type)
        and types.is_pointer(call.cursor.type)
    ):
        return False
    if user.kind == kinds.VARIABLE:
        is_plain = types.is_pointer(user.cursor.type) and "auto" not in words(user.text)
        return is_plain and types.bare_identity(user.cursor.type) == type_
    return user.operator == "=" and types.bare_identity(user.cursor.type) == type_


def _is_null(value: Node) -> bool:
    return value.kind in (kinds.INTEGER, kinds.NULL_POINTER, CursorKind.GNU_NULL_EXPR.value)


def _is_bit_field(value: Node) -> bool:
    return bool(value.kind == kinds.MEMBER and value.cursor.referenced.is_bitfield())


def _discarded(value: Node, code: Code) -> Code:
    inner = value.unwrapped()
    if inner.cursor.type.get_canonical().is_volatile_qualified():
        # g++ does not read it through a reference unless the value is used.
        raise NotInlinableError("the unused result is a volatile read, which could be lost")
    # A cast would hide an unused result from clang, and so from the check, but not from g++.
    if (
        types.is_void(inner.cursor.type)
        or expressions.is_assignment(inner)
        or inner.kind == kinds.CALL
    ):
        return code
    return Code(code.written.cast("void"), shapes.cast("void", code.shape))


def _object(value: Node, code: Code, translation: Translation, context: Context) -> Code:
    inner, callee = value.unwrapped(), context.call.callee.cursor
    # Where `return` itself copies or moves, the compiler may elide that, and only there.
    if inner.kind == kinds.CALL and expressions.without_conversions(inner) is not inner:
        raise NotInlinableError("the return statement copies or converts an object")
    if lifetimes.destroys_inside(value, context.analysis):
        raise NotInlinableError(lifetimes.OUTLIVES)
    if code.written.text.startswith("{"):
        type_ = translation.speller.type(callee.result_type)
        return Code(Expression(type_ + code.written.text), code.shape)
    if not context.variance.keeps_type(inner, callee):
        raise NotInlinableError("under other flags, the result may need a conversion")
    return code


def _may_show_through(value: Node, context: Context) -> bool:
    """Whether the caller could tell the variable that a scalar is read from, from a copy of it."""
    inner = value.unwrapped()
    if _is_bit_field(inner):
        return True  # it is promoted differently
    is_read = value.kind == kinds.IMPLICIT and inner.kind not in expressions.LITERALS
    return (is_read or inner.kind == kinds.CONDITIONAL) and not context.takes_only_value
