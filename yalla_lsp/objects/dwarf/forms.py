"""The encodings of attribute values, for 32-bit DWARF with 64-bit addresses."""

from __future__ import annotations

from yalla_lsp.objects.dwarf import numbers
from yalla_lsp.objects.elf import UnsupportedObjectError

BLOCK4, STRING, BLOCK1, EXPRESSION, IMPLICIT_CONSTANT, ADDRESS_INDEX = 4, 8, 10, 0x18, 0x21, 0x1B
REFERENCES = frozenset({0x11, 0x12, 0x13, 0x14, 0x15})
STRING_INDEXES = frozenset({0x1A, 0x25, 0x26, 0x27, 0x28})

SIZES = {
    **dict.fromkeys((0x19, IMPLICIT_CONSTANT), 0),
    **dict.fromkeys((0x0B, 0x0C, 0x11, 0x25, 0x29), 1),
    **dict.fromkeys((0x05, 0x12, 0x26, 0x2A), 2),
    **dict.fromkeys((0x27, 0x2B), 3),
    **dict.fromkeys((0x06, 0x0E, 0x10, 0x13, 0x17, 0x1F, 0x28, 0x2C), 4),
    **dict.fromkeys((0x01, 0x07, 0x14), 8),
    0x1E: 16,
}
_NUMBERS = frozenset({0x0D, 0x0F, 0x15, 0x1A, ADDRESS_INDEX, 0x22, 0x23})
_BLOCK_LENGTHS = {0x03: 0x05, BLOCK4: 0x06, 0x09: 0x0F, BLOCK1: 0x0B, EXPRESSION: 0x0F}


def read(form: int, data: bytes, position: int) -> tuple[int, int]:
    """The value, or for a string or a block where it starts; and the position after it."""
    if (size := SIZES.get(form)) is not None:
        return int.from_bytes(data[position : position + size], "little"), position + size
    if form in _NUMBERS:
        return numbers.unsigned(data, position)
    if form == STRING:
        return position, data.index(0, position) + 1
    if form in _BLOCK_LENGTHS:
        length, start = read(_BLOCK_LENGTHS[form], data, position)
        return start, start + length
    raise UnsupportedObjectError(f"the debug information uses an unknown form, {form:#x}")
