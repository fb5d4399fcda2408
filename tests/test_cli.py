import errno
import os

import pytest

from tests.harness import FIXTURES
from yalla_lsp.cli import main as cli
from yalla_lsp.project import files

BODY = 'int main() {\n  std::printf("%d\\n", __LINE__);\n}\n'
SOURCE = f"#include <cstdio>\n{BODY}"

SAVED_AS = {
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "bom": b"\xef\xbb\xbf" + SOURCE.encode(),
    "latin-1": SOURCE.replace(">", "> // caf\xe9", 1)
    .replace("{", "{ // \xe9 it's }")
    .encode("latin-1"),
    "spacing": SOURCE.replace("#include <cstdio>", " #\tinclude<cstdio>  ").rstrip().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_round_trip_keeps_every_byte(gcc_project, form):
    project = gcc_project
    project.source = "süß dir/ma in.cpp"
    project.write(project.source, SAVED_AS[form])
    path = project.root / project.source
    for _ in range(2):
        assert "substituted: " in project.substitute("cstdio")
        project.launch()
        assert project.route.startswith("substituted")
    assert path.read_bytes().count(b"// yalla: substitute") == 1
    path.write_bytes(path.read_bytes().replace(b"%d", b"<%d>"))
    assert project.launched().output == "<3>\n"
    assert project.route.startswith("substituted")
    project.run("yalla", "restore", project.source)
    assert path.read_bytes() == SAVED_AS[form].replace(b"%d", b"<%d>")


def test_chooses_the_expensive_includes(gcc_project):
    gcc_project.copy(FIXTURES / "shapes")
    gcc_project.write("compile_flags.txt", "-std=c++17\n-I\nlib\n")
    gcc_project.run("yalla", "substitute", "main.cpp")
    marked = [line for line in gcc_project.read("main.cpp").splitlines() if "yalla" in line]
    assert marked == ["#include <shapes.hpp> // yalla: substitute"]
    assert "main.cpp: substituted: " in gcc_project.run("yalla", "status").stdout


def test_mark_goes_where_the_include_is(gcc_project):
    gcc_project.write("own.hpp", "#include <cstdio>\n")
    gcc_project.write("main.cpp", f'#include "own.hpp"\n{BODY}')
    gcc_project.substitute("cstdio")
    assert "yalla: substitute" in gcc_project.read("own.hpp")
    gcc_project.launched()
    assert gcc_project.route.startswith("substituted")
    gcc_project.run("yalla", "restore", "main.cpp")
    assert gcc_project.read("own.hpp") == "#include <cstdio>\n"


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (SOURCE + "oops\n", ["--header", "cstdio", "--"], "does not compile: main.cpp:5"),
        (SOURCE, ["--header", "cstdio"], "no compile command for"),
        (SOURCE, ["--header", "vector", "--"], "does not include vector"),
        (SOURCE, ["--header", "cstdio", "--", "true"], "is not a compiler that yalla knows"),
        (SOURCE, ["--header", "cstdio", "--", "missing++"], "cannot run missing++"),
        (SOURCE, ["--header", "cstdio", "--", "-flto"], "-flto leaves code generation"),
        (SOURCE, ["--"], "no expensive include"),
    ],
)
def test_bad_input(gcc_project, source, arguments, message):
    gcc_project.write("main.cpp", source)
    done = gcc_project.run("yalla", "substitute", "main.cpp", *arguments, check=False)
    assert done.returncode == 1
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert gcc_project.read("main.cpp") == source


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_storage_errors(gcc_project, monkeypatch, capsys, code):
    def fail(path, *_, **__):
        raise OSError(code, os.strerror(code), path)

    gcc_project.write("main.cpp", SOURCE)
    monkeypatch.chdir(gcc_project.root)
    monkeypatch.setattr(files, "replace_file", fail)
    monkeypatch.setattr("sys.argv", ["yalla", "substitute", "main.cpp", "--header", "cstdio", "--"])
    assert cli.main() == 1
    assert os.strerror(code) in capsys.readouterr().err
    assert gcc_project.read("main.cpp") == SOURCE
