"""Ask the real server to inline random calls in real projects, and check each edit it offers.

An edit must compile with and without -DNDEBUG, under g++ and clang++, with no new warning, and the
project's tests must pass with it. Give the folder that holds the unpacked Debian sources:
`apt-get source tinyxml2 ninja-build libjsoncpp`.
"""

import argparse
import asyncio
import contextlib
import difflib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pytest_lsp import ClientServerConfig

from tests.editor import Editor
from yalla_lsp.flow.inlining.model import Algorithm
from yalla_lsp.frontend.worker import Worker
from yalla_lsp.inline import actions
from yalla_lsp.project.database import find_command
from yalla_lsp.project.files import read_text
from yalla_lsp.project.settings import InlineSettings
from yalla_lsp.server.inlining.feature import TITLE

COMPILERS = ("g++", "clang++-19")
WARNINGS = ("-Wall", "-Wextra", "-Wshadow")


class Project(NamedTuple):
    name: str
    sources: str  # a pattern for the files whose calls are tried
    test: str  # a CMake target
    runs_in_source: bool = False


PROJECTS = [
    Project("tinyxml2", r"tinyxml2\.cpp$", "xmltest", runs_in_source=True),
    Project("ninja-build", r"src/(?!.*(?:test|bench|browse))\w+\.cc$", "ninja_test"),
    Project("libjsoncpp", r"/lib_json/\w+\.cpp$", "jsoncpp_test"),
]
CMAKE = (
    *("-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=None"),
    *(
        "-DBUILD_SHARED_LIBS=OFF",
        "-DBUILD_OBJECT_LIBS=OFF",
        "-DJSONCPP_WITH_POST_BUILD_UNITTEST=OFF",
    ),
)


def run(*arguments, cwd):
    return subprocess.run(arguments, cwd=cwd, capture_output=True, text=True, errors="replace")


def passes(project, root):
    if run("ninja", project.test, cwd=root / "build").returncode:
        return False
    program = next(path for path in (root / "build").rglob(project.test) if path.is_file())
    return not run(program, cwd=root if project.runs_in_source else root / "build").returncode


def complaints(source):
    """By compiler and configuration. g++ finds some only while it generates code."""
    command, found = find_command(source), Counter()
    for compiler in COMPILERS:
        for mode in ("-UNDEBUG", "-DNDEBUG"):
            flags = [*command.flags(), mode, *WARNINGS, "-O2" if mode == "-DNDEBUG" else "-O0"]
            stage = "-S" if compiler == "g++" else "-fsyntax-only"
            done = run(compiler, *flags, stage, source, "-o", "-", cwd=command.directory)
            said = re.findall(r"(?:warning|error): .*", done.stderr)
            found.update(f"{compiler} {mode}: {message}" for message in said)
    return found


def calls_to_project(project, root):
    """Those that name a function whose body the file can see."""
    entries = json.loads((root / "build/compile_commands.json").read_text())
    sources = sorted({Path(e["file"]) for e in entries if re.search(project.sources, e["file"])})
    with contextlib.closing(Worker()) as worker:
        for source in sources:
            command = find_command(source)
            request = actions.request_for(command, InlineSettings(), Algorithm.GREEDY)
            plan = actions.plan_file(worker, command, read_text(source), request)
            own = (c for c in plan.calls if c.is_written and not c.is_library)
            places = {(c.place.line - 1, c.place.column - 1) for c in own if c.growth is not None}
            yield from ((source, *place) for place in sorted(places))


async def ask(calls, tally):
    """The texts that the offered actions give."""
    client = await ClientServerConfig(server_command=["yalla-lsp"]).start()
    editor, edited = Editor(client), []
    able = types.CodeActionClientCapabilities(disabled_support=True)
    documents = types.TextDocumentClientCapabilities(code_action=able)
    await editor.start(types.ClientCapabilities(text_document=documents))
    for source, line, column in sorted(calls):
        uri, original = source.as_uri(), source.read_bytes().decode()
        if uri not in editor.texts:
            await editor.open(source)
        place = f"{source.name}:{line + 1}:{column + 1}"
        action = (await editor.actions(uri, line, column)).get(TITLE)
        if not action or getattr(action, "disabled", None):
            tally["declined"] += 1
            print(f"{place}: {action.disabled.reason if action else 'no action'}")
            continue
        tally["offered"] += 1
        client.messages.clear()
        await editor.choose(uri, line, TITLE, column)
        if editor.texts[uri] == original:
            tally["offered, but no edit"] += 1
            continue
        edited.append((place, source, editor.texts[uri]))
        editor.change(uri, original)
    await client.shutdown_session()
    await client.stop()
    return edited


def check(project, root, edited, tally):
    known = {source: complaints(source) for source in {source for _, source, _ in edited}}
    for place, source, text in edited:
        original = source.read_bytes()
        lines = difflib.unified_diff(original.decode().splitlines(), text.splitlines(), n=1)
        print(f"{place}:", *list(lines)[3:], sep="\n")
        source.write_bytes(text.encode())
        if added := complaints(source) - known[source]:
            tally["with a new warning or error"] += 1
            print("NEW:", *added, sep="\n")
        if not passes(project, root):
            tally["failing the tests"] += 1
            print("THE TESTS FAIL")
        source.write_bytes(original)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    total = Counter()
    for number, project in enumerate(PROJECTS):
        unpacked = next(p for p in options.folder.rglob(f"{project.name}-*") if p.is_dir())
        with tempfile.TemporaryDirectory() as scratch:
            root, tally = Path(shutil.copytree(unpacked, Path(scratch, "tree"))), Counter()
            run("cmake", *CMAKE, "-B", "build", cwd=root).check_returncode()
            if not passes(project, root):
                sys.exit(f"{project.name} fails its tests before any edit")
            count = len(range(number, options.calls, len(PROJECTS)))
            calls = random.Random(options.seed).sample(list(calls_to_project(project, root)), count)
            check(project, root, asyncio.run(ask(calls, tally)), tally)
        print(f"== {project.name}: {dict(tally)}", flush=True)
        total += tally
    print(f"== all: {dict(total)}")
    return int(bool(total.keys() - {"offered", "declined"}))


if __name__ == "__main__":
    sys.exit(main())
