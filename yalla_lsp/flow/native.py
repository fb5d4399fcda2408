"""Direct calls into libclang, for what its Python binding lacks or does slowly."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any

from clang.cindex import Cursor, SourceLocation, SourceRange, TranslationUnit, Type, conf

_INTEGER_RESULT = 1
_RECORD_TYPE = 105
_INVALID = range(70, 74)
_Pointer = ctypes.c_void_p


class RawCursor(ctypes.Structure):
    """A cursor with no Python state. It is valid until its unit is parsed again."""

    _fields_ = (
        ("kind", ctypes.c_int),
        ("extra", ctypes.c_int),
        ("declaration", _Pointer),  # what identifies a declaration
        ("statement", _Pointer),  # what identifies a statement or an expression
        ("unit", _Pointer),
    )


class _String(ctypes.Structure):
    _fields_ = (("data", _Pointer), ("flags", ctypes.c_uint))


Visitor = ctypes.CFUNCTYPE(ctypes.c_int, RawCursor, RawCursor, _Pointer)
_CONTINUE = 1
RECURSE = 2

_Number = ctypes.POINTER(ctypes.c_uint)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "visitChildren": (ctypes.c_uint, RawCursor, Visitor, _Pointer),
    "getCursorReferenced": (RawCursor, RawCursor),
    "getCursorExtent": (SourceRange, RawCursor),
    "getCursorLocation": (SourceLocation, RawCursor),
    "getRangeStart": (SourceLocation, SourceRange),
    "getRangeEnd": (SourceLocation, SourceRange),
    "getExpansionLocation": (None, SourceLocation, _Pointer, _Number, _Number, _Number),
    "getFileLocation": (None, SourceLocation, _Pointer, _Number, _Number, _Number),
    "getSpellingLocation": (None, SourceLocation, _Pointer, _Number, _Number, _Number),
    "getFile": (_Pointer, TranslationUnit, ctypes.c_char_p),
    "getFileContents": (_Pointer, TranslationUnit, _Pointer, _Pointer),
    "getCursorBinaryOperatorKind": (ctypes.c_int, RawCursor),
    "getCursorUnaryOperatorKind": (ctypes.c_int, RawCursor),
    "getCursorTLSKind": (ctypes.c_int, RawCursor),
    "getSpecializedCursorTemplate": (RawCursor, RawCursor),
    "Cursor_getNumArguments": (ctypes.c_int, RawCursor),
    "getNumOverloadedDecls": (ctypes.c_uint, RawCursor),
    "getOverloadedDecl": (RawCursor, RawCursor, ctypes.c_uint),
    "Cursor_isDynamicCall": (ctypes.c_int, RawCursor),
    "Cursor_hasVarDeclGlobalStorage": (ctypes.c_int, RawCursor),
    "getCursorType": (Type, RawCursor),
    "getCursorDefinition": (RawCursor, RawCursor),
    "Location_isInSystemHeader": (ctypes.c_int, SourceLocation),
    "getTypeDeclaration": (RawCursor, Type),
    "getCanonicalType": (Type, Type),
    "getCanonicalCursor": (RawCursor, RawCursor),
    "getCursorSemanticParent": (RawCursor, RawCursor),
    "getCursorSpelling": (_String, RawCursor),
    "getFileName": (_String, _Pointer),
    "getCString": (ctypes.c_char_p, _String),
    "disposeString": (None, _String),
    "Cursor_Evaluate": (_Pointer, RawCursor),
    "EvalResult_getKind": (ctypes.c_int, _Pointer),
    "EvalResult_getAsLongLong": (ctypes.c_longlong, _Pointer),
    "EvalResult_dispose": (None, _Pointer),
}
_BY_VALUE = (RawCursor, SourceLocation, SourceRange, Type, _String)
_BINARY_OPERATORS = (
    "? .* ->* * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,"
).split()
_UNARY_OPERATORS = "? ++ -- ++ -- & * + - ~ ! __real __imag __extension__ co_await".split()


@functools.cache
def function(name: str) -> Callable[..., Any]:
    """`clang_<name>`, with a prototype of our own so that the binding's stays as it is."""
    found = conf.lib[f"clang_{name}"]
    found.restype, *arguments = _SIGNATURES[name]
    if not all(kind in _BY_VALUE for kind in arguments):
        found.argtypes = arguments  # checking them takes time, and a structure needs no conversion
    return found


raw: Callable[[Cursor], RawCursor] = RawCursor.from_buffer_copy


def wrapped(cursor: RawCursor, unit: TranslationUnit) -> Cursor:
    result = Cursor.from_buffer_copy(cursor)
    result._tu = unit
    return result


def children(cursor: RawCursor) -> list[RawCursor]:
    found = []

    def visit(child: RawCursor, _parent: object, _data: object) -> int:
        found.append(child)
        return _CONTINUE

    function("visitChildren")(cursor, Visitor(visit), None)
    return found


def spelling(cursor: RawCursor) -> str:
    return _taken(function("getCursorSpelling")(cursor))


def file_of(cursor: RawCursor) -> int:
    file = _Pointer()
    location = function("getCursorLocation")(cursor)
    function("getExpansionLocation")(location, ctypes.byref(file), None, None, None)
    return file.value or 0


def is_in_system_header(cursor: RawCursor) -> bool:
    return bool(function("Location_isInSystemHeader")(function("getCursorLocation")(cursor)))


def definition(cursor: RawCursor) -> RawCursor | None:
    found: RawCursor = function("getCursorDefinition")(cursor)
    return None if found.kind in _INVALID else found


def file_name(file: int) -> str:
    return _taken(function("getFileName")(file))


def _taken(string: _String) -> str:
    text: bytes = function("getCString")(string) or b""
    function("disposeString")(string)
    return text.decode() if text.isascii() else os.fsdecode(text)


def offset(location: SourceLocation, view: str = "getExpansionLocation") -> int:
    result = ctypes.c_uint()
    function(view)(location, None, None, None, result)
    return result.value


def bounds(cursor: RawCursor) -> tuple[SourceLocation, SourceLocation]:
    extent = function("getCursorExtent")(cursor)
    return function("getRangeStart")(extent), function("getRangeEnd")(extent)


def integer_value(cursor: RawCursor) -> int | None:
    if not (result := function("Cursor_Evaluate")(cursor)):
        return None
    is_integer = function("EvalResult_getKind")(result) == _INTEGER_RESULT
    value = function("EvalResult_getAsLongLong")(result) if is_integer else None
    function("EvalResult_dispose")(result)
    return value


def is_object(cursor: RawCursor) -> bool:
    """Whether its type is a class."""
    return bool(_canonical_type(cursor)._kind_id == _RECORD_TYPE)


def type_declaration(cursor: RawCursor) -> RawCursor:
    found: RawCursor = function("getTypeDeclaration")(_canonical_type(cursor))
    return found


def _canonical_type(cursor: RawCursor) -> Any:
    return function("getCanonicalType")(function("getCursorType")(cursor))


def binary_operator(cursor: RawCursor) -> str:
    return str(_BINARY_OPERATORS[function("getCursorBinaryOperatorKind")(cursor)])


def unary_operator(cursor: RawCursor) -> str:
    return str(_UNARY_OPERATORS[function("getCursorUnaryOperatorKind")(cursor)])


def file_text(unit: TranslationUnit, path: str) -> str:
    """A file as the unit saw it, one character per byte."""
    size = ctypes.c_size_t()
    file = function("getFile")(unit, os.fsencode(path))
    contents = file and function("getFileContents")(unit, file, ctypes.byref(size))
    return ctypes.string_at(contents, size.value).decode("latin-1") if contents else ""
