"""What a function's declarations say about inlining it."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterator

from clang.cindex import (
    Cursor,
    CursorKind,
    Diagnostic,
    LinkageKind,
    PrintingPolicy,
    PrintingPolicyProperty,
    SourceLocation,
    StorageClass,
    TLSKind,
    TranslationUnit,
    conf,
)

from yalla_lsp.flow import kinds, native
from yalla_lsp.flow.inlining.model import Linkage
from yalla_lsp.flow.program import Function
from yalla_lsp.flow.tree import Node
from yalla_lsp.inline.model import Name

BUILT_IN = ("__builtin_", "__atomic_", "__sync_", "__c11_atomic_")
HARMLESS_ATTRIBUTES = frozenset(
    "abi_tag always_inline artificial cold const deprecated final flatten format hot leaf malloc "
    "maybe_unused nodiscard noinline nonnull noreturn override pure returns_nonnull unused used "
    "visibility warn_unused_result".split()
)
"""Those that an inlined body may lose."""

_ATTRIBUTE = re.compile(r"(?:__attribute__\(\(|\[\[)(?:\w+::)?_*(\w+?)_*\b")
_SCOPES = frozenset(
    kind.value
    for kind in (
        *(CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, CursorKind.FRIEND_DECL),
        *(CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL, CursorKind.UNION_DECL),
    )
)
_UNNAMED = re.compile(r"\((lambda|unnamed \w+|anonymous \w+) at .*?:(\d+):\d+\)")
_OPERATOR = re.compile(r"operator\b|~")
_INSTALLED = ("/usr/include/", "/usr/local/include/")
_CONTINUE = 1


def own_definitions(unit: TranslationUnit) -> Iterator[Cursor]:
    """The functions and variables that the main file defines, templates aside."""
    main = native.function("getFile")(unit, os.fsencode(unit.spelling))
    locate, expand = native.function("getCursorLocation"), native.function("getExpansionLocation")
    wanted = (kinds.FUNCTIONS - {kinds.FUNCTION_TEMPLATE}) | _SCOPES | {kinds.VARIABLE}
    file = (ctypes.c_void_p * 1)()
    found = []

    def visit(child: native.RawCursor, _parent: object, _data: object) -> int:
        if child.kind not in wanted:
            return _CONTINUE
        expand(locate(child), file, None, None, None)
        if file[0] != main:
            return _CONTINUE
        if child.kind in _SCOPES:
            return native.RECURSE
        found.append(native.wrapped(child, unit))
        return _CONTINUE

    native.function("visitChildren")(native.raw(unit.cursor), native.Visitor(visit), None)
    return (cursor for cursor in found if cursor.is_definition())


def is_installed(path: str) -> bool:
    """An installed library is one even if `-I` and not `-isystem` names its folder."""
    return path.startswith(_INSTALLED)


def is_in_library(location: SourceLocation) -> bool:
    path = location.file.name if location.file else ""
    return bool(location.is_in_system_header or is_installed(path))


def is_library(function: Function) -> bool:
    """The compiler's own functions count, though each is declared where it is first used."""
    is_built_in = function.name.startswith(BUILT_IN)
    return is_built_in or is_in_library((function.definition or function.cursor).location)


def diagnostics(unit: TranslationUnit) -> list[Diagnostic]:
    return [unit.diagnostics[i] for i in range(len(unit.diagnostics))]


def first_error(unit: TranslationUnit) -> Diagnostic | None:
    """Not one in a library, which may be written for the user's compiler alone."""
    errors = (found for found in diagnostics(unit) if found.severity >= Diagnostic.Error)
    return next((error for error in errors if not is_in_library(error.location)), None)


def attributes(function: Function) -> frozenset[str]:
    return own_attributes(function.definition or function.cursor) | own_attributes(function.cursor)


def own_attributes(declaration: Cursor) -> frozenset[str]:
    if not declaration.has_attrs():
        return frozenset()
    return frozenset(_ATTRIBUTE.findall(printed(declaration, with_body=False)))


def is_static(variable: Cursor) -> bool:
    return bool(variable.storage_class == StorageClass.STATIC or variable.tls_kind != TLSKind.NONE)


def printed(declaration: Cursor, with_body: bool = True) -> str:
    """With its macros expanded."""
    policy = PrintingPolicy.create(declaration)
    policy.set_property(PrintingPolicyProperty.TerseOutput, int(not with_body))
    return str(declaration.pretty_printed(policy))


def linkage(function: Function, interposes: bool) -> Linkage:
    if not function.definition:
        return Linkage.UNDEFINED
    if function.cursor.linkage != LinkageKind.EXTERNAL:
        return Linkage.LOCAL
    if function.is_inline or function.cursor.specialized_template is not None:
        return Linkage.SHARED
    return Linkage.INTERPOSABLE if interposes else Linkage.EXPORTED


def scopes(cursor: Cursor) -> list[Cursor]:
    """The scopes that its qualified name mentions, outermost first."""
    found = []
    scope = cursor.semantic_parent
    while scope is not None and not scope.kind.is_translation_unit():
        if scope.spelling and not conf.lib.clang_Cursor_isInlineNamespace(scope):
            found.append(scope)
        scope = scope.semantic_parent
    return found[::-1]


def template_parameters(function: Cursor) -> list[tuple[Cursor, int, Cursor]]:
    """Of the function and its classes: each instance, a position in it, and the parameter."""
    found = []
    for instance in (*scopes(function), function):
        template = instance.specialized_template
        children = template.get_children() if template is not None else ()
        parameters = [child for child in children if child.kind.name.startswith("TEMPLATE_")]
        given = parameters[: instance.get_num_template_arguments()]
        found += [(instance, index, parameter) for index, parameter in enumerate(given)]
    return found


def name(cursor: Cursor, symbol: str) -> Name:
    path = [*scopes(cursor), cursor]
    return Name(
        _UNNAMED.sub(r"(\1 at line \2)", "::".join(part.spelling for part in path)),
        _UNNAMED.sub(r"(\1 at line \2)", "::".join(part.displayname for part in path)),
        symbol,
    )


def callee_name(call: Node) -> Node | None:
    """In `a.f(x)` or `n::f(x)`, the part before the arguments. An operator has none."""
    if not call.children or call.referenced.kind == kinds.CONSTRUCTOR:
        return None
    named = call.children[0].unwrapped()
    if named.kind not in (kinds.NAME, kinds.MEMBER):
        return None
    is_callee = named.referenced.declaration == call.referenced.declaration
    return named if is_callee and not _OPERATOR.match(named.cursor.spelling) else None
