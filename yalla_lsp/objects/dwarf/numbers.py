"""DWARF's variable-length numbers."""

from __future__ import annotations

PADDED_SIZE = 4


def unsigned(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    value = shift = 0
    while (byte := data[position]) & 0x80:
        value |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | byte << shift, position + 1


def signed(data: bytes, position: int) -> tuple[int, int]:
    value, end = unsigned(data, position)
    return value - (1 << 7 * (end - position) if data[end - 1] & 0x40 else 0), end


def padded(value: int, size: int = PADDED_SIZE) -> bytes:
    """Of a fixed size, so that another value can take its place."""
    groups = [value >> 7 * index & 0x7F | 0x80 for index in range(size)]
    return bytes([*groups[:-1], groups[-1] & 0x7F])
