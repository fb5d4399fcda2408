import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.substitute.logic.readings import source
from yalla_lsp.substitute.analysis.changes import Changes
from yalla_lsp.substitute.reading.model import Blocks

pytestmark = pytest.mark.quick


def compare(old, new):
    blocks = Blocks()
    return Changes(source(old, blocks), source(new, blocks))


def summary(changes):
    """Such as "-a +b ~c", for one removed, one added and one edited."""
    groups = {"-": changes.removed, "+": changes.added, "~": [new for _, new in changes.edited]}
    return " ".join(sign + f.entity.names[0] for sign, found in groups.items() for f in found)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("int f() { return 1; }", "int f() { return 2; }", "~f"),
        ("int f() { return 1; }", "int f() { return 1; } // one", ""),
        ('void f() { g("a b"); }', 'void f() { g("a  b"); }', "~f"),
        ("void f() { g(); }", "void f() {   g(); }", "~f"),  # its columns are in the line table
        ("int  f(int);", "int f(int);", ""),
        ("int f(int) {}", "int f(long) {}", "-f +f"),
        ("int f();", "int f() {}", "-f +f"),
        ("int a = 1;", "int a = 2;", "-a +a"),
        ("struct S { int f() { return 1; } };", "struct S { int f() { return 2; } };", "~f"),
        ("struct S { int a; };", "struct S { int a; int b; };", "+b"),
        ("struct S { int a; };", "struct S { private: int a; };", "-a +a"),
        ("struct S { int a; };", "struct S : B { int a; };", "-S +S"),
        ("namespace n {\nint a;\n}", "namespace n {\n}\nint a;", "-a +a"),
    ],
)
def test_what_changed(old, new, expected):
    assert summary(compare(old, new)) == expected


@pytest.mark.parametrize("around", ["{}", "struct S {{\n{}\n}};"])
def test_order_matters_but_only_what_moved_is_changed(around):
    old, new = "int a;\nint b;\nint c;\nint d;", "int b;\nint c;\nint d;\nint a;"
    assert summary(compare(around.format(old), around.format(new))) == "-a +a"


@given(st.lists(st.sampled_from("=-+~"), max_size=12))
def test_any_mixture_of_edits_is_told_apart(fates):
    def text(absent, edited):
        return "\n".join(
            f"int f{n}() {{\n  return {int(fate == edited)};\n}}"
            for n, fate in enumerate(fates)
            if fate != absent
        )

    expected = [f"{sign}f{n}" for sign in "-+~" for n, fate in enumerate(fates) if fate == sign]
    assert summary(compare(text("+", ""), text("-", "~"))).split() == expected


LINES = "struct S {|  int a;|  int f() {|    return a;|  }|};|int g() {|  return 1;|}".split("|")


@given(*[st.lists(st.integers(0, 3), min_size=len(LINES), max_size=len(LINES))] * 2)
def test_comments_change_nothing_and_each_line_is_followed(before, after):
    old, new = (
        "".join("// a note\n" * gap + f"{line}\n" for gap, line in zip(gaps, LINES, strict=True))
        for gaps in (before, after)
    )
    changes = compare(old, new)
    assert (summary(changes), changes.rewritten) == ("", set())
    for number, line in enumerate(old.splitlines(), 1):
        if line in LINES and old != new:
            assert new.splitlines()[number + changes.shifts["a.cpp"][number] - 1] == line
