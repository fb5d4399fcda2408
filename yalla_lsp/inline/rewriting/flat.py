"""Inline a call as an expression, or as statements before the one that made it.

y = square(x) + 1;      y = (x * x) + 1;

y = square(next());     int v = next();
                        y = v * v;
"""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Iterable, Iterator
from itertools import combinations

from clang.cindex import ExceptionSpecificationKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions, lifetimes, shapes
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.inline.rewriting.effects import Effects
from yalla_lsp.inline.rewriting.model import Draft, Shape
from yalla_lsp.inline.rewriting.passing import Code, Passed, passed_arguments, passed_object
from yalla_lsp.inline.rewriting.printer import Statements
from yalla_lsp.inline.rewriting.result import result_of
from yalla_lsp.inline.rewriting.spelling import Speller, declared_names, fresh_names
from yalla_lsp.inline.rewriting.translation import Translation
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit


def flat_drafts(spellers: list[Speller], context: Context) -> Iterator[Draft]:
    """There are none where the order of evaluation or a lifetime would change."""
    call = context.call
    variants = []
    for speller in spellers:
        passed = [passed_object(speller, context.analysis)] if call.has_object else []
        passed += passed_arguments(speller, context.analysis)
        if context.dialect.may_fuse:
            passed = [_bound(each) if _may_round_otherwise(each) else each for each in passed]
        variants.append((speller, passed))
    # A variable keeps what the argument itself may lack, such as the parameter's `const`.
    variants += [(speller, [*map(_bound, passed)]) for speller, passed in variants]
    return filter(None, (_Flat(speller, passed, context).draft() for speller, passed in variants))


def _bound(passed: Passed) -> Passed:
    return dataclasses.replace(passed, substitute=None) if passed.node else passed


def _may_round_otherwise(passed: Passed) -> bool:
    """Among the body's arithmetic, a product would be fused, and a constant folded instead."""
    if not (passed.node and passed.parameter):
        return False
    value = passed.node.unwrapped()
    is_variable = expressions.is_place(value) and not value.cursor.type.is_const_qualified()
    return types.is_floating(types.referent(passed.parameter.cursor.type)) and not is_variable


