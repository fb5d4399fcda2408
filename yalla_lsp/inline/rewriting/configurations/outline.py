"""What one file defines and declares, in every branch of its `#if`s."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from yalla_lsp.inline.rewriting.tokens import Token, tokens
from yalla_lsp.syntax import lexer
from yalla_lsp.syntax.directives import INCLUDE_KEYWORDS, Directive, directives
from yalla_lsp.syntax.written import BYTE_ORDER_MARK

_DEFINITION = re.compile(
    r"\W*\w+[\s\\]+(?P<name>[\w$]+)(?:\((?P<parameters>[^)]*)\))?(?P<body>.*)", re.S
)
_CLASS_KEYS = frozenset({"class", "struct", "union", "enum"})
_SCOPE_KEYS = _CLASS_KEYS | {"namespace", "extern"}
_ACCESS = frozenset({"public", "protected", "private"})
_AFTER_NAME = frozenset("( = ; [ , { : }".split())
_NOT_NAMES = frozenset(
    "alignas bool char const decltype default delete double final float int long noexcept "
    "override short signed static_assert throw unsigned void __attribute__ __declspec".split()
)
_ALWAYS = (["ifdef", "__cplusplus"], ["if", "defined", "__cplusplus"])


@dataclass
class Group:
    """From an `#if` to its `#endif`."""

    start: int
    end: int
    has_alternative: bool = False


class Macro(NamedTuple):
    name: str
    parameters: frozenset[str] | None  # None unless it is like a function
    body: list[str] | None  # None for an `#undef`
    offset: int


class Declared(NamedTuple):
    name: str
    offset: int
    scope: str  # the innermost class or namespace around it
    head: tuple[int, int]  # up to its body, with the macros that a parse leaves no trace of
    aliased: frozenset[str]  # the words that a `typedef` or a `using` is made of


@dataclass
class Outline:
    groups: list[Group] = field(default_factory=list)  # outer before inner; no include guard
    macros: list[Macro] = field(default_factory=list)
    includes: list[Directive] = field(default_factory=list)
    declared: list[Declared] = field(default_factory=list)  # outside function bodies

    def group_at(self, offset: int) -> Group | None:
        return next((g for g in reversed(self.groups) if g.start <= offset < g.end), None)


def outline(text: str) -> Outline:
    listed = list(directives(text))
    written = tokens(text, len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK))
    return Outline(
        _groups(text, listed, [token for token in written if token.kind != "directive"]),
        [m for d in listed if d.keyword in ("define", "undef") and (m := _macro(text, d))],
        [directive for directive in listed if directive.keyword in INCLUDE_KEYWORDS],
        _Declarations().read(written),
    )


def _groups(text: str, listed: list[Directive], code: list[Token]) -> list[Group]:
    groups: list[Group] = []
    opened: list[Group] = []
    for directive in listed:
        if directive.keyword.startswith("if"):
            opened.append(Group(directive.start, len(text)))
            groups.append(opened[-1])
        elif directive.keyword.startswith("el") and opened:
            opened[-1].has_alternative = True
        elif directive.keyword == "endif" and opened:
            opened.pop().end = directive.end
    said = {d.start: lexer.words(text[d.start + 1 : d.end]) for d in listed}
    following = {first.start: said[second.start] for first, second in pairwise(listed)}

    def is_always_taken(group: Group) -> bool:
        condition = said[group.start]
        is_negated = condition[0] == "ifndef" or "!" in text[group.start : group.end].split("\n")[0]
        if group.has_alternative or not is_negated:
            return not group.has_alternative and condition in _ALWAYS
        holds_all = bool(code) and group.start < code[0].start and code[-1].end < group.end
        # A file of directives alone has its guard outermost, and with no value.
        is_first = not code and group is groups[0] and listed[-1].end == group.end
        is_guard = following.get(group.start) == ["define", condition[-1]]
        return is_guard and (holds_all or is_first)

    return [group for group in groups if not is_always_taken(group)]


def _macro(text: str, directive: Directive) -> Macro | None:
    if not (parts := _DEFINITION.match(text, directive.start, directive.end)):
        return None
    parameters = parts["parameters"]
    return Macro(
        parts["name"],
        None if parameters is None else frozenset({*lexer.words(parameters), "__VA_ARGS__"}),
        lexer.tokens(parts["body"].replace("#", " ")) if directive.keyword == "define" else None,
        directive.start,
    )


class _Brace(enum.Enum):
    SCOPE = enum.auto()
    ENUMERATION = enum.auto()
    BODY = enum.auto()


class _Declarations:
    """Guesses from tokens, as skipped text has no syntax tree. It errs towards more names."""

    def __init__(self) -> None:
        self._found: list[Declared] = []
        self._braces = [(_Brace.SCOPE, "")]  # each with the name of its class
        self._head: list[Token] = []

    def read(self, written: list[Token]) -> list[Declared]:
        at_each_if = []  # since each branch may open the same brace
        for token in written:
            if token.kind != "directive":
                self._take(token)
            elif (keyword := token.text[1:].lstrip()).startswith("if"):
                at_each_if.append((self._braces.copy(), self._head.copy()))
            elif keyword.startswith("el") and at_each_if:
                self._declare([*self._head, token._replace(text=";")])
                braces, head = at_each_if[-1]
                self._braces, self._head = braces.copy(), head.copy()
            elif keyword.startswith("endif") and at_each_if:
                at_each_if.pop()
        return self._found

    def _take(self, token: Token) -> None:
        brace, text = self._braces[-1][0], token.text
        if brace is not _Brace.BODY:
            self._head.append(token)
            if text in ("{", "}", ";") or (text == "," and brace is _Brace.ENUMERATION):
                self._declare(self._head)
            elif text != ":" or _ACCESS.isdisjoint(t.text for t in self._head[-2:]):
                return
        if text == "{":
            self._braces.append(_opened([token.text for token in self._head]))
        elif text == "}" and len(self._braces) > 1:
            self._braces.pop()
        self._head = []

    def _declare(self, head: list[Token]) -> None:
        texts = [token.text for token in head]
        is_forward = len(texts) == 3 and texts[0] in _CLASS_KEYS and texts[2] == ";"
        if is_forward or (texts[0] == "namespace" and texts[-1] == "{"):
            return
        is_alias = not {"typedef", "using", "namespace"}.isdisjoint(texts)
        aliased = frozenset(texts if is_alias else ())
        span, scope = (head[0].start, head[-1].start), self._braces[-1][1]

        def add(name: str, token: Token) -> None:
            self._found.append(Declared(name, token.start, scope, span, aliased))

        depth, angles, is_value = 0, 0, False
        for i, token in enumerate(head[:-1]):
            before, text, after = texts[i - 1] * bool(i), texts[i], texts[i + 1]
            depth += (text == "(") - (text == ")")
            if text == "operator":
                add(text + after, token)
                return
            if not (depth or is_value):
                angles += (text == "<") - (text == ">")
            if angles > 0:
                continue
            if not depth and text == ":":  # bases and member initialisers follow
                return
            if not depth and text in ("=", ","):
                is_value = text == "="
            is_named = (after == ")" and before == "*") if depth else after in _AFTER_NAME
            if token.kind != "word" or is_value or not is_named or text in _NOT_NAMES:
                continue
            owner = texts[i - 2] if before == "::" else scope
            if before == "~":
                add(f"~{text}", token)
            elif text != owner:  # a constructor leaves its class what it is
                add(text, token)


def _opened(head: list[str]) -> tuple[_Brace, str]:
    is_function = ")" in head[-2:] or (
        ")" in head and head[-2] in ("const", "noexcept", "override")
    )
    if is_function or _SCOPE_KEYS.isdisjoint(head):
        return _Brace.BODY, ""
    named = [text for text in head[: head.index(":" if ":" in head else "{")] if text != "final"]
    return _Brace.ENUMERATION if "enum" in head else _Brace.SCOPE, named[-1] if named else ""
