"""Split C++ text into declarations, without resolving names or types.

It reads the output of the user's own preprocessor, which libclang cannot parse when
that compiler is GCC. What it does not understand it marks `Kind.OTHER` with no names,
and callers leave such text alone.
"""

from __future__ import annotations

import itertools
import re

from yalla_lsp.syntax.kinds import Kind
from yalla_lsp.syntax.lexer import TOKEN, UnbalancedError, group_end, tokens, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_NESTING = 256

_CLASS_KEYS = frozenset({"class", "struct", "union"})
_ACCESS = frozenset({"public", "protected", "private"})
_ANNOTATIONS = frozenset(
    "__attribute__ __attribute alignas _Alignas __declspec asm __asm __asm__ _Pragma".split()
)
_TAKES_OPERAND = frozenset(
    "decltype __decltype typeof __typeof __typeof__ noexcept throw explicit sizeof alignof "
    "requires __underlying_type _Atomic _BitInt static_assert _Static_assert".split()
)
_TYPE_WORDS = frozenset(
    "void bool char wchar_t char8_t char16_t char32_t short int long signed unsigned float "
    "double auto const volatile __int128 __restrict __restrict__ typedef final".split()
)


BUILT_IN_TEMPLATES = frozenset(
    "template __make_integer_seq __type_pack_element static_cast const_cast "
    "reinterpret_cast".split()
)


class Declaration:
    """One declaration. Offsets run start <= specifiers <= signature_end <= body < end."""

    parameters = (0, 0)  # of a function, with the parentheses
    signature_end = 0  # of a function: before its member initializers and body
    body = 0  # the opening brace; 0 when there is none
    body_end = 0
    names: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()  # ("A", "B") in `void A<T>::B::f()`
    keywords: frozenset[str] = frozenset()  # the words ahead of the declared name
    is_template = False
    is_specialization = False
    is_constrained = False  # by a `requires` after its parameters
    deduces_return_type = False

    def __init__(self, start: int, parent: Declaration | None) -> None:
        self.kind = Kind.OTHER
        self.start = self.end = start
        self.specifiers = start  # where an attribute or `inline` can go: after any template head
        self.members: list[Declaration] = []
        self.parent = parent

    @property
    def is_member(self) -> bool:
        return self.parent is not None and self.parent.kind is Kind.CLASS

    def scopes(self) -> Iterator[Declaration]:
        scope = self.parent
        while scope is not None:
            yield scope
            scope = scope.parent


class NestingError(ValueError):
    """Classes and namespaces nest deeper than `MAX_NESTING`."""


def scan_flat(text: str, templates: set[str]) -> list[Declaration]:
    """The outermost declarations. A namespace is an opening and a closing, maybe unpaired.

    `templates` has the templates declared so far, and gains those of `text`. Raises
    `UnbalancedError` if `text` ends inside a declaration.
    """
    return _Scanner(text, templates).members(None)


def walk(declarations: list[Declaration]) -> Iterator[Declaration]:
    for declaration in declarations:
        yield declaration
        yield from walk(declaration.members)


class _Token:
    """A token, or a whole bracketed group with its opening bracket as `text`."""

    __slots__ = ("end", "is_word", "start", "text")

    def __init__(self, text: str, start: int, end: int, is_word: bool = False) -> None:
        self.text, self.start, self.end, self.is_word = text, start, end, is_word


