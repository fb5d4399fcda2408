"""Time the commands on large inputs, and what the launcher itself costs."""

from __future__ import annotations

import fcntl
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.substitution import Shell

COMPILER = ["g++", "-O0", "-g"]
FUNCTION = """\
int step_{0}(std::vector<int>& values) {{
  values.push_back({0});
  return values.back() + values.size();
}}

"""
TEST = """\
TEST(Counts, Case{0}) {{
  std::map<std::string, int> counts;
  counts["first"] = {0};
  EXPECT_EQ(counts.size(), 1u);
  EXPECT_EQ(counts["first"], {0}) << "after one insertion";
  counts.erase("first");
  ASSERT_TRUE(counts.empty());
  EXPECT_NE(std::to_string({0}), "none");
}}

"""


def measure() -> Iterator[tuple[str, float]]:
    for scenario in (_start_up, _long_file, _long_test_file, _many_files):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / ".yalla.toml").touch()
            yield from scenario(Shell(Path(folder)))


def _start_up(shell: Shell) -> Iterator[tuple[str, float]]:
    (source := shell.folder / "a.cpp").write_text("#include <cstddef>\nint main() { return 1; }\n")
    compile_it = [*COMPILER, "-c", "a.cpp"]
    yield "Starting Python", shell.best(["python", "-c", "pass"], times=30)
    yield "`yalla --help`", shell.best(["yalla", "--help"], times=30)
    plain = shell.best(compile_it, times=30)
    unmarked = shell.best(["yalla-cc", *compile_it], times=30)
    yield "What `yalla-cc` adds to a file with no mark", unmarked - plain
    shell.time(["yalla", "substitute", "a.cpp", "--header", "cstddef", "--", *COMPILER])
    source.write_text(source.read_text().replace("return 1", "return 2"))
    marked = shell.best(["yalla-cc", *compile_it], times=30)
    yield "What `yalla-cc` adds to an edit, checks and splice included", marked - plain


def _long_file(shell: Shell) -> Iterator[tuple[str, float]]:
    source = shell.folder / "a.cpp"
    source.write_text("#include <vector>\n" + "".join(map(FUNCTION.format, range(4000))))
    compile_it = [*COMPILER, "-c", "a.cpp"]
    yield "20,000 lines: plain compile", shell.best(compile_it)
    substitute = ["yalla", "substitute", "a.cpp", "--header", "vector", "--", *COMPILER]
    yield "20,000 lines: `yalla substitute`", shell.time(substitute)
    source.write_text(source.read_text().replace("push_back(2000)", "push_back(1)"))
    yield "20,000 lines: an edit within a line", shell.best(["yalla-cc", *compile_it])
    source.write_text(source.read_text().replace("push_back(2001);", "push_back(1);\n"))
    yield "20,000 lines: a new line in the middle", shell.best(["yalla-cc", *compile_it])


def _long_test_file(shell: Shell) -> Iterator[tuple[str, float]]:
    source, name = shell.folder / "a.cpp", "GoogleTest, 2,000 lines"
    includes = (
        "#include <gtest/gtest.h> // yalla: substitute\n#include <map>\n#include <string>\n\n"
    )
    source.write_text(original := includes + "".join(map(TEST.format, range(200))))
    compile_it = [*COMPILER, "-c", "a.cpp"]
    yield f"{name}: plain compile", shell.time(compile_it)
    shell.time(["yalla", "substitute", "a.cpp", "--header", "gtest/gtest.h", "--", *COMPILER])
    with open(shell.folder / ".yalla/worker.lock", "wb") as lock:  # so that each run does the same
        fcntl.flock(lock, fcntl.LOCK_EX)
        source.write_text(original.replace("{\n", "{\n  EXPECT_TRUE(true);\n", 1))
        yield f"{name}: a new line in the first test", shell.best(["yalla-cc", *compile_it])
        middle = TEST.format(100)
        source.write_text(original.replace(middle, TEST.format(1000) + middle))
        yield f"{name}: a new test in the middle", shell.best(["yalla-cc", *compile_it])
        for request in shell.folder.glob(".yalla/*/request"):
            request.unlink()


def _many_files(shell: Shell) -> Iterator[tuple[str, float]]:
    (shell.folder / "shared.hpp").write_text("#include <map>\n#include <vector>\n")
    entries = []
    for number in range(10_000):
        name = f"file_{number}.cpp"
        (shell.folder / name).write_text(f'#include "shared.hpp"\n{FUNCTION.format(number)}')
        command = " ".join([*COMPILER, *(f"-Ifolder_{n}" for n in range(20)), "-c", name])
        entries.append({"directory": str(shell.folder), "file": name, "command": command})
    database = shell.folder / "compile_commands.json"
    database.write_text(json.dumps(entries))
    yield "10,000 files: `yalla status FILE`", shell.best(["yalla", "status", "file_7.cpp"])
    yield "10,000 files: `yalla status`", shell.time(["yalla", "status"])
    database.write_text(json.dumps(entries[:500]))
    yield "500 files: `yalla scan`", shell.time(["yalla", "scan"])
