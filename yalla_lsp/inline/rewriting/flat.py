"""Inline a call as an expression, or as statements before the one that made it.

y = square(x) + 1;      y = (x * x) + 1;

y = square(next());     int v = next();
                        y = v * v;

return sign(x);         if (x < 0) return -1;
                        return 1;
"""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Iterable
from itertools import combinations, product, takewhile

from clang.cindex import ExceptionSpecificationKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import expressions, guards, lifetimes, shapes, tail
from yalla_lsp.inline.rewriting.context import REORDERS, Context
from yalla_lsp.inline.rewriting.effects import Effects
from yalla_lsp.inline.rewriting.exits import Exits, exits
from yalla_lsp.inline.rewriting.model import Draft, Shape
from yalla_lsp.inline.rewriting.passing import Code, Passed, passed_arguments, passed_object
from yalla_lsp.inline.rewriting.printer import Block, Statements
from yalla_lsp.inline.rewriting.result import result_of
from yalla_lsp.inline.rewriting.spelling import Speller, declared_names, fresh_names
from yalla_lsp.inline.rewriting.translation import Translation
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit


def flat_drafts(context: Context) -> list[Draft]:
    """Best first. Raises where the order of evaluation or a lifetime would change."""
    call = context.call
    variants = []
    for speller in (Speller(call, qualifies) for qualifies in (False, True)):
        passed = [passed_object(speller, context.analysis)] if call.has_object else []
        passed += passed_arguments(speller, context.analysis)
        if context.dialect.may_fuse:
            passed = [_bound(each) if _may_round_otherwise(each) else each for each in passed]
        variants.append((speller, passed))
    # A variable keeps what the argument itself may lack, such as the parameter's `const`.
    variants += [(speller, [*map(_bound, passed)]) for speller, passed in variants]
    drafts: dict[tuple[Edit, ...], Draft] = {}
    refusals = []
    places = list(dict.fromkeys([None, tail.tail_statement(context)]))
    if context.is_returned and sum(node.kind == kinds.RETURN for node in call.body.walk()) > 1:
        places.reverse()  # the body's own statements read better than a chain of `?:`
    for (speller, passed), place in product(variants, places):
        try:
            parts = Exits(call.body.children, [], None, []) if place else exits(call.body)
            flat = _Flat(speller, passed, context, parts)
            draft = flat.tail_draft(place) if place else flat.draft()
            drafts[draft.edits] = draft
        except NotInlinableError as refusal:
            refusals.append(refusal)
    if not drafts:
        raise refusals[0]
    return list(drafts.values())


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
    def __init__(
        self, speller: Speller, passed: list[Passed], context: Context, parts: Exits
    ) -> None:
        self._context = context
        self._call = call = context.call
        self._analysis = context.analysis
        self._passed = passed
        self._bound = [each for each in passed if not each.substitute]
        substituted = [(each, each.substitute) for each in passed if each.substitute]
        new_names = {each.name for each in self._bound} | declared_names(call.body.walk())
        renamed = fresh_names(call, new_names, context.names_in_use)
        self._translation = Translation(speller, substituted, self._bound, renamed)
        self._exits = parts

    def draft(self) -> Draft:
        context, node = self._context, self._call.node
        self._require_flat()
        result = None
        if self._exits.last and self._exits.last.operands:
            result = result_of(self._exits, self._translation, context)
        effects = _joined(self._passed, self._analysis.of_function(self._call.callee))
        if result and not (self._exits.leading or self._bound or context.is_whole_statement):
            if not context.allows_in_place(effects):
                raise NotInlinableError(REORDERS)
            return context.draft({node: result.shape}, self._edit(result))
        statement = context.statement_to_precede(effects)
        if context.is_whole_statement:
            return self._instead_of(statement, result)
        if not result:
            raise NotInlinableError("the call is in an expression, and the body gives no value")
        if not self._may_outlive_call():
            raise NotInlinableError(lifetimes.OUTLIVES)
        if not self._may_leave_result():
            raise NotInlinableError(REORDERS)
        return self._before(statement, result)

    def tail_draft(self, statement: Node) -> Draft:
        """The whole body, `return` statements and all, for the one that ends the caller."""
        self._context.require_replaceable(statement)
        self._require_flat()
        has_return = any(node.kind == kinds.RETURN for node in self._exits.leading[-1:])
        shape, last = self._leading_shape(), ""
        is_void = types.is_void(self._call.callee.cursor.result_type)
        must_return = statement.kind == kinds.RETURN and not tail.ends_function(statement)
        if is_void and must_return and not has_return:
            shape, last = shape + shapes.statement(kinds.RETURN), "return"
        block = statement.parent.children if statement.parent else []
        is_last = block[-1] is statement or not self._declares()
        stands_alone = shape and expressions.is_in_block(statement) and is_last
        return self._replacing(statement, last, shape, has_braces=not stands_alone)

    def _require_flat(self) -> None:
        callee = self._call.callee
        is_guarded = callee.cursor.exception_specification_kind != ExceptionSpecificationKind.NONE
        if is_guarded and self._analysis.of_function(callee).may_throw:
            raise NotInlinableError(f"{callee.name} is noexcept, which its body would lose")
        if self._context.may_deduce_from_spelling:
            raise NotInlinableError("decltype could deduce another type from the body")
        if self._context.may_fuse_result:
            raise NotInlinableError("the result could be rounded differently")
        if not all(a.effects.commutes_with(b.effects) for a, b in combinations(self._passed, 2)):
            raise NotInlinableError("the arguments may affect one another, in the compiler's order")
        for passed in self._bound:
            self._require_bindable(passed)

    def _require_bindable(self, passed: Passed) -> None:
        node, parameter = passed.node, passed.parameter
        if not node or not self._call.uses(parameter):
            raise NotInlinableError("the body ignores an argument or its object")
        type_ = parameter.cursor.type if parameter else None
        if type_ and types.is_array(type_):
            raise NotInlinableError("an array parameter is a pointer, but a variable is a copy")
        # An argument's temporaries outlive the call, but an initialiser's end with it.
        is_number = type_ and types.is_scalar(type_) and not types.is_pointer(type_)
        if lifetimes.destroys(node, self._analysis) if is_number else lifetimes.may_dangle(node):
            raise NotInlinableError("a temporary in an argument would end too soon")

    def _declares(self) -> bool:
        guarding = [guard.statement for guard in self._exits.guards]
        outermost = takewhile(lambda node: node not in guarding, self._exits.leading)
        return bool(self._bound) or any(node.kind == kinds.DECLARATION for node in outermost)

    def _may_outlive_call(self) -> bool:
        """Without braces of their own, the new variables last to the end of the caller's block."""
        declarations = [node for node in self._exits.leading if node.kind == kinds.DECLARATION]
        declared = (child for node in declarations for child in node.children)
        made = declarations + [passed.node for passed in self._bound if passed.node]
        return all(node.kind in expressions.VARIABLES for node in declared) and not any(
            lifetimes.destroys(node, self._analysis) for node in made
        )

    def _may_leave_result(self) -> bool:
        """Whether the returned expression may stay among the statement's other operands."""
        ending = map(self._analysis.of, self._exits.ending)
        own = functools.reduce(operator.or_, ending).seen_from_outside()
        substituted = (passed for passed in self._passed if passed.substitute)
        return self._context.allows_in_place(_joined(substituted, own))

    def _instead_of(self, statement: Node, result: Code | None) -> Draft:
        shape = self._leading_shape() + (result.shape if result else [])
        parts = [node.kind for node in self._exits.leading] + [kinds.CALL] * bool(result)
        is_one_expression = len(parts) == 1 and parts[0] in kinds.EXPRESSIONS
        stands_alone = is_one_expression or (shape and expressions.is_in_block(statement))
        last = result.written.text if result else ""
        return self._replacing(statement, last, shape, self._declares() or not stands_alone)

    def _before(self, statement: Node, result: Code) -> Draft:
        start, end = statement.span
        edit = self._edit(result)
        rest = self._context.shape_of(statement, {self._call.node: result.shape})
        shape = self._leading_shape() + rest
        # A later `case` could not jump past the new variables.
        block = statement.parent
        is_jumped = bool(block and block.parent and block.parent.kind == kinds.SWITCH)
        may_enclose = statement.kind not in (kinds.DECLARATION, kinds.IF)
        if expressions.is_in_block(statement) and not (
            is_jumped and may_enclose and self._declares()
        ):
            text = self._context.printer(statement).statements_before(self._statements("", False))
            return self._context.draft({statement: shape}, Edit(start, start, text), edit)
        inside = Edit(edit.start - start, edit.end - start, edit.replacement)
        last = apply_edits(statement.source.text[start:end], [inside])
        return self._replacing(statement, last, shape, has_braces=True)

    def _replacing(self, statement: Node, last: str, shape: Shape, has_braces: bool) -> Draft:
        start, end = statement.span
        if (semicolon := self._context.token_after(end)).text != ";":
            raise NotInlinableError("a macro writes the end of the statement")
        # g++ warns of a statement in the same line as an `if` that does not govern it.
        following = self._context.token_after(semicolon.end)
        shares_line = "\n" not in statement.source.text[semicolon.end : following.start]
        is_open = not last and any(
            n.kind in (kinds.IF, *kinds.LOOPS) for n in self._exits.leading[-1:]
        )
        has_braces |= is_open and shares_line and following.text != "}"
        text = self._context.printer(statement).statements(self._statements(last, has_braces))
        shape = shapes.statement(kinds.COMPOUND, shape) if has_braces else shape
        return self._context.draft({statement: shape}, Edit(start, semicolon.end, text))

    def _statements(self, last: str, has_braces: bool) -> Statements:
        variables = [variable for variable, _ in self._translation.variables]
        return Statements(variables, self._leading[0], last, has_braces)

    @functools.cached_property
    def _leading(self) -> tuple[Block, Shape]:
        (start, end), parts = self._call.body.span, self._exits
        end = parts.ending[0].span[0] if parts.ending else end - 1
        own = [guard for guard in parts.guards if guard.statement in parts.leading]
        return guards.nested(parts.leading, own, (start + 1, end), self._translation)

    def _leading_shape(self) -> Shape:
        shape = []
        for variable, passed in self._translation.variables:
            declared = shapes.variable(variable.name, passed.type_identity, passed.initial.shape)
            shape += shapes.statement(kinds.DECLARATION, declared)
        return shape + self._leading[1]

    def _edit(self, result: Code) -> Edit:
        start, end = self._call.node.span
        before, after = self._context.token_before(start), self._context.token_after(end)
        text = result.written.between(before.text, after.text)
        return Edit(start, end, self._context.printer(self._call.node).with_line_ends(text))


def _joined(passed: Iterable[Passed], effects: Effects) -> Effects:
    return functools.reduce(operator.or_, (each.effects for each in passed), effects)