class _Scanner:
    def __init__(self, text: str, templates: set[str]) -> None:
        self.text = text
        self.position = 0
        self.depth = 0
        self.templates = templates  # `a < b` opens an argument list only if `a` names a template

    def members(self, parent: Declaration | None) -> list[Declaration]:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise NestingError(f"scopes nest more than {MAX_NESTING} deep")
        found = []
        while first := (self._required() if parent else self._next()):
            if first.text != "}":
                declaration = self._declaration(first, parent)
            elif parent:
                break
            else:
                declaration = Declaration(first.start, None)
                declaration.kind = Kind.CLOSING
            declaration.end = self.position
            found.append(declaration)
        self.depth -= 1
        return found

    def _required(self) -> _Token:
        if token := self._next():
            return token
        raise UnbalancedError("the text ends inside a declaration")

    def _next(self) -> _Token | None:
        match = TOKEN.match(self.text, self.position)
        if match is None or (group := match.lastgroup) is None:
            return None
        start, self.position = match.span(group)
        text = match[group]
        if text in "([":
            self.position = group_end(self.text, start)
            if self.text[start + 1 : self.position - 1].strip() == "auto":
                text = "auto"  # of `decltype(auto)`
        return _Token(text, start, self.position, group == "word")

    def _peek(self) -> str:
        match = TOKEN.match(self.text, self.position)
        return match[match.lastgroup] if match and match.lastgroup else ""

    def _skip_braces(self, brace: _Token) -> None:
        self.position = group_end(self.text, brace.start)

    def _declaration(self, first: _Token, parent: Declaration | None) -> Declaration:
        found = Declaration(first.start, parent)
        if first.text[0] == "#":
            found.kind = Kind.PRAGMA
            return found
        if first.text in _ACCESS and self._peek() == ":":
            self._next()
            found.kind = Kind.ACCESS
            return found
        head: list[_Token] = []
        token = first
        while token.text != ";":
            if token.text == "}":
                self.position = token.start
                return found
            if token.text == "{":
                if self._braces(found, head, token):
                    return found
            elif token.text == "=" and not found.body and not _is_alias(head):
                self._describe(found, head)
                self._skip_initializer(found)
                return found
            elif not self._extend(found, head, token):
                return found
            token = self._required()
        self._describe(found, head)
        return found

    def _extend(self, found: Declaration, head: list[_Token], token: _Token) -> bool:
        """Add `token` to the head; false if the declaration proves unreadable."""
        if token.text in _ANNOTATIONS and self._peek() == "(":
            self._next()
        elif token.text == "requires" and self._starts_constraint(found, head):
            self._skip_constraint()
            if head:
                found.is_constrained = True
            else:
                found.specifiers = self.position
        elif token.text == "operator":
            head.append(self._operator_name(token))
        elif token.text == "<" and head and head[-1].is_word:
            if not self._skip_arguments():
                return False
            if head[-1].text == "template" and all(t.text == "__extension__" for t in head[:-1]):
                head.clear()
                is_empty = not self.text[token.end : self.position - 1].strip()
                found.is_specialization |= is_empty
                found.is_template |= not is_empty
                found.specifiers = self.position
            else:
                head.append(_Token("<", token.start, self.position))
        elif self.text.startswith("[[", token.start) or token.text == "__extension__":
            if not head:
                found.specifiers = token.end
        elif token.text[0] == '"' and [t.text for t in head] == ["extern"]:
            head[0] = _Token('extern"', head[0].start, token.end)
            found.specifiers = token.end
        elif token.text == "(" and (name := self._parenthesized_name(head, token)):
            head += name
        elif token.text[0] != "#":
            head.append(token)
        return True

    def _starts_constraint(self, found: Declaration, head: list[_Token]) -> bool:
        """Before C++20, `requires` is a name like any other."""
        return _parameter_list(head) is not None if head else found.is_template

    def _skip_constraint(self) -> None:
        """A constraint is primary expressions, joined by `&&` and `||`."""
        while True:
            token = self._required()
            if token.text == "requires":
                brace = self._required()
                self._skip_braces(brace if brace.text == "{" else self._required())
            while token.text != "requires" and (token.is_word or token.text == "::"):
                if self._peek() == "<":
                    self._next()
                    self._skip_arguments()
                elif token.text.startswith("__is") and self._peek() == "(":
                    self._next()
                if token.text not in ("::", "template") and self._peek() != "::":
                    break
                token = self._required()
            if self._peek() not in ("&&", "||", "and", "or"):
                return
            self._next()

    def _parenthesized_name(self, head: list[_Token], group: _Token) -> list[_Token]:
        """The name in `T (min)(...)`, which libraries write to keep macros off it."""
        inner = self.text[group.start + 1 : group.end - 1]
        if not head or head[-1].text in _TAKES_OPERAND or self._peek() != "(":
            return []
        if not re.fullmatch(r"\s*(?:\w+|operator\s*[^\w\s]+)\s*", inner):
            return []
        return [_Token("".join(inner.split()), group.start, group.end, is_word=True)]

    def _operator_name(self, keyword: _Token) -> _Token:
        name = "operator"
        while self._peek() not in ("", ";", "{") and (self._peek() != "(" or name == "operator"):
            part = self._next()
            assert part is not None
            if self.text.startswith("[[", part.start):
                continue
            if part.text == "<" and name[-1].isalnum() and name != "operator":
                self._skip_arguments()
            else:
                name += f" {part.text}" if part.is_word else _PAIRS.get(part.text, part.text)
        return _Token(name, keyword.start, self.position, is_word=True)

    def _skip_arguments(self) -> bool:
        """Move past the `>` that closes an argument list; false if none does."""
        depth = 1
        recent = ["", "", ""]
        while depth:
            token = self._required()
            if token.text == "<":
                depth += recent[-1] in self.templates or recent[-2] == "template"
            elif token.text == ">":
                depth -= not _GREATER_OR_EQUAL.match(self.text, token.start)
            elif token.text == "{":
                self._skip_braces(token)
                if recent[-1] in ("(", "const", "noexcept") and recent[-2] != "requires":
                    return False
            elif token.text == ";":
                return False
            elif recent[-2:] in ([">", "class"], [">", "typename"]) or recent == _TEMPLATE_PACK:
                self.templates.add(token.text)
            recent = [*recent[1:], token.text]
        return True

    def _skip_initializer(self, found: Declaration) -> None:
        while (token := self._required()).text != ";":
            if token.text == "{":
                self._skip_braces(token)
                if re.fullmatch(r"(?!(?:and|or|requires)$)\w+|}|", self._peek()):
                    found.kind, found.names = Kind.OTHER, ()  # a function that was misread
                    return
            elif token.text == "," and found.kind is Kind.VARIABLE and not found.is_template:
                found.names += tuple(words(self._peek_declarator()))

    def _peek_declarator(self) -> str:
        start = self.position
        while self._peek() in ("*", "&", "&&", "const", "volatile", "__restrict", "__restrict__"):
            self._next()
        name = self._next() if self._peek() != "{" else None
        is_declarator = name is not None and self._peek() in ("=", ",", ";", "[", "(", "{")
        self.position = start
        return self.text[name.start : name.end] if name and is_declarator else ""

    def _braces(self, found: Declaration, head: list[_Token], brace: _Token) -> bool:
        """Read a braced part; true if it ends the declaration."""
        texts = [token.text for token in head]
        if "namespace" in texts or texts == ['extern"']:
            found.kind, found.body = Kind.NAMESPACE, brace.start
            found.keywords = frozenset(texts)
            found.names = tuple(t.text for t in head if t.is_word and t.text not in _NOT_A_SCOPE)
            return True
        parameters = _parameter_list(head)
        if parameters is not None and not found.body:
            return self._function_body(found, head, parameters, brace)
        is_type = not _declares_object(head)
        if "enum" in texts and is_type and not found.body:
            self._skip_braces(brace)
            found.kind, found.body, found.body_end = Kind.ENUM, brace.start, self.position
            found.names = (
                *_class_name(head)[-1:],
                *_enumerators(self.text[brace.start : self.position]),
            )
        elif _CLASS_KEYS.intersection(texts) and is_type and not found.body:
            found.kind, found.body = Kind.CLASS, brace.start
            self._name_class(found, head)
            found.members = self.members(found)
            found.body_end = self.position
        else:
            self._skip_braces(brace)
            # Not an initializer, so the body of a function whose declarator was not understood.
            if self._peek() not in (";", ","):
                return True
        head.append(brace)
        return False

    def _function_body(
        self, found: Declaration, head: list[_Token], parameters: int, brace: _Token
    ) -> bool:
        self._skip_braces(brace)
        tail = head[parameters + 1 :]
        colon = next((token for token in tail if token.text in (":", "try")), None)
        if colon and tail[-1].text not in ("(", "{", "...", "try"):
            head.append(brace)  # a member's braced initializer
            return False
        if colon and colon.text == "try":
            while self._peek() == "catch":
                self._next(), self._next()
                if handler := self._next():
                    self._skip_braces(handler)
        self._describe(found, head)
        found.signature_end = colon.start if colon else brace.start
        found.body, found.body_end = brace.start, self.position
        return True

    def _name_class(self, found: Declaration, head: list[_Token]) -> None:
        *qualifiers, name = _class_name(head) or [""]
        found.names, found.qualifiers = ((name,) if name else ()), tuple(qualifiers)
        found.keywords = frozenset(token.text for token in head[:2])
        if found.is_template:
            self.templates.add(name)
            own = next((i for i, token in enumerate(head) if token.text == ":"), len(head))
            found.is_specialization |= any(token.text == "<" for token in head[own - 2 : own])

    def _describe(self, found: Declaration, head: list[_Token]) -> None:
        """Name a declaration whose head has been read."""
        texts = [token.text for token in head]
        if found.body:  # `struct {...} a, *b;`
            after = head[texts.index("{") + 1 :] if "{" in texts else []
            found.names += tuple(t.text for t in after if t.is_word and t.text not in _TYPE_WORDS)
            found.keywords |= {"declarator"} if after else set()
            return
        if not texts or texts[0] in ("static_assert", "_Static_assert"):
            found.kind = Kind.ASSERTION
            return
        if texts[0] == "template" or texts[:2] == ["extern", "template"]:
            found.kind, found.keywords = Kind.INSTANTIATION, frozenset(texts[:1])
            return
        if texts[0] == "namespace" or texts[:2] in (["using", "namespace"], ["using", "enum"]):
            found.kind = Kind.USING
            return
        parameters = _parameter_list(head)
        if texts[0] == "using":
            listed = (name for name, after in itertools.pairwise([*texts, ","]) if after == ",")
            found.kind, found.names = Kind.ALIAS, tuple(texts[1:2] if "=" in texts else listed)
            found.keywords = frozenset({"="} & set(texts))
        elif parameters is not None and "typedef" not in texts:
            if "," not in texts or ":" in texts:  # `int f(), g();` is left unnamed
                _describe_function(found, head, parameters)
        elif texts[0] == "enum" and not _declares_object(head):
            found.kind, found.names = Kind.ENUM, tuple(_class_name(head)[-1:])
        elif texts[0] == "friend" and texts[1] in _CLASS_KEYS:
            found.kind, found.names = Kind.CLASS, tuple(_class_name(head)[-1:])
            found.keywords = frozenset(texts[:2])
        elif texts[0] in _CLASS_KEYS and len(_class_name(head)) == sum(t.is_word for t in head) - 1:
            found.kind = Kind.CLASS
            self._name_class(found, head)
        else:
            found.kind = Kind.ALIAS if "typedef" in texts else Kind.VARIABLE
            found.names = tuple(self._declarator_names(head))
            found.qualifiers = _qualifiers(head, len(head) - 1 - (texts[-1] in "([{"))
            found.keywords = frozenset(texts)
            found.is_specialization |= found.is_template and texts[-1] == "<"
        if found.is_template:
            self.templates.update(found.names)

    def _declarator_names(self, head: list[_Token]) -> Iterator[str]:
        name = ""
        for token, following in zip(head, [*head[1:], None], strict=True):
            if token.text == ",":
                yield name
            elif token.is_word and token.text not in _TYPE_WORDS:
                name = token.text
            elif token.text == "[" and not name and any(t.text == "auto" for t in head):
                *bound, name = words(self.text[token.start : token.end]) or [""]
                yield from bound
            elif token.text == "(" and following and following.text in "([":  # `(*name)(int)`
                inner = words(self.text[token.start : token.end])
                name = next((w for w in reversed(inner) if w not in _TYPE_WORDS), name)
                yield from inner
        yield name


