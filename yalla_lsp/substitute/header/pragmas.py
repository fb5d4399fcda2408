"""The pragmas whose effect outlasts the declaration that they stand in or before."""

from __future__ import annotations

import re

_DIAGNOSTIC = r"(?:GCC|clang) diagnostic"
_FAMILIES = (
    (r"pack\b", r"pack\s*\(\s*push", r"pack\s*\(\s*(?:pop|\))"),
    ("GCC visibility", "GCC visibility push", "GCC visibility pop"),
    (r"GCC (?:\w+_options|optimize|target)", "GCC push_options", "GCC pop_options"),
    (r"clang attribute", r"clang attribute (?:\w+\.)?push", r"clang attribute (?:\w+\.)?pop"),
    (_DIAGNOSTIC, r"\w+ diagnostic push", r"\w+ diagnostic pop"),
)
_HARMLESS = r"(?:end)?region\b|mark\b|GCC system_header|clang (?:system_header|deprecated|module)"
_IN_A_BODY = (
    r"omp (?!declare|threadprivate|requires)|(?:GCC )?(?:no)?(?:unroll|ivdep|vector)|clang loop"
)


def lasting(code: str) -> list[str]:
    if "#pragma " not in code:
        return []
    family = "|".join(pattern for pattern, _, _ in _FAMILIES)
    return re.findall(rf"(?m)^[ \t]*#pragma ((?:{family}).*)", code)


def first_unknown(code: str) -> str | None:
    """One that may name a declaration, or have any other effect."""
    known = "|".join([*(pattern for pattern, _, _ in _FAMILIES), _HARMLESS, _IN_A_BODY])
    found = re.search(rf"(?m)^[ \t]*#pragma (?!{known})(.*)", code) if "#pragma " in code else None
    return found[1] if found else None


def is_diagnostic(pragma: str) -> bool:
    return bool(re.match(_DIAGNOSTIC, pragma))


def in_force(pragmas: list[str]) -> list[str]:
    """Those that no later one has undone."""
    remaining: list[str] = []
    for family, push, pop in _FAMILIES:
        stack: list[list[str]] = [[]]
        for pragma in filter(re.compile(family).match, pragmas):
            if re.match(pop, pragma):
                stack = stack[:-1] or [[]]
            elif re.match(push, pragma):
                stack.append([pragma])
            else:
                stack[-1].append(pragma)
        remaining += (pragma for level in stack for pragma in level)
    return remaining


def are_balanced(pragmas: list[str]) -> bool:
    """Whether they leave the state as they found it."""
    pushed = sum(bool(re.match(push, p)) for p in pragmas for _, push, _ in _FAMILIES)
    popped = sum(bool(re.match(pop, p)) for p in pragmas for _, _, pop in _FAMILIES)
    return pushed == popped and not in_force(pragmas)
