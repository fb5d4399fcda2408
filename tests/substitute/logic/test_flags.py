import pytest
from hypothesis import given
from hypothesis import strategies as st

from yalla_lsp.project.command import CompileCommand
from yalla_lsp.substitute.compiler import flags

pytestmark = pytest.mark.quick

SAFE = [
    *"-O3 -g -gdwarf-4 -std=gnu++20 -fPIC -fno-rtti -fvisibility=hidden -march=native".split(),
    *"-Wall -Werror=shadow -Wno-padded -Wl,-z,now -pthread -DA=-flto -Iinclude -fno-lto".split(),
    *"-fsanitize=address,undefined -fno-sanitize=memory -fno-builtin-memcpy -MD".split(),
    "-isystem vendor",
]
UNSAFE = [
    *"-flto=thin --coverage -fprofile-use -save-temps -fplugin=a.so -g4".split(),
    *"-fsanitize=address,memory -Wunused-macros -Werror=padded -Weverything -Wa,-al".split(),
    *"-finput-charset=latin1 -mrecord-mcount -fnot-invented-yet -pg".split(),
]


def command(words="", source="a.cpp"):
    return CompileCommand(["c++", *words.split(), "-c", source], "/project")


@given(st.lists(st.sampled_from(SAFE)))
def test_safe_flags(safe):
    assert flags.why_unsupported(command(" ".join(safe))) is None


@pytest.mark.parametrize("flag", UNSAFE)
def test_one_unsafe_flag_among_safe_ones_is_named(flag):
    reason = flags.why_unsupported(command(" ".join([*SAFE[:5], flag, *SAFE[5:]])))
    assert reason.startswith(f"{flag} ")


@pytest.mark.parametrize(
    ("words", "source", "is_supported"),
    [
        ("", "a.c", False),
        ("-x c++", "a.c", True),
        ("-x c", "a.cpp", False),
        ("b.cc", "a.cc", False),
    ],
)
def test_only_one_cpp_source(words, source, is_supported):
    assert (flags.why_unsupported(command(words, source)) is None) == is_supported


def test_link_is_not_a_compile():
    assert flags.why_unsupported(CompileCommand(["c++", "a.cpp"], "/project"))


@pytest.mark.parametrize("variable", ["SUNPRO_DEPENDENCIES", "CC_PRINT_HEADERS"])
def test_variable_that_asks_for_a_second_output(monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    assert variable in flags.why_unsupported(command())


def test_identity_ignores_only_where_the_outputs_go():
    identity = flags.identity(command("-DA -UA"))
    assert flags.identity(command("-DA -UA -o b.o -MD -MF b.d -MT b")) == identity
    assert flags.identity(command("-UA -DA")) != identity
    assert flags.identity(command("-DA -UA", "b.cpp")) != identity


@pytest.mark.parametrize(
    ("value", "is_on"), [("1", True), ("yes", True), ("0", False), ("", False)]
)
def test_switches(monkeypatch, value, is_on):
    monkeypatch.setenv("YALLA_VERIFY", value)
    assert flags.is_switched_on("YALLA_VERIFY") == is_on
