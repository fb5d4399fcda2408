"""An inlined call must be right under flags that the file was not parsed with."""

import pytest

from tests.inline.marked import behaviour


def either(flagged, plain):
    """`flagged` is what -DOTHER gives."""
    return f"\n#ifdef OTHER\n{flagged}\n#else\n{plain}\n#endif\n"


REAL = either("typedef double real;", "typedef float real;")
HEADERS = {
    "fast.hpp": "inline int chosen() { return 1; }\n",
    "safe.hpp": "inline int chosen() { return 2; }\n",
    "more.hpp": "int chosen(int);\n",
    "trace.hpp": "#undef TRACE\n#define TRACE(x) (g += (x))\n",
    "guarded.hpp": "// A guard.\n#ifndef KEPT\n#define KEPT\nint kept() { return 3; }\n#endif\n",
}

# Each case: declarations, statements with one marked call, and the reason.
REFUSALS = {
    "an assert": (
        "#include <cassert>\nstruct R { int x; int at(int i) { assert(i < x); return i; } };",
        "R r{9}; g = r.@at(x);",
        "assert",
    ),
    "an assert behind the project's macro": (
        "#include <cassert>\n#define CHECK assert\nint f(int i) { CHECK(i); return i; }",
        "g = @f(x);",
        "assert",
    ),
    "a macro that drops its argument": (
        either("#define LOG(v) (g += (v))", "#define LOG(v)")
        + "int f(int i) { LOG(i++); return i; }",
        "g = @f(x);",
        "macro LOG",
    ),
    "one behind another": (
        either("#define A return 0", "#define A") + "#define B A\nint f() { B; return 1; }",
        "g = @f();",
        "macro A",
    ),
    "one that a skipped header redefines": (
        '#define TRACE(x)\n#ifdef OTHER\n#include "trace.hpp"\n#endif\nvoid f() { TRACE(g); }',
        "@f();",
        "macro TRACE",
    ),
    "one from the command line": ("int f(int i) { return GIVEN(i); }", "g = @f(x);", "macro GIVEN"),
    "one in an argument": (
        either("#define N g++", "#define N 1") + "int f(int i) { return i + i; }",
        "x = @f(N);",
        "macro N",
    ),
    "one in the declaration": (
        either("#define MOCKED virtual", "#define MOCKED")
        + "struct B { MOCKED int f(); }; int B::f() { return 1; }",
        "B b, &r = b; g = r.@f();",
        "macro MOCKED",
    ),
    "one in place of the callee": (
        "int f() { return 1; }\n#ifdef OTHER\n#define f() 2\n#endif",
        "g = @f();",
        "macro f",
    ),
    "another body": (either("int f() { return 1; }", "int f() { return 2; }"), "g = @f();", "#if"),
    "another header": (
        either('#include "fast.hpp"', '#include "safe.hpp"'),
        "g = @chosen();",
        "#if",
    ),
    "another overload": (
        "int f(long) { return 1; }\n#ifdef OTHER\nint f(int);\n#endif",
        "g = @f(x);",
        "#if",
    ),
    "an overload that only some builds include": (
        '#ifdef OTHER\n#include "more.hpp"\n#endif\nint chosen(long) { return 1; }',
        "g = @chosen(1L);",
        "#if",
    ),
    "another class": (
        "struct A { int f() { return 1; } }; struct B { int f() { return 2; } };"
        + either("using C = A;", "using C = B;"),
        "C c; g = c.@f();",
        "chosen by C",
    ),
    "another namespace": (
        "namespace a { int f() { return 1; } } namespace b { int f() { return 2; } }"
        + either("using namespace a;", "using namespace b;"),
        "g = @f();",
        "#if",
    ),
    "an overload by a type that varies": (
        REAL + "int f(float v) { return v; } int f(double v) { return -v; }",
        "real r = x; g = @f(r);",
        "chosen by real",
    ),
    "an instance by a type that varies": (
        REAL + "template <class T> int f(T v) { T w = v; return w; }",
        "real r = x; auto s = r; g = @f(s);",
        "chosen by real",
    ),
    "an instance by a type of the target's": (
        "#include <cstdint>\ntemplate <class T> int f(T v) { T w = v; return w > 0; }",
        "std::int64_t r = x; g = @f(r);",
        "other targets",
    ),
    "a local that may have a destructor": (
        either("struct T { ~T() { g++; } };", "struct T { int a; };")
        + "int f() { T t = T(); (void)t; return g; }",
        "x = @f();",
        "destroyed at another time",
    ),
    "a name that the caller may hide": (
        "int f() { return g; }",
        "\n#ifdef OTHER\nint g = 5;\n#endif\nx = @f();",
        "its own g",
    ),
    "a member that the caller may have": (
        "int f() { return g; } struct S {\n#ifdef OTHER\nint g;\n#endif\n"
        "int h() { return @f(); } };",
        "",
        "g may mean something else",
    ),
    "a constant that may replace a variable": (
        "int limit; int f() { return limit; }\n#ifdef OTHER\n#define limit 5\n#endif",
        "x = @f();",
        "macro limit",
    ),
    "a statement that may be a branch": (
        "void f() { g++; g++; }",
        "\n#ifdef OTHER\nif (x)\n#endif\n@f();",
        "tie the statement",
    ),
}

