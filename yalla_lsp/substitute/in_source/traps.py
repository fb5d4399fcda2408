"""Stop the compile of an edit that uses what the generated header lacks, and say what to do.

A trap is a macro, which unlike a poisoned name has a message, and also stops other macros.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable

from yalla_lsp.substitute.header import cpp
from yalla_lsp.syntax.lexer import tokens

_LEFT_OUT = "YALLA_LEFT_OUT"
_TRAP = re.compile(rf"(?m)^#define (\w+)(\(\.\.\.\))? {_LEFT_OUT}$")
_POISON = re.compile(r"(?m)^#pragma GCC poison (.*)")
# Programs may not declare reserved names, so one that was left out cannot bind to anything.
_UNRESERVED = re.compile(r"(?!_[_A-Z]|defined$)[A-Za-z_]\w*", re.ASCII)


def items(names: Collection[str], calls: Collection[str], advice: str) -> list[cpp.Item]:
    """Any use of one of `names` is stopped, and any call of one of `calls`."""
    message = f"this needs more of the library than was generated: {advice}"
    return [
        cpp.Comment("What the source did not use, and so may not use until this is regenerated."),
        cpp.Define(_LEFT_OUT, f' _Pragma("GCC error \\"{message}\\"")'),
        *(cpp.Define(name, f" {_LEFT_OUT}") for name in _unreserved(names)),
        *(cpp.Define(name, f"(...) {_LEFT_OUT}") for name in _unreserved({*calls} - {*names})),
    ]


def poison(macros: Iterable[str]) -> list[cpp.Item]:
    """For macros that must stay undefined, and so cannot be trapped."""
    lines = re.findall(r"(\S.{0,78}|\S+)(?: |$)", " ".join(sorted(macros)))
    return [cpp.Pragma(f"GCC poison {line}") for line in lines]


def are_sprung(header: str, texts: Iterable[str]) -> bool:
    """Whether the texts, as they are written, use a name that `header` stops."""
    written = [token for text in texts for token in tokens(text)]
    used = set(written)
    called = {word for word, after in itertools.pairwise(written) if after == "("}
    if not used.isdisjoint(" ".join(_POISON.findall(header)).split()):
        return True
    return any(name in (called if is_call else used) for name, is_call in _TRAP.findall(header))


def _unreserved(names: Iterable[str]) -> list[str]:
    return sorted(filter(_UNRESERVED.fullmatch, names))
