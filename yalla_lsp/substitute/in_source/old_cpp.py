"""The model of the C++ that substitution generates, and its one printer."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from yalla_lsp.syntax.preprocessed import LINE_MARKER, Place


@dataclass(frozen=True)
class Comment:
    text: str


@dataclass(frozen=True)
class Excerpt:
    """Code copied from a header."""

    text: str
    place: Place


@dataclass(frozen=True)
class Prototype:
    """What is left of a function definition without its body."""

    signature: Excerpt


@dataclass(frozen=True)
class Scope:
    """A namespace or a class, with the members that were selected."""

    opening: Excerpt
    members: Sequence[Item]
    closing: Excerpt


@dataclass(frozen=True)
class Define:
    name: str
    definition: str
    place: Place | None = None


@dataclass(frozen=True)
class Undefine:
    name: str


@dataclass(frozen=True)
class Include:
    operand: str


@dataclass(frozen=True)
class Pragma:
    text: str


@dataclass(frozen=True)
class Conditional:
    any_of: Sequence[str]
    then: Sequence[Item]
    otherwise: Sequence[Item]


@dataclass(frozen=True)
class OpenConditional:
    """A branch that is taken, for text that follows to close."""


@dataclass(frozen=True)
class ForceEmission:
    """Make the compiler emit a symbol that it would otherwise only inline."""

    symbol: str
    is_function: bool = True


@dataclass(frozen=True)
class Use:
    """A call that never runs, and makes the compiler instantiate `callee`."""

    callee: str  # a qualified name; or, with `receiver`, a member's
    parameters: Sequence[str]
    receiver: str = ""
    constructs: bool = False


Item = (
    Comment
    | Excerpt
    | Prototype
    | Scope
    | Define
    | Undefine
    | Include
    | Pragma
    | Conditional
    | OpenConditional
    | ForceEmission
    | Use
)


def render(items: Iterable[Item], with_places: bool = True) -> bytes:
    """With places, diagnostics and the debugger point at the real headers."""
    printer = _Printer(with_places)
    return "".join(f"{line}\n" for line in printer.lines(items)).encode("latin-1")


class _Printer:
    def __init__(self, with_places: bool) -> None:
        self.with_places = with_places
        self.aliases = 0

    def lines(self, items: Iterable[Item]) -> Iterator[str]:
        for item in items:
            yield from self._item(item)

    def _item(self, item: Item) -> Iterator[str]:
        match item:
            case Comment(text):
                # A backslash at the end would join the next line to the comment.
                yield from (f"// {line}".rstrip(" \\") for line in re.split(r"[\r\n]", text))
            case Excerpt():
                yield self._excerpt(item)
            case Prototype(signature):
                excerpt = self._excerpt(signature)
                yield excerpt + ("\n;" if excerpt.rpartition("\n")[2].startswith("#") else ";")
            case Scope(opening, members, closing):
                yield from self.lines([opening, *members, closing])
            case Define(name, definition, place):
                yield from [_marker(place)] if place and self.with_places else []
                yield f"#define {name}{definition}".rstrip()
            case Undefine(name):
                yield f"#undef {name}"
            case Include(operand):
                yield f"#include {operand}"
            case Pragma(text):
                yield f"#pragma {text}"
            case Conditional(any_of, then, otherwise):
                lines = textwrap.wrap("#if " + " || ".join(any_of), 96, break_long_words=False)
                yield " \\\n    ".join(lines)
                yield from self.lines(then)
                yield "#else"
                yield from self.lines(otherwise)
                yield "#endif"
            case OpenConditional():
                yield "#if 1"
            case ForceEmission(symbol, is_function):
                self.aliases += 1
                name = f"yalla_wrapper_{self.aliases}"
                declared = f"void {name}()" if is_function else f"char {name}"
                yield f'static {declared} __attribute__((used, alias("{symbol}")));'
            case Use():
                yield from self._use(item)

    def _use(self, use: Use) -> Iterator[str]:
        if not self.aliases:
            yield "namespace yalla { template <class T> T value(); }"
        arguments = ", ".join(f"yalla::value<{parameter}>()" for parameter in use.parameters)
        receiver = f"yalla::value<{use.receiver}>()." if use.receiver else ""
        storage = "::new (yalla::value<void*>()) " if use.constructs else "(void) "
        call = f"{storage}{receiver}{use.callee}({arguments})"
        yield f"\nstatic inline void yalla_use_{self.aliases + 1}() {{ {call}; }}"

    def _excerpt(self, excerpt: Excerpt) -> str:
        if not self.with_places:
            return re.sub(
                r"\n\s*\n(?![^\"]*\)\w*\")", "\n", LINE_MARKER.sub("", excerpt.text)
            ).rstrip()
        # The markers that enter and leave files no longer pair up, so only positions are kept.
        text = LINE_MARKER.sub(lambda m: _marker(Place(m[2], int(m[1]), "3" in m[3])), excerpt.text)
        return f"{_marker(excerpt.place)}\n{text.rstrip()}"


def _marker(place: Place) -> str:
    return f'# {place.line} "{place.file}"' + " 3" * place.is_system
