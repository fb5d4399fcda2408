"""Respell the callee's code for the place of the call."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from clang.cindex import Cursor, CursorKind, PrintingPolicy, Type, TypeKind

from yalla_lsp.flow import kinds
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline import declarations
from yalla_lsp.inline.rewriting.call import Call
from yalla_lsp.inline.rewriting.expressions import VARIABLES, object_of
from yalla_lsp.inline.rewriting.printer import Expression
from yalla_lsp.inline.rewriting.tokens import Excerpt, as_written, tokens
from yalla_lsp.rewrite.apply import apply_edits
from yalla_lsp.rewrite.model import Edit
from yalla_lsp.syntax.lexer import words

_NAMING = (
    *(kinds.NAME, kinds.TYPE_REFERENCE, kinds.TEMPLATE_REFERENCE),
    CursorKind.NAMESPACE_REF.value,
)
_SUFFIXES = {TypeKind.INT: "", TypeKind.UINT: "u", TypeKind.LONG: "l", TypeKind.ULONG: "ul"}


@dataclass(frozen=True)
class Receiver:
    """What stands for `this`."""

    value: Expression
    is_pointer: bool

    @property
    def access(self) -> str:
        return self.value.member_access(self.is_pointer)

    @property
    def pointer(self) -> Expression:
        return self.value if self.is_pointer else self.value.prefixed("&")

    @property
    def place(self) -> Expression:
        return self.value.prefixed("*") if self.is_pointer else self.value


@dataclass(frozen=True)
class Speller:
    """Works on tokens, so that it also reaches the arguments that a macro drops in this build."""

    call: Call
    qualifies: bool
    values: Mapping[str, Expression] = field(default_factory=dict)
    receiver: Receiver | None = None

    def code(self, excerpt: Excerpt) -> str:
        values = {**_template_arguments(self.call), **self.values}
        prefixes = self._prefixes(excerpt.node)
        pointees = {n.written_span[0] for n in excerpt.node.walk() if n.kind == kinds.UNARY}
        listed = excerpt.tokens
        texts = ["(", *(token.text for token in listed), ")"]
        edits = []
        for i, token in enumerate(listed):
            before, after = texts[i], texts[i + 2]
            start, end, value = token.start, token.end, values.get(token.text)
            if token.kind != "word" or before in (".", "->", "::"):
                continue
            if token.text == "this" and self.receiver:
                value = self.receiver.pointer
                if after == "->":
                    end, value = listed[i + 1].end, Expression(self.receiver.access)
                elif before == "*" and listed[i - 1].start in pointees:
                    start, value, before = listed[i - 1].start, self.receiver.place, texts[i - 1]
            elif start in prefixes:
                value = Expression(prefixes[start] + token.text)
            if value:
                text = value.between(before, after)
                edits.append(Edit(start - excerpt.start, end - excerpt.start, text))
        return apply_edits(excerpt.text, edits)

    def type(self, type_: Type) -> str:
        if not self.qualifies:
            return as_written(type_.spelling)
        spelled = _spelled(type_, self.call.callee.cursor)
        home = re.escape("".join(f"{name}::" for name in self._home))
        return re.sub(rf"(?<![\w:]){home}", "", spelled)

    @property
    def _home(self) -> list[str]:
        """The namespaces around the caller, which need no mention there."""
        around = declarations.scopes(self.call.caller.cursor)
        return [
            as_written(scope.spelling) for scope in around if scope.kind == CursorKind.NAMESPACE
        ]

    def _prefixes(self, root: Node) -> dict[int, str]:
        prefixes = {}
        hidden = self._hidden_names() if self.qualifies else set()
        for node in root.walk():
            if node.kind == kinds.MEMBER and self.receiver and not object_of(node):
                prefixes[node.written_span[0]] = self.receiver.access
            elif self.qualifies and node.kind in _NAMING and (named := node.cursor.referenced):
                start = node.written_span[0]
                is_written = node.source.text.startswith(as_written(named.spelling), start)
                if is_written and (qualifier := _qualifier(named, self._home, hidden)):
                    prefixes.setdefault(start, qualifier)
        return prefixes

    def _hidden_names(self) -> set[str]:
        """What the caller, its class or its namespace declares."""
        caller = self.call.caller
        names = declared_names(caller.walk())
        scope = caller.cursor.semantic_parent
        if not scope.kind.is_translation_unit():
            names.update(as_written(member.spelling) for member in scope.get_children())
        return names


def declared_names(nodes: Iterable[Node]) -> set[str]:
    return {
        name
        for node in nodes
        if node.kind in VARIABLES
        for name in words(as_written(node.cursor.spelling))
    }


def fresh_names(call: Call, wanted: Collection[str], used: set[str]) -> dict[str, str]:
    """New names for those of `wanted` that are `used`."""
    taken = {*used, *wanted, *words(call.body.text)}
    renamed = {}
    for name in sorted(used.intersection(wanted)):
        candidates = (f"{name}{number}" for number in itertools.count(2))
        renamed[name] = next(candidate for candidate in candidates if candidate not in taken)
        taken.add(renamed[name])
    return renamed


def object_name(call: Call) -> str:
    """For the variable that stands for `*this`."""
    assert call.callee.tree
    taken = words(call.callee.tree.text)
    return next(name for n in itertools.count() if (name := "self" + "_" * n) not in taken)


def _qualifier(named: Cursor, home: list[str], hidden: set[str]) -> str:
    scopes = declarations.scopes(named)
    if named.kind == CursorKind.TEMPLATE_TYPE_PARAMETER or any(
        scope.kind.value in kinds.FUNCTIONS for scope in scopes
    ):
        return ""
    names = [as_written(scope.displayname) for scope in scopes if not scope.is_anonymous()]
    shared = max(count for count in range(len(names) + 1) if names[:count] == home[:count])
    if [*names, as_written(named.spelling)][shared] not in hidden:
        return "".join(f"{name}::" for name in names[shared:])
    return "::" * (not shared) + "".join(f"{name}::" for name in names)


def _template_arguments(call: Call) -> dict[str, Expression]:
    """Types, integers and booleans. What this leaves out shows when the result is parsed."""
    found = {}
    function, written = call.callee.cursor, {token.text for token in tokens(call.node.text)}
    for instance, index, parameter in declarations.template_parameters(function):
        if parameter.kind == CursorKind.TEMPLATE_TYPE_PARAMETER:
            spelled = _spelled(instance.get_template_argument_type(index), function)
            found[parameter.spelling] = Expression(spelled)
            continue
        kind = parameter.type.get_canonical().kind
        if kind != TypeKind.BOOL and kind not in _SUFFIXES:
            continue
        value = instance.get_template_argument_value(index)
        text = str(bool(value)).lower() if kind == TypeKind.BOOL else str(value)
        if text in written:  # a value that was computed may be another under other flags
            found[parameter.spelling] = Expression(text + _SUFFIXES.get(kind, ""))
    return found


def _spelled(type_: Type, context: Cursor) -> str:
    if type_.kind == TypeKind.INVALID:
        return ""
    name = type_.get_fully_qualified_name(PrintingPolicy.create(context))
    return as_written(name.replace("(anonymous namespace)::", ""))
