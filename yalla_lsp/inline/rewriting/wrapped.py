"""Inline a call as a lambda that is called where it stands.

    y = sign(next());       y = [](int v) -> int { if (v < 0) return -1; ... }(next());

This needs no analysis, since the language passes the arguments to it just as to the function.
"""

from __future__ import annotations

from collections.abc import Iterator

from clang.cindex import ExceptionSpecificationKind

from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import shapes
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.model import Draft
from yalla_lsp.inline.rewriting.passing import Passed, passed_arguments, passed_object
from yalla_lsp.inline.rewriting.printer import Lambda
from yalla_lsp.inline.rewriting.spelling import Speller
from yalla_lsp.inline.rewriting.translation import Translation
from yalla_lsp.rewrite.model import Edit

_NEVER_THROWING = (
    ExceptionSpecificationKind.BASIC_NOEXCEPT,
    ExceptionSpecificationKind.DYNAMIC_NONE,
)
_UNCONDITIONAL = (*_NEVER_THROWING, ExceptionSpecificationKind.NONE)


def wrapped_drafts(speller: Speller, context: Context) -> Iterator[Draft]:
    call, analysis = context.call, context.analysis
    is_conditional = call.callee.cursor.exception_specification_kind not in _UNCONDITIONAL
    if is_conditional and analysis.of_function(call.callee).may_throw:
        raise NotInlinableError(f"{call.callee.name} has a conditional noexcept")
    arguments = passed_arguments(speller, analysis)
    if not call.object:
        captures_this = call.has_object and bool(call.uses(None))
        yield _draft(speller, context, arguments, captures_this)
    if call.has_object:
        owner = passed_object(speller, analysis)
        # As an argument, the object would no longer be evaluated before the others.
        if not all(owner.effects.commutes_with(argument.effects) for argument in arguments):
            raise NotInlinableError("the object and an argument may affect one another")
        yield _draft(speller, context, [owner, *arguments], captures_this=False)


def _draft(speller: Speller, context: Context, passed: list[Passed], captures_this: bool) -> Draft:
    node, body, callee = context.call.node, context.call.body, context.call.callee.cursor
    translation = Translation(speller, [], passed, {})
    code = Lambda(
        captures_this,
        [variable for variable, _ in translation.variables],
        callee.exception_specification_kind in _NEVER_THROWING,
        speller.type(callee.result_type),
        translation.text(body, body.span[0] + 1, body.span[1] - 1),
    )
    text = context.printer(node).call(code)
    if context.token_before(node.span[0]).text in ("[", "delete"):
        text = f"({text})"
    shape = shapes.invoked(
        callee.result_type,
        *(shapes.variable(each.name, each.type_identity) for each in passed),
        translation.shape(body),
        *(each.initial.shape for each in passed),
    )
    return context.draft({node: shape}, Edit(*node.span, text))
