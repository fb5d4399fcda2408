"""The returned expression, written to give just what the call gave."""

from __future__ import annotations

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions, lifetimes, shapes
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.passing import Code
from yalla_lsp.inline.rewriting.printer import Expression
from yalla_lsp.inline.rewriting.tokens import Excerpt
from yalla_lsp.inline.rewriting.translation import Translation


def result_of(statement: Node, translation: Translation, context: Context) -> Code | None:
    """`statement` returns a value, and ends the body. None if no expression is exact."""
    call, value = context.call, statement.operands[-1]
    written = Excerpt(value, statement.span[0], call.body.span[1] - 1).tokens
    if written[0].text != "return" or written[-1].text != ";":
        return None
    text = translation.text(value, written[1].start, written[-2].end)
    if expressions.without_conversions(value).operator == ",":
        text = f"({text})"
    # A lone name may have been replaced by any expression.
    is_postfix = text.isidentifier() if len(written) == 3 else expressions.is_postfix(value)
    code = Code(Expression(text, is_postfix or text.isalnum()), translation.shape(value))

    result = call.callee.cursor.result_type
    is_exact = types.bare_identity(value.unwrapped().cursor.type) == types.bare_identity(result)
    if context.is_whole_statement:
        return _discarded(value, code) if is_exact and not types.is_class(result) else None
    if types.is_class(result):
        return _object(value, code, translation, context)
    if lifetimes.destroys(value, context.analysis.destructors) or text.startswith("{"):
        return None
    if types.is_void(result):
        return code
    if types.is_reference(result):
        is_alias = is_exact and expressions.is_place(value.unwrapped())
        # `return name;` may move from the object, or elide its copy, as `return f();` may not.
        is_name = [item.kind for item in code.shape] == [kinds.NAME]
        may_be_moved = types.is_rvalue_reference(result) or (context.is_returned and is_name)
        return code if is_alias and not may_be_moved else None
    if is_exact and not _may_show_through(value, context):
        return code
    return code.cast(result, translation.speller)


def _discarded(value: Node, code: Code) -> Code | None:
    inner = value.unwrapped()
    if inner.cursor.type.get_canonical().is_volatile_qualified():
        return None  # g++ does not read it through a reference unless the value is used
    if types.is_void(inner.cursor.type) or expressions.is_assignment(inner):
        return code
    return Code(code.written.cast("void"), shapes.cast("void", code.shape))


def _object(value: Node, code: Code, translation: Translation, context: Context) -> Code | None:
    inner = value.unwrapped()
    # Where `return` itself copies or moves, the compiler may elide that, and only there.
    is_copied = inner.kind == kinds.CALL and expressions.without_conversions(inner) is not inner
    if is_copied or lifetimes.destroys_inside(value, context.analysis.destructors):
        return None
    if not code.written.text.startswith("{"):
        return code
    type_ = translation.speller.type(context.call.callee.cursor.result_type)
    return Code(Expression(type_ + code.written.text), code.shape)


def _may_show_through(value: Node, context: Context) -> bool:
    """Whether the caller could tell the variable that a scalar is read from, from a copy of it."""
    inner = value.unwrapped()
    if inner.kind == kinds.MEMBER and inner.cursor.referenced.is_bitfield():
        return True  # it is promoted differently
    is_read = value.kind == kinds.IMPLICIT and inner.kind not in expressions.LITERALS
    return (is_read or inner.kind == kinds.CONDITIONAL) and not context.takes_only_value
