"""How each argument reaches the inlined body: in its parameter's places, or through a variable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise

from clang.cindex import Type

from yalla_lsp.flow import kinds
from yalla_lsp.flow.frequency import is_short_circuit
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions, gcc_warnings, lifetimes, shapes
from yalla_lsp.inline.rewriting.call import Argument, Call
from yalla_lsp.inline.rewriting.effects import Analysis, Effects
from yalla_lsp.inline.rewriting.model import Shape
from yalla_lsp.inline.rewriting.printer import Expression
from yalla_lsp.inline.rewriting.spelling import Speller, object_name
from yalla_lsp.inline.rewriting.tokens import as_written

_PARTIAL = ("/", "%", "<<", ">>", "/=", "%=", "<<=", ">>=")  # undefined for some right operands
_BRANCHING = (kinds.IF, kinds.SWITCH, *kinds.LOOPS)


@dataclass(frozen=True)
class Code:
    """An expression that is to be written, and what it must then mean."""

    written: Expression
    shape: Shape

    def cast(self, type_: Type, speller: Speller) -> Code:
        spelled = speller.type(type_)
        spelled = spelled if types.is_pointer(type_) else spelled.removeprefix("const ")
        return Code(self.written.cast(spelled), shapes.cast(types.bare_identity(type_), self.shape))


@dataclass(frozen=True, eq=False)
class Passed:
    """An argument, or the object of a method, which passes as a reference named `self`."""

    node: Node | None  # None for the caller's own `this`
    parameter: Node | None  # None for the object
    name: str
    type: str
    type_identity: str
    initial: Code  # of a variable or a parameter that holds it
    effects: Effects
    substitute: Code | None  # what may stand in each place where the parameter is used
    is_pointer: bool = False  # the substitute is the object's address


def passed_arguments(speller: Speller, analysis: Analysis) -> list[Passed]:
    return [_argument(argument, speller, analysis) for argument in speller.call.arguments]


def passed_object(speller: Speller, analysis: Analysis) -> Passed:
    call, method = speller.call, speller.call.callee.cursor
    node, code, effects = None, Code(Expression("this"), shapes.THIS), Effects()
    is_pointer = is_steady = True
    reference = "&"
    if call.object:
        node = call.object.node
        value, uses = node.unwrapped(), call.uses(None)
        written = Expression(call.object.text, expressions.is_postfix(node))
        if expressions.is_overloaded_arrow(value):
            written = written.arrow()
        code, effects = Code(written, shapes.Shaper().of(node)), analysis.of_operand(node)
        is_pointer = types.is_pointer(node.cursor.type)
        if not is_pointer and expressions.is_fixed_place(value):
            is_steady = bool(uses) and not _would_be_unread(value, uses, call, analysis)
        else:
            is_named = is_pointer or expressions.is_place(value)
            is_steady = is_named and _may_move(value, effects, uses, speller, analysis)
        is_temporary = expressions.makes_object(value) or value.kind == kinds.FUNCTIONAL_CAST
        if is_temporary and not method.is_const_method():
            reference = "&&"
    owner, qualifier = method.semantic_parent.type, "const " * method.is_const_method()
    return Passed(
        node,
        None,
        object_name(call) if call.uses(None) else "",
        f"{qualifier}{replace(speller, qualifies=True).type(owner)} {reference}",
        f"{qualifier}{types.identity(owner)} {reference}",
        Code(code.written.prefixed("*"), shapes.pointee(code.shape)) if is_pointer else code,
        effects,
        code if is_steady else None,
        is_pointer,
    )


def _argument(argument: Argument, speller: Speller, analysis: Analysis) -> Passed:
    node, parameter = argument.value.node, argument.parameter.cursor
    text = speller.code(argument.value) if argument.is_default else argument.value.text
    code = Code(Expression(text, expressions.is_postfix(node)), shapes.Shaper().of(node))
    effects = analysis.of_operand(node)
    return Passed(
        node,
        argument.parameter,
        as_written(parameter.spelling),
        speller.type(parameter.type),
        types.identity(parameter.type),
        code,
        effects,
        _substitute(argument, code, effects, speller, analysis),
    )


def _substitute(
    argument: Argument, code: Code, effects: Effects, speller: Speller, analysis: Analysis
) -> Code | None:
    value, declared = argument.value.node.unwrapped(), argument.parameter.cursor.type
    uses, wanted = speller.call.uses(argument.parameter), types.referent(declared)
    if wanted.get_canonical().is_volatile_qualified() or types.is_rvalue_reference(declared):
        return None
    is_exact = types.bare_identity(value.cursor.type) == types.bare_identity(wanted)
    is_exact = is_exact and analysis.variance.keeps_type(value, argument.parameter.cursor)
    is_alias = types.is_reference(declared) and is_exact and expressions.is_place(value)
    if is_alias and expressions.is_fixed_place(value):
        return code if uses and not _would_be_unread(value, uses, speller.call, analysis) else None
    is_only_read = types.is_scalar(wanted) and all(map(expressions.is_read, uses))
    is_only_read &= not any(_is_passed_on_conditionally(use, analysis) for use in uses)
    if not ((is_only_read or is_alias) and _may_move(value, effects, uses, speller, analysis)):
        return None
    if is_exact:
        return code
    # Otherwise a variable reads better than a cast at each use.
    is_respelled = types.is_reference(declared) and analysis.variance.influences_on(
        argument.parameter.cursor
    )
    if len(uses) > 1 or types.is_pointer(wanted) or is_respelled:
        return None
    return code.cast(wanted, speller)


def _may_move(
    value: Node, effects: Effects, uses: list[Node], speller: Speller, analysis: Analysis
) -> bool:
    """Whether evaluating `value` at each use does what evaluating it first did, as cheaply."""
    if effects.writes or not effects.commutes_with(analysis.of_function(speller.call.callee)):
        return False
    if value.constant is not None and any(map(_is_guarded_operand, uses)):
        return False
    if any(gcc_warnings.would_warn(value, use) for use in uses if use.kind != kinds.MEMBER):
        return False
    if value.constant is not None and any(map(gcc_warnings.is_condition, uses)):
        return False  # `if (false)` would read as a mistake
    if value.kind in expressions.LITERALS:
        return True
    if value.kind in (kinds.NAME, kinds.THIS) or expressions.is_fixed_place(value):
        return bool(uses)  # a variable that loses its only use would draw a warning
    if lifetimes.may_dangle(value):  # at the use, its temporaries would end sooner
        return False
    return len(uses) == 1 and not any(outer.kind in kinds.LOOPS for outer in uses[0].ancestors())


def _is_passed_on_conditionally(use: Node, analysis: Analysis) -> bool:
    """Under other flags, that function may take by reference what it now takes by value."""
    user = expressions.with_conversions(use).parent or use
    name = user.cursor.spelling if user.kind == kinds.CALL else ""
    return analysis.variance.is_declared_conditionally(name)


def _would_be_unread(value: Node, uses: list[Node], call: Call, analysis: Analysis) -> bool:
    """Whether the caller's variable could draw a warning that it is set but not used."""
    *_, variable = value.walk()
    if variable.kind != kinds.NAME or not all(map(expressions.is_only_set, uses)):
        return False
    declaration, nodes = variable.referenced.declaration, list(call.caller.walk())
    own = (n for n in nodes if n.kind in expressions.VARIABLES and n.raw.declaration == declaration)
    if all(types.is_reference(node.cursor.type) for node in own):
        return False
    skipped = [
        call.node.span,
        *((c.start, c.end) for c in analysis.variance.doubtful_code(call.caller)),
    ]
    return all(
        expressions.is_only_set(node) or any(start <= node.span[0] < end for start, end in skipped)
        for node in nodes
        if node.kind == kinds.NAME and node.referenced.declaration == declaration
    )


def _is_guarded_operand(use: Node) -> bool:
    """A constant there may draw a warning, as in `0 ? a / 0 : a`, which `-Werror` makes fatal."""
    path = [use, *use.ancestors()]
    is_checked = any(
        (outer.kind == expressions.SUBSCRIPT or outer.operator in _PARTIAL)
        and inner is outer.children[-1]
        for inner, outer in pairwise(path)
    )
    return is_checked and any(node.kind in _BRANCHING or is_short_circuit(node) for node in path)
