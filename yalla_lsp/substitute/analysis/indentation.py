"""Find text that GCC might call misleadingly indented. It errs toward saying so."""

from __future__ import annotations

import re

_TOKEN = r"\w+|[^\s\w]"


def may_mislead(code: str) -> bool:
    """`code` is as written, less comments, directives and the insides of literals."""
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
        if after[0] == _place(code, tokens[following - 1][1])[0] or after[1] > guard[2]:
            return True
        if tokens[body][0] == ";" and tokens[following][0] == "{":
            return True
        if statement[1] == after[1] != guard[2]:
            return True
    return False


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
