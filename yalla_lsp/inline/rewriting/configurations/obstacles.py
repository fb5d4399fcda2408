"""What would make an inlined call wrong under other flags."""

from __future__ import annotations

from itertools import pairwise

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import declarations
from yalla_lsp.inline.rewriting import scopes
from yalla_lsp.inline.rewriting.call import Call
from yalla_lsp.inline.rewriting.configurations.variance import Variance
from yalla_lsp.inline.rewriting.spelling import declared_names
from yalla_lsp.inline.rewriting.tokens import Excerpt, as_written
from yalla_lsp.syntax.directives import directives
from yalla_lsp.syntax.lexer import words

_OTHER_FLAGS = "which other flags may change"
_NOT_TYPES = frozenset({"return", "else", "case", "delete", "new", "throw", "goto", "do"})


def obstacle(call: Call, expression: Node, variance: Variance) -> str | None:
    """`expression` is the full expression around the call."""
    reason = _of_choice(call, variance) or _of_definition(call, variance)
    if reason:
        return f"{call.callee.name} {reason}"
    return _of_caller(call, expression, variance)


def _of_choice(call: Call, variance: Variance) -> str | None:
    """Whether the call always reaches this body."""
    callee, name = call.callee, declarations.callee_name(call.node)
    assert callee.tree and name
    around = (scope.spelling for scope in declarations.scopes(callee.cursor))
    is_conditional = any(map(variance.is_declared_conditionally, (callee.name, *around)))
    if is_conditional or not variance.is_always_defined(callee.tree):
        return "is declared under an #if, so other flags may give it another body"
    causes = {cause for part in name.children for cause in variance.influences(part)}
    if scopes.is_overloaded(callee):
        if callee.raw.kind == kinds.FUNCTION and variance.is_declared_optionally(callee.name):
            return "has overloads in a header that is included under an #if"
        for argument in call.arguments:
            value, parameter = argument.value.node.unwrapped(), argument.parameter.cursor
            if not variance.keeps_type(value, parameter):
                causes |= variance.influences(value) | variance.influences_on(parameter)
    head = variance.head(callee.tree.cursor)
    if declarations.template_parameters(callee.cursor) or "auto" in words(head):
        causes |= variance.influences(call.node)
        if "auto" in words(head):
            causes |= variance.influences(call.body)
        if any(a.text + b.text == "ifconstexpr" for a, b in pairwise(_body(call).tokens)):
            return "has an if constexpr, whose other branch cannot be checked"
    return f"is chosen by {min(causes)}, {_OTHER_FLAGS}" if causes else None


def _of_definition(call: Call, variance: Variance) -> str | None:
    callee = call.callee
    assert callee.definition
    for _, cause in variance.changing_macros(_body(call), callee.definition):
        return f"uses the macro {cause}, {_OTHER_FLAGS}"
    for declaration in (callee.definition, callee.cursor, call.node.cursor.referenced):
        head = variance.head(declaration)
        if any(directives(head)):
            return "has a preprocessor directive in its declaration"
        for word in sorted(variance.words_in(head) & variance.macros.conditional):
            if not variance.macros.only_decorates(word):
                return f"is declared with the macro {word}, {_OTHER_FLAGS}"
    return None


def _of_caller(call: Call, expression: Node, variance: Variance) -> str | None:
    start, end = expression.span
    if any(token.kind == "directive" for token in Excerpt(expression, start, end).tokens):
        return "the statement has a preprocessor directive in it"
    borrowed = variance.words_in(call.body.text) - declared_names(call.body.walk())
    borrowed -= declared_names(argument.parameter for argument in call.arguments)
    if hiding := _unqualified(call) & borrowed & _met_on_the_way(call, variance):
        return f"under other flags, {min(hiding)} may mean something else here"
    for code in variance.doubtful_code(call.caller):
        if code.start < end and start < code.end:
            return f"the statement uses the macro {code.tokens[0].text}, {_OTHER_FLAGS}"
        if code.start < start and (hiding := borrowed & _declarable(code, variance)):
            return f"under other flags, the caller may declare its own {min(hiding)}"
    return None


def _unqualified(call: Call) -> set[str]:
    pairs = pairwise(_body(call).tokens)
    return {name.text for before, name in pairs if before.text not in (".", "->", "::")}


def _met_on_the_way(call: Call, variance: Variance) -> set[str]:
    """The conditional names that the caller could see, though the callee does not."""
    assert call.callee.tree
    theirs, ours = (
        {as_written(scope.spelling) for scope in declarations.scopes(function)}
        for function in (call.callee.cursor, call.caller.cursor)
    )
    # Any class may be a base.
    may_inherit = call.caller.kind != kinds.FUNCTION and ours != theirs
    is_same_file = call.callee.tree.source.path == call.caller.source.path
    start = call.body.span[1] if is_same_file else 0
    return {
        declared.name
        for file, declared in variance.conditional
        if start <= declared.offset < file.viewpoint
        or declared.scope in ours - theirs
        or (may_inherit and declared.scope not in (*theirs, ""))
    }


def _declarable(code: Excerpt, variance: Variance) -> set[str]:
    """The words that follow what could be a type."""
    bodies = [[token.text for token in code.tokens]]
    for word in variance.words_in(code.text):
        bodies += (macro.body or [] for macro in variance.macros.definitions.get(word, ()))
    return {
        name
        for body in bodies
        for before, name, after in zip(body, body[1:], [*body[2:], ";"], strict=False)
        if (before.isidentifier() or before in ("*", "&", ">", "::" * ("using" in body)))
        and before not in _NOT_TYPES
        and after in ("=", ";", "(", "{", "[", ",")
    }


def _body(call: Call) -> Excerpt:
    return Excerpt(call.body, *call.body.span)
