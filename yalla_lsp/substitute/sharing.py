"""Refuse a patch that holds state which cannot be matched with the wrappers' or set up."""

from __future__ import annotations

import re

from yalla_lsp.objects import elf
from yalla_lsp.objects.references import reach, references
from yalla_lsp.substitute.snapshot import Miss

TYPE_CHECKING = False
if TYPE_CHECKING:
    from yalla_lsp.substitute.snapshot import Substitution

LOCAL_STATIC, GUARD, TYPE_TABLE = "_ZZ", "_ZGV", "_ZT"  # how their mangled names start


def check(substitution: Substitution, patch: elf.ObjectFile, stale: set[str]) -> None:
    has_redzones = any(symbol.name == "__asan_init" for symbol in patch.symbols)
    for symbol in patch.symbols:
        name = symbol.name
        if name == "__tls_guard" and symbol.is_defined:
            raise Miss("a thread_local variable has a dynamic initializer")
        if not symbol.is_variable or not name.startswith("_Z"):
            continue
        if name in substitution["variables"] and name not in stale:
            continue
        # The patch's initializers never run, and only a variable with linkage has a guard.
        if _is_start_up_guard(name) or _may_need_initializer(patch, symbol):
            raise Miss("a new variable may be initialized at start-up")
        if has_redzones and name.startswith(LOCAL_STATIC) and not name.endswith("__"):
            raise Miss("AddressSanitizer has to be told of a static variable at start-up")
    if substitution["has_numbered_state"] and _reaches_numbered_state(substitution, patch, stale):
        raise Miss("the function uses the address or the statics of something with no name")


def is_numbered(name: str) -> bool:
    """Whether it names a type by a serial number, which another compile may give differently."""
    return "$_" in name or "._anon_" in name


def _is_start_up_guard(name: str) -> bool:
    return name.startswith(GUARD) and not name.startswith(f"{GUARD}Z")


def _may_need_initializer(patch: elf.ObjectFile, symbol: elf.Symbol) -> bool:
    if symbol.binding or symbol.name.startswith((LOCAL_STATIC, f"{GUARD}Z", "_ZGRZ", TYPE_TABLE)):
        return False
    is_constant = patch.sections[symbol.section].name.startswith((".rodata", ".data.rel.ro"))
    return not is_constant and _has_template_arguments(symbol.name)  # no edit can add another kind


def _has_template_arguments(mangled: str) -> bool:
    """They start with an `I` outside the identifiers, each of which follows its length."""
    while found := re.search(r"I|\d+", mangled):
        if found[0] == "I":
            return True
        mangled = mangled[found.end() + int(found[0]) :]
    return False


def _reaches_numbered_state(
    substitution: Substitution, patch: elf.ObjectFile, stale: set[str]
) -> bool:
    found = list(references(patch))
    own = {s.section for s in patch.symbols if s.is_defined and s.name in stale}
    variables = {s.section for s in patch.symbols if s.is_variable}
    shared = {s.section for s in patch.symbols if s.name in substitution["variables"]} - own
    reached = reach(found, own, shared)
    stateful = variables | {r.target for r in found if r.is_address and r.source in reached}
    suspects = (reached & stateful) - own
    return any(is_numbered(s.name) and s.section in suspects for s in patch.symbols)
