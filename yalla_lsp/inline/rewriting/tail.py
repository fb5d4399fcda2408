"""Whether the callee's `return` statements may return from the caller instead."""

from __future__ import annotations

from yalla_lsp.flow import kinds
from yalla_lsp.flow.statements import last_statement
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import types
from yalla_lsp.inline.rewriting import expressions
from yalla_lsp.inline.rewriting.context import Context
from yalla_lsp.syntax.lexer import words


def tail_statement(context: Context) -> Node | None:
    """The call's statement, if the caller does nothing after it but pass on the result."""
    call, top = context.call, context.full_expression
    is_nested = any(node.kind in (kinds.LAMBDA, *kinds.CLASSES) for node in top.ancestors())
    if is_nested or not _returns_alike(context):
        return None
    is_void, last = types.is_void(call.callee.cursor.result_type), last_statement(call.body)
    if (
        not is_void
        and last.kind == kinds.SWITCH
        and all(n.kind != kinds.DEFAULT for n in last.walk())
    ):
        return None  # g++ warns that control may get past it, though clang does not
    if context.is_whole_statement:
        is_settled = all(c.start < top.span[0] for c in context.variance.doubtful_code(call.caller))
        return top if is_void and is_settled and _is_followed_by_return(top) else None
    return top.parent if context.is_returned and top.unwrapped() is call.node else None


def ends_function(statement: Node) -> bool:
    parent = statement.parent
    if not parent or parent.kind in kinds.FUNCTIONS:
        return True
    is_last = parent.kind == kinds.COMPOUND and parent.children[-1] is statement
    return (is_last or parent.kind == kinds.IF) and ends_function(parent)


def _is_followed_by_return(statement: Node) -> bool:
    assert statement.parent
    siblings = statement.parent.children if expressions.is_in_block(statement) else [statement]
    for following in siblings[siblings.index(statement) + 1 :]:
        return following.kind == kinds.RETURN and not following.children
    return ends_function(statement)


def _returns_alike(context: Context) -> bool:
    call, influences = context.call, context.variance.influences_on
    caller, callee = call.caller.cursor, call.callee.cursor
    if call.caller.kind not in kinds.FUNCTIONS or influences(caller) != influences(callee):
        return False
    result = callee.result_type
    is_deduced = "auto" in words(
        call.caller.source.text[call.caller.span[0] : caller.location.offset]
    )
    if is_deduced or types.identity(caller.result_type) != types.identity(result):
        return False
    # Whether a returned variable is copied, moved or neither depends on the function around it.
    returned = (node for node in call.body.walk() if node.kind == kinds.RETURN)
    copies = any(expressions.is_copy(v.unwrapped()) for r in returned for v in r.operands)
    return not copies or types.is_silent(result)