_GREATER_OR_EQUAL = re.compile(r"(?<![>*&])>=(?!=)")
_TEMPLATE_PACK = [">", "class", "..."]
_PAIRS = {"(": "()", "[": "[]"}
_NOT_A_SCOPE = ("inline", "namespace")


def _enumerators(braced: str) -> list[str]:
    """And any other name that stands as they do, as between a call's commas."""
    listed = tokens(braced)
    pairs = itertools.pairwise(token for token in listed if token[0] != "#")
    return [name for before, name in pairs if before in "{," and re.match(r"[^\W\d]|\$", name)]


def _declares_object(head: list[_Token]) -> bool:
    """As `struct Point origin` does, which only mentions its type."""
    texts = [token.text for token in itertools.takewhile(lambda t: t.text != ":", head)]
    keys = [n for n, text in enumerate(texts) if text in _CLASS_KEYS or text == "enum"]
    after = (
        [text for text in texts[keys[-1] + 1 :] if text not in ("<", "final", "__final")]
        if keys
        else []
    )
    return len(after) > 2 * after.count("::") + 1 - (after[:1] == ["::"])


def _is_alias(head: list[_Token]) -> bool:
    return bool(head) and head[0].text == "using"


def _parameter_list(head: list[_Token]) -> int | None:
    """The index of the parentheses that follow a function's name."""
    for index, token in enumerate(head):
        if token.text in ("=", ":", "{"):
            return None
        if token.text != "(" or index == 0:
            continue
        before = head[index - 1]
        if before.text in _TAKES_OPERAND:
            continue
        is_named = before.text == "<" or (before.is_word and before.text not in _TYPE_WORDS)
        is_declarator_group = index + 1 < len(head) and head[index + 1].text in "(["
        if is_named and not is_declarator_group:
            return index
        if before.text == "(" and head[index - 2].text not in _TAKES_OPERAND:
            return None
    return None


