"""libclang gives a file the meaning that its compiler does."""

import subprocess

import pytest

from tests.harness import require
from yalla_lsp.frontend import jobs
from yalla_lsp.frontend.arguments import parser_arguments
from yalla_lsp.frontend.model import Source
from yalla_lsp.project.database import find_command

IS_14 = 'static_assert(__cplusplus == 201402L, "");'
ONLY = "#include <only.h>\nint n = only;"
NO_HOST = "\n#if __has_include(<unistd.h>)\n#error the host's headers\n#endif"


def errors(command, text):
    source = Source(command.source_path, text, parser_arguments(command), {})
    return jobs.analyze(lambda unit: [found.spelling for found in unit.diagnostics], source)


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("root/usr/include", "root/extra", "my dir"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "only.h").write_text("const int only = 1;\n")
    return tmp_path / "main.cpp"


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("g++ --std=c++14", IS_14),
        ("g++ --std c++14", IS_14),
        ("g++ -ansi", "int constexpr;"),
        ("g++ --sysroot=root", ONLY + NO_HOST),
        ("g++ -isysroot root", ONLY + NO_HOST),
        ("clang++-19 --sysroot root", ONLY + NO_HOST),
        ("g++ --sysroot=root -I=/extra", "#include <../extra/only.h>"),
        ("g++ -nostdinc --include-directory=root/extra", ONLY + NO_HOST),
        ("clang++-19 -stdlib=libc++", "#include <vector>\nint n = _LIBCPP_VERSION;"),
        ("clang++-19 -target aarch64-linux-gnu", "int n = __aarch64__;"),
        ("g++ --include=root/extra/only.h", "int n = only;"),
        ("clang++-19 -Xclang -include -Xclang root/extra/only.h", "int n = only;"),
        ("g++ -Wp,-DA=1,-DB --define-macro C -Xpreprocessor -DD", "int n = A + B + C + D;"),
        ("g++ -O2 -fPIC -fopenmp -fchar8_t", "char8_t n = __OPTIMIZE__ + __PIC__ + !_OPENMP;"),
    ],
)
def test_flags(source, line, text):
    compiler, *flags = line.split()
    require(compiler)
    if "libc++" in line:
        require("/usr/lib/llvm-19/include/c++/v1")
    source.write_text(text)
    subprocess.run([compiler, *flags, "-fsyntax-only", source], check=True)
    assert errors(find_command(source, flags=[compiler, *flags]), text) == []
    assert errors(find_command(source, flags=[compiler]), text) != []


def test_a_sysroot_cannot_make_the_compiler_run_anything(source):
    """GCC obeys a `specs` file among a sysroot's libraries."""
    for folder in ("root/lib", "root/usr/lib"):
        (source.parent / folder).mkdir()
        (source.parent / folder / "specs").write_text("*cpp:\n--no-such-flag\n\n")
    source.write_text(ONLY)
    assert errors(find_command(source, flags=[require("g++"), "--sysroot=root"]), ONLY) == []


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-I my dir", [("-I", "my dir")]),
        ('-isystem\t"my dir"', [("-isystem", "my dir")]),
        ("-Imy dir", [("-I", "my dir")]),
        ("-I\nmy dir", [("-I", "my dir")]),
        ('-DWORDS="a -b"', [("-D", 'WORDS="a -b"')]),
        ("-DSUM=1 - 2", [("-D", "SUM=1 - 2")]),
        ("# why\n--std c++14 -I a -Wall", [("--std=c++14",), ("-I", "a"), ("-Wall",)]),
    ],
)
def test_lines_of_a_flags_file(source, line, options):
    source.with_name("compile_flags.txt").write_text(line)
    command = find_command(source)
    assert (command.options, command.inputs) == (options, ["main.cpp"])
