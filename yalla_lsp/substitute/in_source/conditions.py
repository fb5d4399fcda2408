"""The preprocessor conditions under which in-source files give way to the real headers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from yalla_lsp.project.files import read_text
from yalla_lsp.substitute import flags, inputs
from yalla_lsp.substitute.unit import Unit

# Of the compiler's own macros, those that change what libraries declare.
_VERSIONS = ("__GNUC__", "__clang_major__", "__cplusplus")
_SWITCHES = """
    NDEBUG _OPENMP __OPTIMIZE__ __EXCEPTIONS __GXX_RTTI __SANITIZE_ADDRESS__ __FAST_MATH__
    __AVX__ __AVX512F__ __x86_64__ __linux__
""".split()

_CONDITION = re.compile(r"(?m)^[ \t]*#[ \t]*(?:el)?if\w*((?:\\\r?\n|[^\n/]|/(?![/*]))*)")
_INCLUDE_GUARD = re.compile(r"\w*_(?:H|HH|HPP|TCC|INCLUDED)_*")
_NOT_MACROS = frozenset(
    "defined and or not xor bitand bitor compl not_eq true false _Pragma".split()
)


def other_builds(unit: Unit, start: int) -> Iterator[str]:
    """Each is true of a build that text generated from offset `start` on is not exact for."""
    yield f"defined({flags.REAL_HEADERS})"
    given = [re.split(r"[=(]", value)[0] for value in unit.command.values("-D")]
    earlier = (macro for macro in unit.preprocessed.macros if macro.offset < start)
    set_by_source = {macro.name for macro in earlier if not macro.place.file.startswith("<")}
    for name in dict.fromkeys([*_VERSIONS, *_SWITCHES, *given, *sorted(_tested_macros(unit))]):
        macro = unit.predefined_macros.get(name)
        if name in set_by_source or name == flags.REAL_HEADERS:
            continue
        if not macro or macro.definition is None:
            yield f"defined({name})"
            continue
        yield f"!defined({name})"
        if re.fullmatch(r"\d+L?", value := macro.definition.strip()):
            yield f"{name} + 0 != {value}"


def _tested_macros(unit: Unit) -> set[str]:
    """Those that the headers test and that a build may define, so not the compiler's."""
    texts = (read_text(unit.command.resolve(path)) for path, _ in inputs.headers(unit))
    conditions = " ".join(condition for text in texts for condition in _CONDITION.findall(text))
    names = set(re.findall(r"\b(?!__)[A-Za-z_]\w*", conditions, re.ASCII)) - _NOT_MACROS
    is_guard = _INCLUDE_GUARD.fullmatch
    return {name for name in names if not (is_guard(name) and name in unit.macro_names)}
