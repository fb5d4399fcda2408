"""C++ tokens, as far as finding declarations needs them.

Text is decoded as Latin-1 throughout, so that an offset is a byte offset and any
encoding passes through unchanged.
"""

from __future__ import annotations

import bisect
import re

_IDENTIFIER = r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*"
_NUMBER = r"\.?\d(?:[eEpP][+-]|'\w|[\w.])*"
_STRING = r'"(?:[^"\\\n]|\\\r?\n|\\.)*"'
_RAW_STRING = r'R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)\)(?P=delimiter)"'
_CHARACTER = r"'(?:[^'\\\n]|\\.)+'"
_COMMENT = r"//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/"
_DIRECTIVE = rf"\#(?:\\\r?\n|{_COMMENT}|{_STRING}|[^\n])*"
_LINE_MARKER = r"\# \d[^\n]*"
_LITERAL = rf"(?:u8|[uUL])?(?:{_RAW_STRING}|{_STRING}|{_CHARACTER})|{_NUMBER}"

QUOTED = rf"{_RAW_STRING}|{_STRING}|(?<![\da-fA-F]){_CHARACTER}"
"""A string or a character, without its suffix."""

# Line markers and comments are skipped; every other directive is one token.
TOKEN = re.compile(
    rf"(?:\s+|\\\r?\n|{_LINE_MARKER}|{_COMMENT})*+"
    rf"(?:(?P<literal>{_LITERAL})|(?P<word>{_IDENTIFIER})|(?P<directive>{_DIRECTIVE})"
    r"|(?P<symbol>::|->\*?|\.\.\.|<=>|<<=?|[<=!]=|&&|\|\||.)|\Z)",
    re.ASCII,
)

_BRACKET = re.compile(
    rf"(?:[^][(){{}}\"'/#\w]+|{_LITERAL}|\w+|{_COMMENT}|{_DIRECTIVE}|[\"'/])*+(?P<bracket>.)",
    re.ASCII,
)
_WORD = re.compile(rf"{_LITERAL}|{_COMMENT}|{_LINE_MARKER}|(?P<word>{_IDENTIFIER})", re.ASCII)


class UnbalancedError(ValueError):
    """A bracket is never closed."""


def group_end(text: str, start: int) -> int:
    """The offset just past the bracket that closes the one at `start`."""
    depth = 0
    position = start
    while match := _BRACKET.match(text, position):
        position = match.end()
        depth += 1 if match["bracket"] in "([{" else -1
        if depth == 0:
            return position
    raise UnbalancedError(f"the {text[start]} at offset {start} is never closed")


def tokens(text: str) -> list[str]:
    return [found[found.lastgroup] for found in TOKEN.finditer(text) if found.lastgroup]


def spelled_tokens(text: str) -> list[str]:
    """For comparing preprocessed text: equal lists mean equal tokens, however they are spaced."""
    pattern = rf"{_LINE_MARKER}|({_LITERAL}|{_IDENTIFIER}|[-+*/%^&|<>=!:.]+|\S)"
    return [found[0] for found in re.findall(pattern, text, re.ASCII) if found[0]]


def words(text: str) -> list[str]:
    """The identifiers and keywords of `text`, outside literals and comments."""
    return [word for _, word in _WORD.findall(text) if word]


def split_arguments(text: str) -> list[str]:
    """Split at the commas that are outside every bracket, angle brackets included."""
    parts = []
    depth = start = 0
    for position, character in enumerate(text):
        depth += (character in "<([{") - (character in ">)]}")
        if character == "," and depth == 0:
            parts.append(text[start:position])
            start = position + 1
    return [*parts, text[start:]]


class LineIndex:
    """Line numbers of offsets."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self._first_line = first_line
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        return self._first_line + bisect.bisect_right(self._starts, offset) - 1
