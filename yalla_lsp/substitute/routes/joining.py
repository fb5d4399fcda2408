"""Write the output: the base with its lines corrected and its dead parts erased, and fresh code."""

from __future__ import annotations

from yalla_lsp.objects import elf
from yalla_lsp.objects.dwarf.editing import Editor
from yalla_lsp.objects.selection import Selection
from yalla_lsp.objects.splice import Splice
from yalla_lsp.substitute.analysis.changes import Found
from yalla_lsp.substitute.routes.edit import Edit
from yalla_lsp.substitute.routes.stored import checksum


def join(edit: Edit, selection: Selection) -> list[bytes | bytearray]:
    image = edit.image
    for atom, offset, distance in edit.lines.fields:
        position = selection.section(atom).offset + offset
        line = elf.WORD.unpack_from(image, position)[0] + distance
        elf.WORD.pack_into(image, position, line % 2**32)
    splice = Splice(image, selection)
    if edit.debug:
        _update_debug_information(edit, Editor(edit.debug, splice.section), splice)
    return splice.finish()


def _update_debug_information(edit: Edit, editor: Editor, splice: Splice) -> None:
    changes = edit.changes
    outdated = [
        old
        for old in changes.predecessors.values()
        if old.entity.defines_type and not edit.reach.outdated_types.isdisjoint(old.entity.names)
    ]
    doomed = [
        *editor.holding(splice.dead_literals),
        *_entries(editor, [*changes.removed, *outdated], only_definitions=False),
        *_entries(editor, [old for old, _ in changes.edited], only_definitions=True),
    ]
    for file, shifts in changes.shifts.items():
        if any(shifts):
            editor.move(file, shifts)
    editor.remove(doomed, splice.dead)
    table = splice.section(".debug_line")
    for file, text in edit.edited.items() if edit.driver.records_checksums else ():
        table[:] = table.tobytes().replace(checksum(edit.old.texts[file]), checksum(text))


def _entries(editor: Editor, declarations: list[Found], only_definitions: bool) -> list[int]:
    lines: dict[str, set[int]] = {}
    for found in declarations:
        first, last = found.lines(before_moving=True)
        lines.setdefault(found.block.file, set()).update(range(first, last + 1))
    return [n for file in lines for n in editor.declared_on(file, lines[file], only_definitions)]