def _describe_function(found: Declaration, head: list[_Token], parameters: int) -> None:
    name = parameters - 1 - (head[parameters - 1].text == "<")
    is_destructor = name > 0 and head[name - 1].text == "~"
    found.kind = Kind.FUNCTION
    found.parameters = (head[parameters].start, head[parameters].end)
    found.names = ("~" * is_destructor + head[name].text,)
    found.qualifiers = _qualifiers(head, name - is_destructor)
    found.keywords = frozenset(token.text for token in head[:name])
    tail = [token.text for token in head[parameters + 1 :]]
    result = head[parameters + 1 + tail.index("->") :] if "->" in tail else head[: name + 1]
    found.keywords |= {"override", "final"}.intersection(tail)
    found.deduces_return_type = any("auto" in words(token.text) for token in result)


def _qualifiers(head: list[_Token], name: int) -> tuple[str, ...]:
    found: list[str] = []
    index = name - 1
    while index > 0 and head[index].text == "::":
        index -= 1 + (head[index - 1].text == "<")
        found.append(head[index].text)
        index -= 1
    return tuple(reversed(found))


def _class_name(head: list[_Token]) -> list[str]:
    """The parts of the possibly qualified name after `class`, `struct`, `union` or `enum`."""
    parts: list[str] = []
    expected = False
    for token in head:
        if token.text in _CLASS_KEYS or token.text in ("enum", "::"):
            expected = True
        elif token.text == ":":
            break
        elif expected and token.is_word:
            parts.append(token.text)
            expected = False
    return parts
