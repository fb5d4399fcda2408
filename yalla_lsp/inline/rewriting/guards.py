"""Lay out a body's statements, with `if (done) return; rest` as `if (!done) { rest }`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import expressions, shapes
from yalla_lsp.inline.rewriting.exits import Guard
from yalla_lsp.inline.rewriting.model import Shape
from yalla_lsp.inline.rewriting.passing import Code
from yalla_lsp.inline.rewriting.printer import Block, Expression
from yalla_lsp.inline.rewriting.tokens import tokens
from yalla_lsp.inline.rewriting.translation import Translation
from yalla_lsp.syntax.lexer import group_end

_OPPOSITES = {"==": "!=", "!=": "=="}  # `<` and `>=` are not, for a NaN


def nested(
    statements: list[Node], guards: list[Guard], span: tuple[int, int], translation: Translation
) -> tuple[Block, Shape]:
    """`span` is the text of the statements, with the comments around them."""
    body = translation.speller.call.body
    if not guards:
        shape = [item for node in statements for item in translation.shape(node)]
        cuts = [span[0], *_shared_lines(statements), span[1]]
        return Block([translation.text(body, *part) for part in pairwise(cuts)]), shape
    guard, *later = guards
    index, (start, end) = statements.index(guard.statement), guard.statement.span
    if body.source.text[end - 1] != "}":
        end = tokens(body.source.text, end, span[1])[0].end  # its semicolon
    head, shape = nested(statements[:index], [], (span[0], start), translation)
    rest, rest_shape = nested(statements[index + 1 :], later, (end, span[1]), translation)
    test = _negated(guard, translation)
    block = shapes.statement(kinds.COMPOUND, rest_shape)
    shape += shapes.statement(kinds.IF, shapes.converted("bool", test.shape), block)
    return Block(head.parts, (test.written, rest)), shape


def condition(guard: Guard, translation: Translation) -> Code:
    start, end = _condition_span(guard)
    text = translation.text(guard.condition, start, end)
    is_postfix = expressions.is_postfix(guard.condition) and len(tokens(guard.condition.text)) > 1
    return Code(
        Expression(text, is_postfix or text.isidentifier()), translation.shape(guard.condition)
    )


def _shared_lines(statements: list[Node]) -> Iterator[int]:
    """Where a statement follows another in one line, which g++ may call misleading."""
    for first, second in pairwise(statements):
        text, start = first.source.text, second.span[0]
        for last in tokens(text, first.span[0], start)[-1:]:
            if last.text in (";", "}") and "\n" not in text[last.end : start]:
                yield start


def _condition_span(guard: Guard) -> tuple[int, int]:
    text = guard.statement.source.text
    _, opening, *_ = tokens(text, *guard.statement.span)
    if opening.text != "(":
        raise NotInlinableError("the body returns from an if constexpr")
    inside = tokens(text, opening.end, group_end(text, opening.start) - 1)
    return inside[0].start, inside[-1].end


def _negated(guard: Guard, translation: Translation) -> Code:
    test, (start, end) = expressions.without_conversions(guard.condition), _condition_span(guard)
    plain = condition(guard, translation)
    if test.operator == "!" and test.source.text[start] == "!":
        text = translation.text(test, start + 1, end).lstrip()
        return Code(Expression(text), translation.shape(test.children[0]))
    if (opposite := _OPPOSITES.get(test.operator)) and types.is_scalar(
        test.children[0].cursor.type
    ):
        *_, sign = tokens(test.source.text, start, test.children[1].span[0])
        if sign.text == test.operator:
            sides = (
                translation.text(test, *span) for span in ((start, sign.start), (sign.end, end))
            )
            shape = [plain.shape[0]._replace(meaning=opposite), *plain.shape[1:]]
            return Code(Expression(opposite.join(sides)), shape)
    shape = shapes.operation(kinds.UNARY, "!", "bool", shapes.converted("bool", plain.shape))
    return Code(plain.written.prefixed("!"), shape)
