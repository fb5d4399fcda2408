"""Readings of text with no directives, which needs no preprocessor."""

from yalla_lsp.substitute.reading.model import Blocks, Run
from yalla_lsp.substitute.reading.outline import Outliner
from yalla_lsp.substitute.reading.reading import Reading
from yalla_lsp.substitute.reading.vocabulary import Vocabulary
from yalla_lsp.syntax.markers import marker
from yalla_lsp.syntax.written import Written


def library(text):
    blocks = Blocks()
    for fields in Outliner(Vocabulary()).library_blocks(f"{marker(1, 'lib.hpp')}{text}\n", True):
        blocks.add(fields)
    return blocks


def source(text, blocks):
    written, last = Written(text), text.count("\n") + 1
    output = f"{marker(1, 'a.cpp')}{written.text(1, last)}\n"
    numbers = list(
        map(blocks.add, Outliner(Vocabulary()).editable_blocks(output, written, 1, last))
    )
    run = Run(("a.cpp", (), 1, last, True, numbers, "", (b"",)))
    return Reading(blocks, [run], {"a.cpp": text}, "a.cpp")
