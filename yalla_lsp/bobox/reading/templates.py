"""Indices that a box's template arguments decide. One prefetch then serves every instance."""

from __future__ import annotations

import re
from typing import NamedTuple

from yalla_lsp.bobox.reading.boxes import Box
from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node
from yalla_lsp.syntax.lexer import tokens

_SHORT_CIRCUIT_FOLD = re.compile(r"\(\s*\.\.\.\s*(?:&&|\|\|)|(?:&&|\|\|)\s*\.\.\.")
_NOT_CONSTANT = (kinds.CALL, kinds.MEMBER, kinds.THIS, kinds.LAMBDA)


class Formula(NamedTuple):
    """Each declaration may name the parameters differently, so they go by position."""

    owner: Box
    parts: tuple[str | int, ...]  # tokens, and the positions of parameters
    is_pack: bool

    def spelled(self, inside: Function | None) -> str | None:
        """For the class's own text, or for one of its methods."""
        tree = inside.tree if inside else None
        declared = (tree and _parameters([c.raw for c in tree.children])) or _of_class(self.owner)
        words = [p if isinstance(p, str) else native.spelling(declared[p]) for p in self.parts]
        text = re.sub(r" ?(::) ?|(\() | (\))", r"\1\2\3", " ".join(words))
        return text if all(words) else None

    def argument(self, box: Box) -> Node | None:
        """What a class that derives from the template gives a formula of one parameter."""
        heir = next(member for member in box.lineage if member.parent is self.owner)
        declared = _of_class(self.owner)
        positions = [n for n, raw in enumerate(declared) if raw.kind == kinds.VALUE_PARAMETER]
        given = zip(positions, heir.tree(heir.base).operands, strict=False)
        return next((node for n, node in given if self.parts == (n,) and not self.is_pack), None)


def formula_of(index: Node, box: Box) -> Formula | None:
    """If only constants and the parameters of one class of the box's lineage make up `index`."""
    *_, root = index, *index.ancestors()
    owners: set[Box] = set()
    positions: dict[str, int] = {}
    is_pack = False
    for node in index.walk():
        if node.kind in _NOT_CONSTANT:
            return None
        if node.kind not in (kinds.NAME, kinds.TYPE_REFERENCE):
            continue
        declared = node.referenced
        if declared.kind in kinds.TEMPLATE_PARAMETERS:
            if not (found := _position(declared, root, box)):
                return None
            owners.add(found[0])
            positions[native.spelling(declared)] = found[1]
            is_counted = node.parent and node.parent.kind == kinds.PACK_SIZE
            is_pack |= not is_counted and _is_pack(declared, box)
        elif declared.kind in kinds.DECLARATIONS:
            scope = native.function("getCursorSemanticParent")(declared)
            is_variable = declared.kind in (kinds.VARIABLE, kinds.PARAMETER)
            if scope.kind in kinds.FUNCTIONS or (is_variable and node.constant is None):
                return None
    if len(owners) != 1 or (index.starts_in_macro and index.children):
        return None
    if is_pack and any(_SHORT_CIRCUIT_FOLD.search(a.text) for a in _expressions_around(index)):
        return None
    words = tokens(index.text) if index.children else list(positions)
    is_qualified = [False, *(word == "::" for word in words)]
    parts = (
        w if skip else positions.get(w, w) for w, skip in zip(words, is_qualified, strict=False)
    )
    return Formula(owners.pop(), tuple(parts), is_pack)


def _expressions_around(node: Node) -> list[Node]:
    return [ancestor for ancestor in node.ancestors() if ancestor.kind == kinds.IMPLICIT]


def _position(parameter: native.RawCursor, root: Node, box: Box) -> tuple[Box, int] | None:
    """A method that is defined outside its class declares the class's parameters again."""
    for member in box.lineage:
        lists = [_of_class(member)]
        if root.kind in (kinds.METHOD, kinds.CONSTRUCTOR):
            is_own = root.cursor.semantic_parent.spelling == member.name
            lists += [_parameters([child.raw for child in root.children])] * is_own
        for declared in lists:
            for position, other in enumerate(declared):
                if other.declaration == parameter.declaration:
                    return member, position
    return None


def _is_pack(parameter: native.RawCursor, box: Box) -> bool:
    return "..." in box.tree(native.wrapped(parameter, box.program.unit)).text


def _of_class(box: Box) -> list[native.RawCursor]:
    return _parameters(native.children(native.raw(box.cursor)))


def _parameters(children: list[native.RawCursor]) -> list[native.RawCursor]:
    return [child for child in children if child.kind in kinds.TEMPLATE_PARAMETERS]
