"""An inlined call draws no warning that the file did not, from either compiler."""

import pytest

from tests.harness import COMPILERS, require
from tests.inline.marked import warnings

INLINED = {
    "a parameter's name": "int f(int v) { return ++v; } int h(int v) { return @f(v) + 1; }",
    "a global's name": "int f(int n) { return ++n; } int n; int h(int v) { return @f(v); }",
    "a type's name": "int f(int n) { return ++n; } typedef int n; int h(int v) { return @f(v); }",
    "an inherited member's name": (
        "int f(int n) { return ++n; } struct B { int n; };"
        "struct D : B { int h(int v) { return @f(v); } };"
    ),
    "a name from another opening of the namespace": (
        "int f(int n) { return ++n; } namespace s { int n; }"
        "namespace s { int h(int v) { return @f(v); } }"
    ),
    "a variable that is only set": (
        "struct P { int a; void set() { a = 1; } }; void h() { P p; p.@set(); }"
    ),
    "a variable that only an assert reads": (
        "#include <cassert>\nvoid set(int& a) { a = 1; } void h() { int x; @set(x); assert(x); }"
    ),
    "a tested address": (
        "struct P { int a; }; int f(int* p) { return p ? 1 : 2; } int h(P& s) { return @f(&s.a); }"
    ),
    "a narrow argument": (
        "bool f(int v) { return v < 0; } bool h(unsigned char c) { return @f(c); }"
    ),
    "a comparison that is always true": (
        "bool f(unsigned a, unsigned b) { return a >= b; } bool h(unsigned u) { return @f(u, 0u); }"
    ),
    "statements that shared a line": (
        "int f(int v) { if (v < 0) return 0; return 1; }\nint h(int v) {\n  return @f(v);\n}"
    ),
    "an if before the rest of a line": (
        "int g; void f() { if (g) g++; }\nvoid h() {\n  @f(); g--;\n}"
    ),
    "a static function with another use": (
        "static int f() { return 1; } int h() { return @f(); } int (*p)() = f;"
    ),
}
DECLINED = {
    "a product as a condition": (
        "int f(int a, int b) { return a * b; } int h(int v) { return @f(v, v) ? 1 : 2; }"
    ),
    "a narrow result": (
        "int f(unsigned char c) { return c; } bool h(unsigned char c) { return @f(c) >= 0; }"
    ),
    "an array as a condition": (
        "struct P { char s[2]; const char* f() { return s; } }; bool h(P& p) { return !p.@f(); }"
    ),
    "a result that must be used": (
        "[[gnu::warn_unused_result]] int w(); int f() { return w(); } void h() { @f(); }"
    ),
    "a warning in the body": "void f() { int unused; } void h() { @f(); }",
    "a warning that is asked for": (
        "int f(long v) { return (int)v; } int h(long v) { return @f(v); }"
    ),
    "a static function that only an assert still calls": (
        "#include <cassert>\nstatic int f() { return 1; } int h() { assert(f()); return @f(); }"
    ),
    "a static function that only some builds still call": (
        "static int f() { return 1; } int h() { return @f(); }\n"
        "#ifndef NDEBUG\nint k() { return f(); }\n#endif\n"
    ),
    "a header's static function": '#include "lib.hpp"\nint h() { return @shared(); }',
}


@pytest.fixture
def added(standard, tmp_path):
    def compare(marked, text):
        for compiler in map(require, COMPILERS):
            for flag in ("-UNDEBUG", "-DNDEBUG"):
                known = warnings(compiler, standard, tmp_path, marked.replace("@", ""), flag)
                yield from warnings(compiler, standard, tmp_path, text, flag) - known

    return lambda marked, text: list(compare(marked, text))


def test_these_are_written_so_as_not_to_warn(inline, added):
    pairs = [(marked, *inline(marked)) for marked in INLINED.values()]
    assert [(marked, refusals) for marked, _, refusals in pairs if refusals] == []
    sides = (
        "#include <cassert>\n"
        + "".join(f"namespace n{n} {{\n{pair[side]}\n}}\n" for n, pair in enumerate(pairs))
        for side in (0, 1)
    )
    assert added(*sides) == []


@pytest.mark.parametrize("case", DECLINED)
def test_these_are_declined(inline, tmp_path, case):
    (tmp_path / "lib.hpp").write_text("static int shared() { return 1; }\n")
    _, (refusal,) = inline(DECLINED[case], "-Werror=old-style-cast")
    assert "warn" in refusal


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "int g;\n\n// Twice.\nstatic int f(int v) {\n  return v * 2;\n}\n\n"
            "int h() { return @f(g); }\n",
            "int g;\n\nint h() { return g * 2; }\n",
        ),
        (
            "// Licence.\nstatic int f();\nint h() { return @f(); }\n"
            "/* One. */\nint f() { return 1; }\n",
            "// Licence.\nint h() { return 1; }\n",
        ),
        (
            "namespace { int f() { return 1; } }\nint h() { return @f() + @f(); }\n",
            "namespace {  }\nint h() { return 1 + 1; }\n",
        ),
    ],
)
def test_a_local_function_goes_with_its_last_call(inline, added, marked, expected):
    assert inline(marked) == (expected, [])
    assert added(marked, expected) == []


def test_a_long_body_may_move_though_it_is_not_copied(inline):
    body = "{\n" + "  g++;\n" * 40 + "}\n"
    assert inline(f"int g;\nstatic void f() {body}void h() {{\n  @f();\n}}\n") == (
        f"int g;\nvoid h() {body}",
        [],
    )
