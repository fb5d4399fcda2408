"""Inline the calls that a program marks with `@`, and run the program before and after."""

import subprocess

from yalla_lsp.inline import actions
from yalla_lsp.inline.model import NotInlinableError
from yalla_lsp.project.command import CompileCommand
from yalla_lsp.rewrite.apply import apply_edits


def inline_marked(worker, folder, marked, standard="c++17", flags=()):
    """The text with each marked call inlined, last first, and the reasons for those left."""
    command = CompileCommand(["g++", f"-std={standard}", *flags, "-c", "main.cpp"], str(folder))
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


def behaviour(compiler, folder, text, *flags):
    source, program = folder / "run.cpp", folder / "run"
    source.write_bytes(text.encode("latin-1"))
    built = subprocess.run(
        [compiler, "-std=c++17", *(flags or ["-w"]), source, "-o", program], capture_output=True
    )
    assert built.returncode == 0, built.stderr.decode()
    ran = subprocess.run([program], capture_output=True, timeout=60)
    return ran.stdout.decode("latin-1").splitlines(), ran.returncode
