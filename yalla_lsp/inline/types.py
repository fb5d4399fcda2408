"""Questions about C++ types that libclang does not answer in one call."""

from __future__ import annotations

import re

from clang.cindex import Cursor, CursorKind, Type, TypeKind

_REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY, TypeKind.VARIABLEARRAY)
_FLOATING = (TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.LONGDOUBLE)
_QUALIFIERS = re.compile(r"^(?:const |volatile )+(?=[^*]*$|.*>$)|(?:const|volatile| )+$")
# Unnamed types are spelled with their position, which an edit moves.
_POSITION = re.compile(r":\d+:\d+\)")
# The standard's classes that only hold memory, and those that they take by default.
_HOLDERS = frozenset(
    "allocator array basic_string basic_string_view char_traits deque equal_to hash less list map "
    "multimap multiset optional pair set unordered_map unordered_set vector".split()
)


def is_reference(type_: Type) -> bool:
    return type_.get_canonical().kind in _REFERENCES


def is_rvalue_reference(type_: Type) -> bool:
    return bool(type_.get_canonical().kind == TypeKind.RVALUEREFERENCE)


def is_class(type_: Type) -> bool:
    return bool(type_.get_canonical().kind == TypeKind.RECORD)


def is_array(type_: Type) -> bool:
    return type_.get_canonical().kind in _ARRAYS


def is_pointer(type_: Type) -> bool:
    return bool(type_.get_canonical().kind == TypeKind.POINTER)


def is_floating(type_: Type) -> bool:
    return type_.get_canonical().kind in _FLOATING


def is_void(type_: Type) -> bool:
    return bool(type_.get_canonical().kind == TypeKind.VOID)


def is_scalar(type_: Type) -> bool:
    return type_.get_canonical().kind not in (
        *_REFERENCES,
        *_ARRAYS,
        TypeKind.RECORD,
        TypeKind.VOID,
    )


def referent(type_: Type) -> Type:
    return type_.get_canonical().get_pointee() if is_reference(type_) else type_


def identity(type_: Type) -> str:
    """Equal for equal types."""
    return _POSITION.sub(")", type_.get_canonical().spelling)


def bare_identity(type_: Type) -> str:
    """As `identity`, without a reference or an outer `const` or `volatile`."""
    canonical = referent(type_).get_canonical()
    is_qualified = canonical.is_const_qualified() or canonical.is_volatile_qualified()
    return _QUALIFIERS.sub("", identity(canonical)) if is_qualified else identity(canonical)


def element(type_: Type) -> Type:
    type_ = type_.get_canonical()
    while is_array(type_):
        type_ = type_.get_array_element_type().get_canonical()
    return type_


def subobjects(record: Type) -> list[Type]:
    """The types of the bases and members that are classes."""
    types = (element(part.type) for part in (*record.get_bases(), *record.get_fields()))
    return [type_ for type_ in types if type_.kind == TypeKind.RECORD]


def is_silent(type_: Type, seen: frozenset[str] = frozenset()) -> bool:
    """Whether no program could tell when an object is destroyed, or whether it was copied."""
    record = element(type_)
    if record.kind != TypeKind.RECORD or record.spelling in seen:
        return True
    if bare_identity(record).startswith("std::"):
        count = record.get_num_template_arguments()
        parts = [record.get_template_argument_type(index) for index in range(count)]
        is_plain = record.get_declaration().spelling in _HOLDERS or record.is_pod()
    else:
        parts = subobjects(record)
        is_plain = all(m.is_default_method() for m in record.get_methods() if _is_special(m))
    return is_plain and all(is_silent(part, seen | {record.spelling}) for part in parts)


def _is_special(method: Cursor) -> bool:
    is_copy = method.is_copy_constructor() or method.is_move_constructor()
    is_allocator = method.spelling == "deallocate"
    return bool(is_copy or is_allocator or method.kind == CursorKind.DESTRUCTOR)


class Destructors:
    """The destructors that do something."""

    def __init__(self) -> None:
        self._found: dict[int, Cursor | None] = {}

    def of(self, type_: Type) -> Cursor | None:
        record = element(type_)
        if record.kind != TypeKind.RECORD:
            return None
        key = record.data[0] & ~0xF  # the low bits hold the qualifiers
        if key not in self._found:
            self._found[key] = self._find(record)
        return self._found[key]

    def _find(self, record: Type) -> Cursor | None:
        if record.is_pod():
            return None
        found = next((m for m in record.get_methods() if m.kind == CursorKind.DESTRUCTOR), None)
        if found is None or not found.is_default_method():
            return found
        return found if any(self.of(part) for part in subobjects(record)) else None
