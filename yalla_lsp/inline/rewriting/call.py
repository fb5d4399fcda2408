"""Find a call, and take it and its callee apart."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from clang.cindex import Cursor, CursorKind, TranslationUnit

from yalla_lsp.flow import kinds
from yalla_lsp.flow.program import Function, Program
from yalla_lsp.flow.tree import Node, read_tree
from yalla_lsp.inline import declarations
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.inline.rewriting import obstacles
from yalla_lsp.inline.rewriting.expressions import object_of
from yalla_lsp.inline.rewriting.tokens import Excerpt, tokens

_TEMPLATES = (
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
)
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_NO_CALL = "there is no call here"
_IN_FIELD = "it is in a member's declaration, and not in a function"
_FROM_MACRO = "a macro writes part of the call"


@dataclass(frozen=True)
class Argument:
    parameter: Node
    value: Excerpt
    is_default: bool


@dataclass(frozen=True)
class Call:
    node: Node
    caller: Node  # the whole of the outermost definition around it
    callee: Function
    body: Node
    object: Excerpt | None  # None for a free function, and for the caller's own `this`
    arguments: list[Argument]

    @property
    def has_object(self) -> bool:
        cursor = self.callee.cursor
        return bool(cursor.kind == CursorKind.CXX_METHOD and not cursor.is_static_method())

    def loose_comments(self) -> list[str]:
        """Those between the arguments, less the labels such as `/*width=*/`."""
        own = [argument.value for argument in self.arguments if not argument.is_default]
        own += [self.object] if self.object else []
        written = Excerpt(self.node, *self.node.span).tokens
        gaps = (
            self.node.source.text[before.end : after.start]
            for before, after in pairwise(written)
            if not any(part.start < before.end < part.end for part in own)
        )
        comments = (comment for gap in gaps for comment in _COMMENT.findall(gap))
        return [comment for comment in comments if not comment.endswith("=*/")]

    def uses(self, parameter: Node | None) -> list[Node]:
        """Where the body names a parameter or, given None, `this`, if only by implication."""
        if parameter is None:
            return [node for node in self.body.walk() if _is_use_of_this(node)]
        names = (node for node in self.body.walk() if node.kind == kinds.NAME)
        return [name for name in names if name.referenced.declaration == parameter.raw.declaration]


def enclosing_definition(program: Program, offset: int) -> Node:
    """The outermost function or variable around `offset`."""
    unit = program.unit
    source = program.source(unit.spelling)
    # libclang knows no parent for a name in a qualifier or a template, but does for a call.
    places = (unit.get_location(unit.spelling, o) for o in (offset, source.text.find("(", offset)))
    cursors = (Cursor.from_location(unit, place) for place in places)
    scope = next((c for c in cursors if c is not None and not c.kind.is_reference()), None)
    outermost, is_in_field = None, False
    while scope is not None and not (scope.kind.is_translation_unit() or scope.kind.is_invalid()):
        if scope.kind in _TEMPLATES:
            raise NotInlinableError(obstacles.IN_TEMPLATE)
        is_in_field = is_in_field or scope.kind == CursorKind.FIELD_DECL
        if scope.kind.value in kinds.FUNCTIONS or scope.kind == CursorKind.VAR_DECL:
            outermost = scope
        scope = scope.semantic_parent
    if outermost is None:
        raise NotInlinableError(_IN_FIELD if is_in_field else _NO_CALL)
    return read_tree(outermost, source)


def find_call(unit: TranslationUnit, offset: int) -> Call:
    """The innermost call around `offset`. Raises if something rules out inlining it."""
    program = Program(unit)
    caller = enclosing_definition(program, offset)
    calls = (node for node in caller.walk() if node.kind == kinds.CALL)
    around = [call for call in calls if call.written_span[0] <= offset < call.written_span[1]]
    if not around:
        raise NotInlinableError(_NO_CALL)
    around.sort(key=lambda call: -len(call.text))  # a macro's own calls span all its arguments
    node = next(filter(declarations.callee_name, reversed(around)), around[-1])
    if reason := obstacles.Obstacles(program).of_call(node):
        raise NotInlinableError(reason)
    callee, name = program.callee(node), declarations.callee_name(node)
    assert callee and callee.tree and callee.body and name
    parameters = [child for child in callee.tree.children if child.kind == kinds.PARAMETER]
    written = _written_arguments(node)
    arguments = [
        Argument(parameter, written[i], False)
        if i < len(written)
        else Argument(parameter, _default(node, callee, i), True)
        for i, parameter in enumerate(parameters)
    ]
    return Call(node, caller, callee, callee.body, _object(name), arguments)


def _written_arguments(call: Node) -> list[Excerpt]:
    """A node's end is unreliable after a macro, so each argument runs up to the next."""
    nodes = [node for node in call.children[1:] if node.span != (0, 0)]
    bounds = [*(node.span[0] for node in nodes), call.span[1]]
    found = []
    for node, (start, limit) in zip(nodes, pairwise(bounds), strict=True):
        written = tokens(call.source.text, start, limit)
        if len(written) < 2 or written[-1].text not in (",", ")"):
            raise NotInlinableError(_FROM_MACRO)
        found.append(Excerpt(node, start, written[-2].end))
    return found


def _default(call: Node, callee: Function, index: int) -> Excerpt:
    for declaration in (callee.cursor, call.cursor.referenced):
        parameter = list(declaration.get_arguments())[index]
        tree = read_tree(parameter, callee.program.source_of(parameter))
        written = Excerpt(tree, *tree.span).tokens
        for value in tree.operands[-1:]:
            if any(a.text == "=" and b.start == value.span[0] for a, b in pairwise(written)):
                return Excerpt(value, value.span[0], written[-1].end)
    raise NotInlinableError("its default argument is not written out")


def _object(name: Node) -> Excerpt | None:
    node = object_of(name) if name.kind == kinds.MEMBER else None
    if not node or node.unwrapped().kind == kinds.THIS:
        return None
    before = tokens(node.source.text, name.span[0], name.cursor.location.offset)
    access = max((i for i, token in enumerate(before) if token.text in (".", "->")), default=0)
    if not access:
        raise NotInlinableError(_FROM_MACRO)
    return Excerpt(node, before[0].start, before[access - 1].end)


def _is_use_of_this(node: Node) -> bool:
    return node.kind == kinds.THIS or (node.kind == kinds.MEMBER and not object_of(node))
