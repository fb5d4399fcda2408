"""The macros that copied text stands for, and the checks that a build still has them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.reading.model import Run

State = dict[str, str | None]
"""What follows each macro's name in its definition, or None once it is undefined."""

# Of the compiler's own macros, those that change what libraries declare.
OF_THE_COMPILER = """
    __GNUC__ __clang_major__ __cplusplus __STRICT_ANSI__ NDEBUG _OPENMP __OPTIMIZE__ __EXCEPTIONS
    __GXX_RTTI __SANITIZE_ADDRESS__ __FAST_MATH__ __CHAR_UNSIGNED__ __AVX__ __AVX2__ __FMA__
    __AVX512F__ __x86_64__ __linux__
""".split()

_DIRECTIVE = re.compile(r"(?m)^#(define|undef) (\w+)(.*)")
_CONDITION = re.compile(r"(?m)^[ \t]*#[ \t]*(?:el)?if\w*((?:\\\r?\n|[^\n/]|/(?![/*]))*)")
_NUMBER = re.compile(r" \d+[uUlL]*\s*")
_NOT_MACROS = frozenset(
    "defined and or not xor bitand bitor compl not_eq true false _Pragma".split()
)


def state(directives: str) -> State:
    found = _DIRECTIVE.findall(directives)
    return {name: rest if keyword == "define" else None for keyword, name, rest in found}


def defined_by(runs: Iterable[Run]) -> State:
    return state("".join(run.macros for run in runs))


def definitions(macros: State, earlier: State) -> Iterator[cpp.Item]:
    """The directives that give those macros their state, when they had the `earlier` one."""
    for name, definition in macros.items():
        if definition == earlier.get(name):
            continue
        if earlier.get(name) is not None:
            yield cpp.Define(name, None)
        if definition is not None:
            yield cpp.Define(name, definition)


def tested_in(texts: Iterable[str]) -> set[str]:
    """The macros in conditions that a build may define, so not the compiler's."""
    conditions = " ".join(condition for text in texts for condition in _CONDITION.findall(text))
    return set(re.findall(r"\b(?!__)[A-Za-z_]\w*", conditions, re.ASCII)) - _NOT_MACROS


def differences(names: Iterable[str], expected: State) -> Iterator[str]:
    """Conditions, each true if one of the macros is not as expected."""
    for name in sorted(names):
        if (definition := expected.get(name)) is None:
            yield f"defined({name})"
            continue
        yield f"!defined({name})"
        if _NUMBER.fullmatch(definition):
            yield f"{name} + 0 != {definition.strip()}"


def expansion_checks(
    driver: Driver, names: Iterable[str], expected: State, directives: str, advice: str
) -> list[cpp.Item]:
    """For the values that a condition cannot compare. `directives` lead to `expected`."""
    uses = {
        name: name + re.sub(r"\.\.\.", "", definition.partition(" ")[0])
        for name in sorted(names)
        if (definition := expected.get(name)) is not None and not _NUMBER.fullmatch(definition)
    }
    if not uses:
        return []
    quoting = cpp.Macros(cpp.ExpansionCheck.QUOTING)
    probes = "".join(f"YALLA_TEXT({use})\n" for use in uses.values())
    output = driver.preprocess_part(directives + quoting.directives + probes, False).wait().output
    literals = re.findall(r'(?m)^\s*(".*")\s*$', output)
    checks = (
        cpp.ExpansionCheck(use, literal, f"the library reads {name}, which changed: {advice}")
        for (name, use), literal in zip(uses.items(), literals, strict=False)
    )
    return [quoting, *checks]