# Each case: declarations, statements with one marked call, and part of the result.
REWRITES = {
    "an include guard": ('#include "guarded.hpp"', "g = @kept();", "g = 3;"),
    "a constant that varies": (
        either("#define N 2", "#define N (1 + 2)") + "int f1(int i) { return i * N; }",
        "g = @f1(x);",
        "x * N",
    ),
    "an export mark": (
        either('#define API __attribute__((visibility("default")))', "#define API")
        + "API int f2(int i) { return i; }",
        "g = @f2(x);",
        "g = x;",
    ),
    "an argument's conversion": (
        REAL + "int f3(real v) { return v + 1 > v; }",
        "float big = 1e8f; g = @f3(big);",
        "real v = big;",
    ),
    "a result's conversion": (
        "real f4(float v) { return v; }",
        "float big = 1e8f; g = @f4(big) + 1 > big;",
        "static_cast<real>(big)",
    ),
    "a variable of either type": (
        "int f9(float v) { return v + 1 > v; }",
        either("double big = 1e8;", "float big = 1e8;") + "g = @f9(big);",
        "float v = big;",
    ),
    "a local name for either type": (
        "",
        either("using T = double;", "using T = float;") + "T big = 1e8; g = @f9(big);",
        "float v = big;",
    ),
    "a helper that may write": (
        "void note() {\n#ifdef OTHER\ng++;\n#endif\n}\nint f5(int i) { note(); return i; }",
        "x = @f5(g);",
        "int i = g;",
    ),
    "a variable that may escape": (
        "int* seen = &g; int f6(int i) { ++*seen; return i; }",
        "int y = x;\n#ifdef OTHER\nseen = &y;\n#endif\nx = @f6(y);",
        "int i = y;",
    ),
    "a helper that may take a reference": (
        either("void use(int& v) { v++; }", "void use(int) {}") + "void f7(int i) { use(i); }",
        "@f7(x);",
        "int i = x;",
    ),
    "a name that the caller may use": (
        "int total = 4; int f8(int i) { int total = i + 1; return total; }",
        "x = @f8(x);\n#ifdef OTHER\ng += total;\n#endif\n",
        "int total2 = x + 1;",
    ),
}


@pytest.fixture(autouse=True)
def headers(tmp_path):
    for name, text in HEADERS.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize("case", REFUSALS)
def test_what_other_flags_may_change_is_declined(inline, case):
    declarations, statements, reason = REFUSALS[case]
    marked = f"int g;\n{declarations}\nint run(int x) {{ {statements} return x; }}\n"
    _, (refusal,) = inline(marked, "-DNDEBUG", "-DGIVEN(v)=v")
    assert reason in refusal
    assert inline(marked, "-DOTHER", "-DGIVEN(v)=v")[0] == marked.replace("@", "")


def test_the_rest_runs_as_before_under_other_flags(inline, compiler, standard, tmp_path):
    marked = 'extern "C" int printf(const char*, ...);\nint g;\n'
    for number, (declarations, statements, _) in enumerate(REWRITES.values()):
        shown = 'printf("%d %d\\n", x, g);'
        marked += f"{declarations}\nvoid run{number}(int x) {{\n{statements}\n{shown} }}\n"
    marked += f"int main() {{ {''.join(f'run{n}(5);' for n in range(len(REWRITES)))} }}\n"
    text, refusals = inline(marked)
    assert refusals == []
    assert [case for case, (*_, part) in REWRITES.items() if part not in text] == []
    for flag in ("-UOTHER", "-DOTHER"):
        before = behaviour(compiler, standard, tmp_path, marked.replace("@", ""), flag)
        assert behaviour(compiler, standard, tmp_path, text, flag) == before


@pytest.mark.parametrize(
    ("parameter", "result"),
    [
        ("std::uint64_t", "std::uint64_t v = n;"),
        ("unsigned long", "unsigned long v = n;"),
        ("size_t", "return n * n > 9;"),
        ("T", "return n * n > 9;"),
    ],
)
def test_integers_that_only_this_target_makes_alike(inline, parameter, result):
    text, _ = inline(
        "#include <cstdint>\n#include <stddef.h>\n"
        + "template <class T> " * (parameter == "T")
        + f"bool f({parameter} v) {{ return v * v > 9; }}\n"
        + "bool h(std::size_t n) { return @f(n); }"
    )
    assert result in text


def test_an_if_around_both_callee_and_call_changes_nothing(inline):
    code = "int f() {{ return {}; }}\nint h() {{ return {}; }}"
    text, _ = inline(either(code.format(1, "f()"), code.format(2, "@f()")))
    assert text == either(code.format(1, "f()"), code.format(2, 2))
