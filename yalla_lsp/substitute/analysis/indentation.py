"""Find text that GCC might call misleadingly indented. It errs toward saying so."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from yalla_lsp.substitute.reading.model import Block
from yalla_lsp.syntax.markers import Places, marker
from yalla_lsp.syntax.written import Written

_TOKEN = r"\w+|[^\s\w]"


def compiled_lines(block: Block, written: Written) -> str:
    """The block's code as written, less the branches of conditionals that left no token."""
    first, last = block.line, block.last_line
    bounds = [first, *(line for line, _, _ in written.directives_in(first, last)), last + 1]
    if len(bounds) == 2:
        return written.code(first, last)
    text = marker(first, block.file) + block.placed(block.code)
    places = Places(text)
    filled = {places.line(found.start()) for found in re.finditer(r"(?m)^[ \t]*[^#\s]", text)}
    return "\n".join(
        written.code(start, end - 1)
        for start, end in itertools.pairwise(bounds)
        if not filled.isdisjoint(range(start, end))
    )


def suspects(code: str) -> Iterator[str]:
    """The lines of each such place, from its guard to the statement that seems guarded.

    `code` is as written, less comments, directives and the insides of literals.
    """
    tokens = [(found[0], found.start()) for found in re.finditer(_TOKEN, code)]
    for number, (text, offset) in enumerate(tokens[:-1]):
        if text not in ("if", "for", "while", "else"):
            continue
        body = number + 1
        if text != "else":
            body = _after_group(tokens, body + (tokens[body][0] == "constexpr"))
        if (
            body >= len(tokens)
            or tokens[body][0] == "{"
            or (text == "else" and tokens[body][0] == "if")
        ):
            continue
        if text == "while" and tokens[body][0] == ";" and number and tokens[number - 1][0] == "}":
            continue  # the end of a do loop
        following = _after_statement(tokens, body)
        if following >= len(tokens) or tokens[following][0] in ("}", "else"):
            continue
        guard, statement, after = (
            _place(code, at) for at in (offset, tokens[body][1], tokens[following][1])
        )
        if (
            after[0] == _place(code, tokens[following - 1][1])[0]
            or after[1] > guard[2]
            or (tokens[body][0] == ";" and tokens[following][0] == "{")
            or statement[1] == after[1] != guard[2]
        ):
            yield code[guard[0] : tokens[following][1] + 1]


def _place(code: str, offset: int) -> tuple[int, int, int]:
    """The start of its line, its column, and the line's indentation."""
    start = code.rfind("\n", 0, offset) + 1
    before = code[start:offset].expandtabs(8)
    return start, len(before), len(before) - len(before.lstrip())


def _after_group(tokens: list[tuple[str, int]], number: int) -> int:
    depth = 0
    for position in range(number, len(tokens)):
        depth += (tokens[position][0] in "([{") - (tokens[position][0] in ")]}")
        if depth <= 0:
            return position + 1
    return len(tokens)


def _after_statement(tokens: list[tuple[str, int]], number: int) -> int:
    is_compound = tokens[number][0] in ("if", "for", "while", "switch", "try")
    while number < len(tokens):
        text = tokens[number][0]
        number = _after_group(tokens, number)
        ends = text == ";" or (text == "{" and is_compound)
        continues = is_compound and number < len(tokens) and tokens[number][0] in ("else", "catch")
        if ends and not continues:
            break
    return number