class _Flat:
    def __init__(self, speller: Speller, passed: list[Passed], context: Context) -> None:
        self._context = context
        self._call = call = context.call
        self._analysis = context.analysis
        self._passed = passed
        self._bound = [each for each in passed if not each.substitute]
        substituted = [(each, each.substitute) for each in passed if each.substitute]
        new_names = {each.name for each in self._bound} | declared_names(call.body.walk())
        renamed = fresh_names(call, new_names)
        self._translation = Translation(speller, substituted, self._bound, renamed)
        self._leading = list(call.body.children)  # the statements before the final `return`
        has_return = self._leading and self._leading[-1].kind == kinds.RETURN
        self._return = self._leading.pop() if has_return else None

    def draft(self) -> Draft | None:
        context, node = self._context, self._call.node
        if not self._can_flatten():
            return None
        result = None
        if self._return and self._return.operands:
            result = result_of(self._return, self._translation, context)
            if not result:
                return None
        effects = _joined(self._passed, self._analysis.of_function(self._call.callee))
        if result and not (self._leading or self._bound or context.is_whole_statement):
            is_safe = context.allows_in_place(effects)
            return context.draft({node: result.shape}, self._edit(result)) if is_safe else None
        if not (statement := context.statement_to_precede(effects)):
            return None
        if context.is_whole_statement:
            return self._instead_of(statement, result)
        if result and self._may_outlive_call() and self._may_leave_result():
            return self._before(statement, result)
        return None

    def _can_flatten(self) -> bool:
        callee = self._call.callee
        returns = (node for node in self._call.body.walk() if node.kind == kinds.RETURN)
        is_guarded = callee.cursor.exception_specification_kind != ExceptionSpecificationKind.NONE
        return (
            all(node is self._return for node in returns)
            and not (is_guarded and self._analysis.of_function(callee).may_throw)
            and not self._context.may_deduce_from_spelling
            and not self._context.may_fuse_result
            # The order of arguments is the compiler's choice, which statements would take from it.
            and all(a.effects.commutes_with(b.effects) for a, b in combinations(self._passed, 2))
            and all(map(self._can_bind, self._bound))
        )

    def _can_bind(self, passed: Passed) -> bool:
        """An argument's temporaries outlive the call, but an initialiser's end with it."""
        node, parameter = passed.node, passed.parameter
        if not node or not self._call.uses(parameter):
            return False
        type_ = parameter.cursor.type if parameter else None
        if type_ and types.is_array(type_):
            return False  # as a parameter it is a pointer, but as a variable it is a copy
        if type_ and types.is_scalar(type_) and not types.is_pointer(type_):
            return not lifetimes.destroys(node, self._analysis.destructors)
        return not lifetimes.may_dangle(node)

    def _may_outlive_call(self) -> bool:
        """Without braces of their own, the new variables last to the end of the caller's block."""
        declarations = [node for node in self._leading if node.kind == kinds.DECLARATION]
        declared = (child for node in declarations for child in node.children)
        made = declarations + [passed.node for passed in self._bound if passed.node]
        return all(node.kind in expressions.VARIABLES for node in declared) and not any(
            lifetimes.destroys(node, self._analysis.destructors) for node in made
        )

    def _may_leave_result(self) -> bool:
        """Whether the returned expression may stay among the statement's other operands."""
        assert self._return
        own = self._analysis.of(self._return).seen_from_outside()
        substituted = (passed for passed in self._passed if passed.substitute)
        return self._context.allows_in_place(_joined(substituted, own))

    def _instead_of(self, statement: Node, result: Code | None) -> Draft | None:
        shape = self._leading_shape() + (result.shape if result else [])
        declares = self._bound or any(node.kind == kinds.DECLARATION for node in self._leading)
        parts = [node.kind for node in self._leading] + [kinds.CALL] * bool(result)
        is_one_expression = len(parts) == 1 and parts[0] in kinds.EXPRESSIONS
        stands_alone = is_one_expression or (shape and expressions.is_in_block(statement))
        last = result.written.text if result else ""
        return self._replacing(statement, last, shape, bool(declares or not stands_alone))

    def _before(self, statement: Node, result: Code) -> Draft | None:
        start, end = statement.span
        edit = self._edit(result)
        rest = self._context.shape_of(statement, {self._call.node: result.shape})
        shape = self._leading_shape() + rest
        if expressions.is_in_block(statement):
            text = self._context.printer(statement).statements_before(self._statements("", False))
            return self._context.draft({statement: shape}, Edit(start, start, text), edit)
        inside = Edit(edit.start - start, edit.end - start, edit.replacement)
        last = apply_edits(statement.source.text[start:end], [inside])
        return self._replacing(statement, last, shape, has_braces=True)

    def _replacing(
        self, statement: Node, last: str, shape: Shape, has_braces: bool
    ) -> Draft | None:
        start, end = statement.span
        if (semicolon := self._context.token_after(end)).text != ";":
            return None
        text = self._context.printer(statement).statements(self._statements(last, has_braces))
        shape = shapes.statement(kinds.COMPOUND, shape) if has_braces else shape
        return self._context.draft({statement: shape}, Edit(start, semicolon.end, text))

    def _statements(self, last: str, has_braces: bool) -> Statements:
        body = self._call.body
        end = self._return.span[0] if self._return else body.span[1] - 1
        variables = [variable for variable, _ in self._translation.variables]
        text = self._translation.text(body, body.span[0] + 1, end)
        return Statements(variables, text, last, has_braces)

    def _leading_shape(self) -> Shape:
        shape = []
        for variable, passed in self._translation.variables:
            declared = shapes.variable(variable.name, passed.type_identity, passed.initial.shape)
            shape += shapes.statement(kinds.DECLARATION, declared)
        return shape + [item for node in self._leading for item in self._translation.shape(node)]

    def _edit(self, result: Code) -> Edit:
        start, end = self._call.node.span
        before, after = self._context.token_before(start), self._context.token_after(end)
        text = result.written.between(before.text, after.text)
        return Edit(start, end, self._context.printer(self._call.node).with_line_ends(text))


def _joined(passed: Iterable[Passed], effects: Effects) -> Effects:
    return functools.reduce(operator.or_, (each.effects for each in passed), effects)
