"""What a box's constructors and `init_impl` leave in its fields."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from yalla_lsp.bobox import api
from yalla_lsp.bobox.reading import calls, values
from yalla_lsp.bobox.reading.boxes import Box
from yalla_lsp.flow import kinds
from yalla_lsp.flow.lazy import cached_property
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node


class Fields:
    def __init__(self, box: Box) -> None:
        self._box = box

    def initializers(self, name: str) -> list[Node]:
        """All the code that may set a field before the body first runs."""
        if not (owner := self._box.owner(name)):
            return []
        found = owner.tree(owner.members[name][0]).operands
        for constructor in owner.constructors:
            found += [value for field, value in _member_initializers(constructor) if field == name]
        for statement in self._statements:
            named = (values.variable_of(node) for node in statement.walk())
            if next(filter(None, named), None) == name:
                found.append(statement)
        return found

    @cached_property
    def first_values(self) -> values.Values:
        known: dict[values.Variable, int] = {}
        for box in self._box.lineage:
            if any(not (c.definition or c.is_empty) for c in box.constructors):
                return {}
            known |= _constructed(box)
        for initializer in self._all_initializers():  # one may bind a reference to another field
            known = dict(values.after(initializer, known))
        is_one_way = all(len(box.constructors) <= 1 for box in self._box.lineage)
        is_one_way &= sum(bool(box.override(api.INIT)) for box in self._box.lineage) <= 1
        for statement in self._statements:
            if self._hands_over_control(statement):
                return {}
            known = dict(values.after(statement, known))
            if is_one_way:
                known |= _assigned(statement)
        return known

    def _all_initializers(self) -> Iterator[Node]:
        for box in self._box.lineage:
            for field in box.by_kind.get(kinds.FIELD, []):
                yield from box.tree(field).operands
            for constructor in box.constructors:
                yield from (value for _, value in _member_initializers(constructor))

    @cached_property
    def _statements(self) -> list[Node]:
        """Of the constructors and then of `init_impl`, bases first."""
        lineage = self._box.lineage[::-1]
        functions = [constructor for box in lineage for constructor in box.constructors]
        functions += [init for box in lineage if (init := box.override(api.INIT))]
        return [statement for f in functions if f.body for statement in f.body.children]

    def _hands_over_control(self, statement: Node) -> bool:
        """To code that has the box and may set any field; or to the caller, by a return."""
        if any(loose_this(statement)):
            return True
        for node in statement.walk():
            if node.kind == kinds.CALL:
                name = calls.called_name(node, self._box.program.callee(node))
                if name != api.INIT and self._box.owner(name):
                    return True
            if node.kind == kinds.RETURN:
                return True
        return False


def loose_this(code: Node) -> Iterator[Node]:
    """Each `this` that is handed to something other than a stream."""
    for node in code.walk():
        if node.kind == kinds.THIS:
            user = next((a for a in node.ancestors() if calls.bare(a) is not node), None)
            if user and user.kind != kinds.MEMBER and not _makes_stream(user):
                yield node


def _makes_stream(node: Node) -> bool:
    """In a template, only the variable that the arguments initialise has a type."""
    typed = node if node.kind == kinds.CALL else node.parent or node
    return api.STREAM in typed.cursor.type.get_canonical().spelling


def _constructed(box: Box) -> Iterator[tuple[str, int]]:
    """The fields on whose value all the constructors agree."""
    listed = [dict(_member_initializers(constructor)) for constructor in box.constructors] or [{}]
    for field in box.by_kind.get(kinds.FIELD, []):
        name = field.spelling
        default = None if field.is_bitfield() else values.first_value(box.tree(field))
        possible = {
            given[name].unwrapped().constant if name in given else default for given in listed
        }
        if len(possible) == 1 and (value := possible.pop()) is not None:
            yield name, value


def _member_initializers(constructor: Function) -> Iterator[tuple[str, Node]]:
    for field, value in pairwise(constructor.tree.children if constructor.tree else []):
        if field.kind == kinds.MEMBER_INITIALIZER:
            yield field.cursor.spelling, value


def _assigned(statement: Node) -> dict[values.Variable, int]:
    """What `a = b = 0;` sets."""
    targets = []
    while (statement := statement.unwrapped()).operator == "=":
        targets.append(values.variable_of(statement.children[0]))
        statement = statement.children[1]
    value = statement.constant if targets else None
    return {} if value is None else {name: value for name in targets if isinstance(name, str)}
