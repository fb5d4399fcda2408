"""What a symbol's name tells, read straight from the Itanium mangling.

Each question errs in one direction, which its docstring gives.
"""

from __future__ import annotations

import re

from yalla_lsp.objects import elf

STUB = "yalla_stub"
"""What a stand-in body calls. It is never defined, so a stand-in that is kept shows."""

_STARTUP = (
    "_GLOBAL__",
    "_Z41__static_init",
    "__cxx_global_var_init",
    "__tls_init",
    "_sub_I_",
    "_sub_D_",
    "asan.module_",
    "tsan.module_",
)
_SHARED_BY_ALL_THREAD_LOCALS = ("__tls_init", "__tls_guard")
_UNNAMED_TYPES = ("$_", "._anon_", "Ul", "Ut")


def is_entity(symbol: elf.Symbol) -> bool:
    """A function or a variable, and not a label or a mark of the assembler's."""
    if symbol.binding != elf.STB_LOCAL:
        return True
    return symbol.type in (elf.STT_FUNC, elf.STT_OBJECT, elf.STT_TLS) and symbol.name[:2] != ".L"


def is_startup(name: str) -> bool:
    """A function that the compiler makes to initialize variables."""
    return name.startswith(_STARTUP)


def is_stable(symbol: elf.Symbol) -> bool:
    """Whether the name means the same in any compile of the file. Those it numbers do not."""
    name = symbol.name
    if symbol.binding != elf.STB_LOCAL or name in _SHARED_BY_ALL_THREAD_LOCALS:
        return True
    if "." in name or is_startup(name):
        return False
    if name.startswith("_Z"):
        return not any(marker in name for marker in _UNNAMED_TYPES) or not _has_unnamed_type(name)
    return not name.startswith("__")


def stem(name: str) -> str:
    """The function that an optimizer's clone or part was made from."""
    return re.split(r"\.(?!_anon_)", name)[0] if "." in name else name


def unnumbered(name: str) -> str:
    return re.sub(r"\d+", "", name)


def mention(identifier: str) -> str:
    """The text that a mangled name holds if it involves that identifier."""
    return f"{len(identifier)}{identifier}"


def path(name: str) -> list[str] | None:
    """The scopes and the name of a function or variable; None if it belongs to a template.

    A constructor, a destructor or an operator ends the path with "".
    """
    found = _read(name)
    return found[0] if found else None


def overload_key(name: str) -> tuple[str, str] | None:
    """A function's class or namespace, and what `overload_name` gives for it.

    None if it belongs to a template.
    """
    if not (found := _read(name)):
        return None
    parts, code, rest = found
    owner, own = ["", "", *parts][-2:]
    special = {"C": owner, "D": "~"}.get(code[:1], "operator")
    if not name.startswith("_Z"):
        return "", overload_name(own, None)
    takes_nothing = code == "cv" or rest in ("v", "Ev")
    return owner, overload_name(own or special, None if "B" in rest[:1] else not takes_nothing)


def overload_name(name: str, takes_arguments: bool | None) -> str:
    """As much of a function's declaration as its symbol readily shows. None is for "either"."""
    shown = "~" if name[:1] == "~" else "operator" if re.match(r"operator\b", name) else name
    return shown + {True: "(...)", False: "()", None: ""}[takes_arguments]


def _read(name: str) -> tuple[list[str], str, str] | None:
    """The path, the code of a special member or an operator, and the rest."""
    if not (start := re.match(r"_Z(N[rVKRO]*)?(?:St)?", name)):
        return [name], "", ""
    position, parts = start.end(), []
    while found := re.compile(r"(L|B)?(\d+)").match(name, position):
        position = found.end() + int(found[2])
        parts += [] if found[1] == "B" else [name[found.end() : position]]
        if not start[1] and name[position : position + 1] != "B":
            return None if name.startswith("I", position) else (parts, "", name[position:])
    if name.startswith("E", position):
        return parts, "", name[position:]
    special = re.compile(r"(?:[CD]\d|(?!cv)[a-z][a-zA-Z])(?!I)|cv").match(name, position)
    return ([*parts, ""], special[0], name[special.end() :]) if special else None


def _has_unnamed_type(name: str) -> bool:
    return bool(re.search(r"\$_|\._anon_|Ul.*E\d*_|Ut\d*_", name))


def is_class_table(name: str) -> bool:
    """A vtable or type information, which is emitted with its class's key function."""
    return name.startswith(("_ZTV", "_ZTT", "_ZTC", "_ZTI", "_ZTS"))


def is_closed_class(name: str) -> bool:
    """The vtable of a class in an unnamed namespace, all of whose subclasses an optimizer sees."""
    return name.startswith("_ZTVN") and "_GLOBAL__N_" in name.partition("I")[0] + name[:64]
