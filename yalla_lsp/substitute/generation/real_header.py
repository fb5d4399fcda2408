"""Precompile the real headers, for the compiles that the lightweight one cannot answer for."""

from __future__ import annotations

import re
from pathlib import Path

from yalla_lsp.substitute.compiler.driver import Driver
from yalla_lsp.substitute.marks import without_marks
from yalla_lsp.syntax.written import INCLUDES, Written

NAME = "real.hpp"


def preamble_of(source: str) -> str:
    """Its leading directives, through the last include that no conditional is open around."""
    written = Written(source)
    end = depth = previous = 0
    after_include = False
    for first, last, keyword in written.directives:
        if written.significant(previous + 1, first - 1) or keyword == "pragma":
            break
        depth += keyword.startswith("if") - (keyword == "endif")
        after_include |= keyword in INCLUDES
        if after_include and not depth:
            end, after_include = last, False
        previous = last
    return "".join(without_marks(source).splitlines(keepends=True)[:end])


def precompile(driver: Driver, preamble: str, folder: Path) -> tuple[str, str] | None:
    """The header and its warnings, if the source is the same after it: each needs a guard."""
    header = folder / NAME
    header.write_bytes(preamble.encode("latin-1"))
    source, ahead = (
        driver.command.source,
        [*driver.beside_source(), *driver.included_first(str(header))],
    )
    for ask, meaning in ((driver.expand, _statements), (driver.list_macros, _definitions)):
        jobs = [ask(source, []), ask(source, ahead)]
        plain, after = (job.wait().output for job in jobs)
        if not plain or meaning(plain) != meaning(after):
            return None
    job = driver.precompile_real(str(header)).wait()
    quotes_itself = re.search(rf"{re.escape(NAME)}:\d+:\d+", job.messages)  # without the marks
    return None if job.status or quotes_itself else (str(header), job.messages)


def _statements(code: str) -> list[str]:
    """Less the prototypes, which a header with no guard may repeat, as `assert.h` does."""
    pieces = (" ".join(piece.split()) for piece in re.split(r"[;{}]", code))
    return [piece for piece in pieces if piece and not re.fullmatch("extern [^=]*", piece)]


def _definitions(macros: str) -> list[str]:
    return sorted(macros.split())
