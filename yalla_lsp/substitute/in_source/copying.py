"""The library text that the generated header stands for, and the macros around it.

The copy defines the libraries' include guards, so the project's headers can be included as they
are: their own includes of the libraries then read nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from yalla_lsp.substitute.compiler import messages
from yalla_lsp.substitute.errors import Miss
from yalla_lsp.substitute.header import cpp
from yalla_lsp.substitute.in_source import macros
from yalla_lsp.substitute.in_source.files import GeneratedFiles
from yalla_lsp.substitute.in_source.library import Library
from yalla_lsp.substitute.in_source.trial import Trial
from yalla_lsp.substitute.reading import pieces
from yalla_lsp.substitute.reading.outline import macros_of, without_macros
from yalla_lsp.substitute.reading.whole import WholeReader
from yalla_lsp.syntax.directives import directives
from yalla_lsp.syntax.lexer import tokens, words

_PRAGMA_ONCE = re.compile(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b")


class Copy:
    """`replaced` has the operand of each replaced include, by its line in the source.

    The trial must hold the source with those includes replaced.
    """

    def __init__(
        self,
        reader: WholeReader,
        library: Library,
        replaced: dict[int, str],
        trial: Trial,
        generated: GeneratedFiles,
    ) -> None:
        self._library, self._replaced, self._trial = library, replaced, trial
        first = min(replaced)
        library.keep_movable_entries(first, max(replaced))
        self._entries = [entry for entry in library.entries if entry.line >= first]
        self.runs = [run for entry in self._entries for run in entry.runs]
        self.predefined = macros.state(reader.predefined)
        above = (run for run in reader.reading.runs if library.source_line(run) < first)
        self.macros_before = self.predefined | macros.defined_by(above)
        self._read_past(generated)

        self.files = {run.file for run in self.runs}
        given = (re.split(r"[=(]", value)[0] for value in trial.driver.command.values("-D"))
        chosen = {*given, *macros.defined_by(library.own)}
        self._chosen = chosen & library.written_words(self.files)
        self.settings = self._chosen | macros.tested_in(map(library.text, self.files))
        """The macros by which a build or the project can change the copied text."""

    def definitions(self) -> Iterator[cpp.Item]:
        return macros.definitions(macros.defined_by(self.runs), self.macros_before)

    def real_includes(self) -> list[cpp.Item]:
        """The replaced includes that the copy does not wholly stand for."""
        copied = {id(run) for run in self.runs}
        whole = {
            entry.line
            for entry in self._entries
            if id(entry.runs[0]) in copied and entry.runs[0].chain[-1][0] == self._library.source
        }
        return [cpp.Include(name) for line, name in self._replaced.items() if line not in whole]

    def library_includes(self) -> Iterator[cpp.Item]:
        """The real libraries, set up as the project's macros set them up."""
        state = dict(self.predefined)
        for entry in self._library.entries if self.runs else ():
            read = self._library.written_words(run.file for run in entry.runs)
            own = {n: d for n, d in macros.defined_by(entry.earlier).items() if n in read}
            yield from macros.definitions(own, state)
            yield cpp.Include(entry.operand)
            state |= own | macros.defined_by(entry.runs)

    def dependencies(self) -> list[str]:
        return sorted(filter(None, set(map(self._library.dependency, self.files))))

    def expansion_checks(self, advice: str) -> list[cpp.Item]:
        driver, expected = self._trial.driver, self.macros_after
        return macros.expansion_checks(driver, self._chosen, expected, self._directives, advice)

    def settings_that_must_stay_unset(self) -> set[str]:
        """If the source includes a copied header later on, no check can stand before it."""
        if all(entry.line <= max(self._replaced) for entry in self._entries):
            return set()
        unset = {name for name in self.settings if self.macros_after.get(name) is None}
        return unset - self._library.written_words(self._files_read) - self.words_read

    def _is_skipped(self, piece: pieces.Piece) -> bool:
        """As a whole, by its include guard."""
        first = next(directives(self._library.text(piece.inclusion.file)), None)
        return bool(first and first.keyword == "ifndef") and not tokens(piece.text)

    def _read_past(self, generated: GeneratedFiles) -> None:
        """Learn what the source still reads once the copy's macros are set.

        No macro can guard a header that has `#pragma once`. If one is read, it is not copied.
        """
        library = self._library
        while True:
            items = [cpp.Pragma("once"), *self.definitions(), *self.real_includes()]
            self._trial.write(generated.header, cpp.render(items, with_places=False))
            job = self._trial.preprocess()
            if job.status:
                raise Miss(messages.first_error(job.messages))
            read = pieces.cut(job.output)[1]
            in_header = [n for n, p in enumerate(read) if p.inclusion.file.endswith(".yalla.hpp")]
            if not in_header:
                raise Miss("the preprocessor skips the include")
            later = read[in_header[0] :]
            unguarded = {
                library.path(piece.inclusion.file)
                for piece in later
                if words(without_macros(piece.text))
                and _PRAGMA_ONCE.search(library.text(piece.inclusion.file))
            }
            remaining = [run for run in self.runs if library.path(run.file) not in unguarded]
            if len(remaining) == len(self.runs):
                break
            self.runs = remaining
        self._files_read = {p.inclusion.file for p in later if not self._is_skipped(p)}
        self._files_read.discard(later[0].inclusion.file)
        self.words_read = {word for p in later for word in words(without_macros(p.text))}
        self._directives = "".join(macros_of(piece.text) for piece in read[: in_header[-1] + 1])
        self.macros_after = self.predefined | macros.state(self._directives)
        self.macro_names = macros.state("".join(macros_of(p.text) for p in read)).keys()
