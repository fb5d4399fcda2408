"""The macros that may expand otherwise under other flags."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from yalla_lsp.inline.declarations import HARMLESS_ATTRIBUTES
from yalla_lsp.inline.rewriting.configurations.files import File, Presence
from yalla_lsp.inline.rewriting.configurations.outline import Macro, outline
from yalla_lsp.syntax.lexer import TOKEN, words

_DECORATING = HARMLESS_ATTRIBUTES | set(
    "attribute constexpr declspec dllexport dllimport extern forceinline gnu inline static".split()
)


class Macros:
    def __init__(self, files: Iterable[File], flags: Iterable[str]) -> None:
        """`flags` are the values of `-D`."""
        self.definitions: dict[str, list[Macro]] = defaultdict(list)
        self.conditional: set[str] = set()
        for file in files:
            for macro in file.outline.macros:
                is_optional = file.presence is not Presence.CERTAIN
                self._add(macro, is_optional or file.is_conditional(macro.offset))
        given = "".join(f"#define {' '.join(flag.split('=', 1))}\n" for flag in flags)
        for macro in outline(given).macros:
            self._add(macro, is_conditional=True)

    def changing(self, code: list[str], expanded: Collection[str]) -> Iterator[tuple[int, str]]:
        """The indices of tokens that may become other code, each with the macro that is the cause.

        `expanded` has the words of the code as it was parsed. A library's definitions are not
        read, so its macros show by their absence there, and those that hold code all count.
        """
        for index in range(len(code)):
            if cause := self._cause(code, index, expanded, frozenset()):
                yield index, cause

    def only_decorates(self, name: str, seen: frozenset[str] = frozenset()) -> bool:
        """Whether it is always an export mark, `inline`, or the like."""
        used = {word for word in self.words_of(name) - seen if word.strip("_") not in _DECORATING}
        return name in self.definitions and all(self.only_decorates(w, seen | {name}) for w in used)

    def words_of(self, name: str) -> set[str]:
        """Of all its definitions."""
        return {
            word
            for macro in self.definitions.get(name, ())
            for word in words(" ".join(macro.body or ()))
            if word not in (macro.parameters or ())
        }

    def _add(self, macro: Macro, is_conditional: bool) -> None:
        self.definitions[macro.name].append(macro)
        if is_conditional:
            self.conditional.add(macro.name)

    def _cause(
        self, code: list[str], index: int, expanded: Collection[str], seen: frozenset[str]
    ) -> str | None:
        word = code[index]
        before, after = code[index - 1] if index else ";", "".join(code[index + 1 : index + 2])
        if word in seen or _kind(word) != "word":
            return None
        if word not in self.definitions:
            holds_code = after == "(" or (before in (";", "{", "}") and after == ";")
            return word if holds_code and word not in expanded else None
        macros = self.definitions[word]
        if after not in ("(", "") and all(macro.parameters is not None for macro in macros):
            return None
        is_constant = word not in expanded and all(map(_is_constant, macros))
        if word in self.conditional and not is_constant:
            return word
        for macro in macros:
            body = [*(macro.body or ()), after]  # as in `#define CHECK assert`
            inner = seen | {word} | (macro.parameters or frozenset())
            causes = (self._cause(body, i, expanded, inner) for i in range(len(body) - 1))
            if cause := next(filter(None, causes), None):
                return cause
        return None


def _is_constant(macro: Macro) -> bool:
    """A literal, or arithmetic on literals in parentheses. Its value may vary, but not its role."""
    body = macro.body or []
    is_operand = len(body) == 1 or (body[:1] == ["("] and body[-1] == ")")
    return macro.parameters is None and is_operand and all(_kind(text) != "word" for text in body)


def _kind(text: str) -> str | None:
    token = TOKEN.match(text)
    return token.lastgroup if token else None
