"""What the expression and the statement around a call allow."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from yalla_lsp.flow import kinds
from yalla_lsp.flow.frequency import is_short_circuit
from yalla_lsp.flow.statements import branch_parts
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import declarations, types
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import expressions, scopes
from yalla_lsp.inline.rewriting.call import Call
from yalla_lsp.inline.rewriting.configurations.variance import Variance
from yalla_lsp.inline.rewriting.effects import Analysis, Effects
from yalla_lsp.inline.rewriting.model import Dialect, Draft, Shape
from yalla_lsp.inline.rewriting.printer import Printer, block_comment
from yalla_lsp.inline.rewriting.shapes import Shaper
from yalla_lsp.inline.rewriting.spelling import declared_names
from yalla_lsp.inline.rewriting.tokens import Token, tokens
from yalla_lsp.rewrite.layout import Layout
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.syntax.lexer import words

# These do nothing before their operands are evaluated, and hide none of them.
_PLAIN = frozenset(
    {
        *expressions.CASTS,
        *(kinds.PARENTHESES, kinds.BINARY, kinds.COMPOUND_ASSIGNMENT, kinds.UNARY, kinds.CALL),
        *(kinds.MEMBER, kinds.CONDITIONAL, expressions.SUBSCRIPT, kinds.IMPLICIT),
    }
)
_TAKING_VALUES = (_PLAIN - {kinds.CONDITIONAL, kinds.IMPLICIT}) | {
    *(kinds.VARIABLE, kinds.RETURN, kinds.IF, kinds.WHILE, kinds.FOR, kinds.SWITCH)
}
_FUSING = ("+", "-", "*", "+=", "-=")
REORDERS = "the body and the rest of the expression could run in another order"
_NOT_EVALUATED = frozenset({"constexpr", "decltype"})


class Context:
    def __init__(self, call: Call, dialect: Dialect) -> None:
        self.call = call
        self.variance = Variance(call.callee.program, dialect, call.node.span[0])
        self.analysis = Analysis(call.callee.program, self.variance)
        self.dialect = dialect
        self._tokens = tokens(call.caller.source.text, *call.caller.span)
        self._path = [call.node]  # up to the full expression
        while (parent := self._path[-1].parent) and _is_operation(parent):
            self._path.append(parent)

    @property
    def full_expression(self) -> Node:
        return self._path[-1]

    @cached_property
    def names_in_use(self) -> set[str]:
        """Those that a new variable would capture or shadow, in any configuration."""
        caller = self.call.caller
        written = self.variance.words_in(caller.text)
        return written | declared_names(caller.walk()) | scopes.shadowed_names(caller.cursor)

    @property
    def is_whole_statement(self) -> bool:
        top = self._path[-1]
        return expressions.is_statement(top) and top.unwrapped() is self.call.node

    @property
    def is_returned(self) -> bool:
        top = self._path[-1]
        is_all = expressions.without_conversions(top).span == self.call.node.span
        is_all = is_all or top.unwrapped() is self.call.node
        return bool(is_all and top.parent and top.parent.kind == kinds.RETURN)

    @property
    def may_deduce_from_spelling(self) -> bool:
        """`decltype(auto)` tells `return x;` from `return f();`."""
        return self.is_returned and any(token.text == "decltype" for token in self._tokens)

    @property
    def takes_only_value(self) -> bool:
        """Whether a scalar result is merely read, so that a variable could stand for it."""
        node = self.call.node
        user = expressions.user_of(node)
        if user and user.kind == kinds.IMPLICIT:
            return types.bare_identity(user.cursor.type) != types.bare_identity(node.cursor.type)
        return bool(user and user.kind in _TAKING_VALUES and user.operator != ",")

    @property
    def may_fuse_result(self) -> bool:
        """Whether the arithmetic around the call could round its result differently."""
        if not (self.dialect.may_fuse and types.is_floating(self.call.node.cursor.type)):
            return False
        return any(outer.operator in _FUSING for outer in self._path)

    def allows_in_place(self, effects: Effects) -> bool:
        """A body cannot interleave with the other operands, but an expression can."""
        beside = (other for parent, other in self._beside() if not self._is_ordered(parent))
        return all(effects.commutes_with(self.analysis.of(other)) for other in beside)

    def statement_to_precede(self, effects: Effects) -> Node:
        """The call's statement. Raises unless code with these effects may run before it instead."""
        is_first = all(_always_evaluates(outer, inner) for inner, outer in pairwise(self._path))
        if not is_first or not (statement := _statement_starting_with(self._path[-1])):
            raise NotInlinableError(
                "the body needs statements, and none can go where this call runs"
            )
        self.require_replaceable(statement)
        operands = (self.analysis.of_operand(other) for _, other in self._beside())
        if not all(map(effects.commutes_with, operands)):
            raise NotInlinableError(REORDERS)
        return statement

    def require_replaceable(self, statement: Node) -> None:
        if statement.starts_in_macro:
            raise NotInlinableError("a macro writes the start of the statement")
        before = self.token_before(statement.span[0])
        # A branch that ends in `if (...)` would govern only the first of the new statements.
        is_open = before.kind == "directive" and any(
            b.kind == "directive" != a.kind and a.text not in (";", "{", "}")
            for a, b in pairwise(self._tokens)
            if b.end <= before.end
        )
        is_after_macro = before.text != ";" and any(
            code.end == before.end and before.kind != "directive"
            for code in self.variance.doubtful_code(self.call.caller)
        )
        if is_open or is_after_macro or "pragma" in before.text:
            raise NotInlinableError(
                "the preprocessor may tie the statement to what comes before it"
            )

    def token_before(self, offset: int) -> Token:
        return next(token for token in reversed(self._tokens) if token.end <= offset)

    def token_after(self, offset: int) -> Token:
        return next(token for token in self._tokens if token.start >= offset)

    def printer(self, place: Node) -> Printer:
        caller, text = self.call.caller, place.source.text
        sample = caller.span if "\n" in caller.text else (0, len(text))
        return Printer(Layout(text, *sample), place.span[0])

    def draft(self, replaced: Mapping[Node, Shape], *edits: Edit) -> Draft:
        """The last edit replaces the call. The rest of the caller must mean what it did."""
        caller = self.call.caller
        anchor = caller.cursor.location.offset
        *others, last = edits
        kept = "".join(map(block_comment, self.call.loose_comments()))
        gap = " " * (bool(kept) and caller.source.text[last.start - 1] == "/")
        last = dataclasses.replace(last, replacement=gap + kept + last.replacement)
        return Draft((*others, last), anchor, self.shape_of(caller, replaced))

    def shape_of(self, holder: Node, replaced: Mapping[Node, Shape]) -> Shape:
        return Shaper({**self._surroundings, **replaced}, may_move=True).of(holder)

    @cached_property
    def _surroundings(self) -> dict[Node, Shape]:
        """The statements that no draft changes, so that a long caller is read only once."""
        around = set(self.call.node.ancestors())
        blocks = (node for node in around if node.kind == kinds.COMPOUND)
        others = (node for block in blocks for node in block.children if node not in around)
        return {node: Shaper(may_move=True).of(node) for node in others}

    def _beside(self) -> Iterator[tuple[Node, Node]]:
        for inner, outer in pairwise(self._path):
            yield from ((outer, other) for other in outer.operands if other is not inner)

    def _is_ordered(self, operation: Node) -> bool:
        if operation.kind == kinds.CALL:
            operator = operation.children[1].text if len(operation.children) == 3 else ""
            return self.dialect.orders_shifts and operator in ("<<", ">>")
        return is_short_circuit(operation) or operation.operator == ","


