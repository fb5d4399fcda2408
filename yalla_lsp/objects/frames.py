"""The records of `.eh_frame`, which tell an exception how to leave each function."""

from __future__ import annotations

from yalla_lsp.objects.elf import RELOCATION, WORD, ObjectFile

Record = tuple[int, int, int, int, int, list[int]]
"""Its bytes and its relocations, as two ranges; its function's atom, or 0 for a record that
functions share; and the other symbols that it refers to."""


def read(file: ObjectFile, section: int) -> list[Record]:
    data, relocations = file.contents(section), file.relocations(section)
    records: list[Record] = []
    start = first = 0
    while start < len(data):
        end = start + WORD.size + WORD.unpack_from(data, start)[0]
        last = first
        while last < len(relocations) and relocations[last][0] < end:
            last += 1
        symbols = [symbol for _, _, symbol, _ in relocations[first:last]]
        is_shared = not any(data[start + WORD.size : start + 2 * WORD.size])
        owner = 0 if is_shared else file.symbols[symbols.pop(0)].section
        records.append((start, end, first, last, owner, symbols))
        start, first = end, last
    return records


def without(
    dead: set[int], records: list[Record], data: bytes, relocations: bytes
) -> tuple[bytearray, bytes]:
    """Drop the records of dead atoms. Each becomes padding of the one before, so none moves."""
    kept, pieces = bytearray(data), []
    previous = copied = 0
    for start, end, first, last, owner, _ in records:
        if owner not in dead:
            previous = start
            continue
        kept[start:end] = bytes(end - start)
        WORD.pack_into(kept, previous, end - previous - WORD.size)
        pieces.append(relocations[copied : first * RELOCATION.size])
        copied = last * RELOCATION.size
    return kept, b"".join([*pieces, relocations[copied:]])


def moved(relocations: bytes, distance: int) -> bytes:
    unpacked = RELOCATION.iter_unpack(relocations)
    return b"".join(RELOCATION.pack(offset + distance, *rest) for offset, *rest in unpacked)
