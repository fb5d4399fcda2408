"""Inline the calls that a program marks with `@`, and run the program before and after."""

import re
import subprocess
from collections import Counter

from yalla_lsp.inline import actions
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.rewrite.apply import apply_edits


def inline_marked(worker, folder, marked, *flags):
    """The text with each marked call inlined, last first, and the reasons for those left."""
    command = CompileCommand(["g++", *flags, "-c", "main.cpp"], str(folder))
    *before, text = marked.split("@")
    offsets = [len("".join(before[: count + 1])) for count in range(len(before))]
    text = "".join(before) + text
    (folder / "main.cpp").write_bytes(text.encode("latin-1"))
    refusals = []
    while offsets:
        try:
            edits = actions.inline_call(worker, command, text, offsets.pop())
        except NotInlinableError as refusal:
            refusals.append(str(refusal))
            continue
        text = apply_edits(text, edits)
        offsets = [
            _moved(o, edits) for o in offsets if not any(e.start <= o < e.end for e in edits)
        ]
    return text, refusals


def _moved(offset, edits):
    return offset + sum(len(e.replacement) - (e.end - e.start) for e in edits if e.end <= offset)


def _compiled(compiler, standard, folder, text, *flags):
    (folder / "run.cpp").write_bytes(text.encode("latin-1"))
    arguments = [compiler, standard, *flags, "run.cpp"]
    built = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, errors="replace")
    assert built.returncode == 0, built.stderr
    return built


def behaviour(compiler, standard, folder, text, *flags):
    _compiled(compiler, standard, folder, text, "-w", *flags, "-o", "run")
    ran = subprocess.run([folder / "run"], capture_output=True, timeout=60)
    return ran.stdout.decode("latin-1").splitlines(), ran.returncode


def warnings(compiler, standard, folder, text, *flags):
    """How many there are of each option."""
    built = _compiled(
        compiler, standard, folder, text, "-Wall", "-Wextra", "-Wshadow", "-c", *flags
    )
    return Counter(re.findall(r"warning: .*\[(-W.*)\]", built.stderr))