def _is_operation(node: Node) -> bool:
    return node.kind in kinds.EXPRESSIONS and node.kind != kinds.LAMBDA


def _always_evaluates(operation: Node, operand: Node) -> bool:
    if operation.kind == kinds.IMPLICIT:
        return len(operation.children) == 1
    if operation.kind == kinds.CALL:
        return not operation.cursor.spelling.startswith("__builtin_")
    is_conditional = is_short_circuit(operation) and operand is not operation.children[0]
    return operation.kind in _PLAIN and not is_conditional


def _statement_starting_with(expression: Node) -> Node | None:
    """The statement that evaluates `expression` once, and before anything else."""
    holder = expression.parent
    if not holder or expressions.is_statement(expression):
        return expression
    if holder.kind == kinds.RETURN:
        return holder if expressions.is_statement(holder) else None
    # Braces around the others would end a variable's scope, or capture an `else`.
    if holder.kind == kinds.IF:
        is_first = not branch_parts(holder).setup
        return holder if is_first and expressions.is_in_block(holder) else None
    if holder.kind != kinds.VARIABLE or not (statement := holder.parent):
        return None
    specifiers = words(statement.source.text[statement.span[0] : expression.span[0]])
    is_plain = (
        statement.children[0] is holder
        and holder.operands[-1] is expression
        and not declarations.is_static(holder.cursor)
        and _NOT_EVALUATED.isdisjoint(specifiers)
        and not any(n.referenced.declaration == holder.raw.declaration for n in expression.walk())
    )
    return statement if is_plain and expressions.is_in_block(statement) else None
