"""Inline this call: what it writes, when it declines, and that the program then runs the same."""

import textwrap

import pytest

from tests.inline.marked import behaviour

PRELUDE = """\
extern "C" int printf(const char*, ...);
#define TWICE(x) ((x) + (x))
#define SHOW(x) printf("%s=%d\\n", #x, x)
int g = 1;
int next() { return ++g; }
int square(int v) { return v * v; }
struct Loud {
    int id;
    Loud(int i) : id(i) { printf("make %d\\n", id); }
    Loud(const Loud& o) : id(o.id + 100) { printf("copy %d\\n", id); }
    ~Loud() { printf("drop %d\\n", id); id = -1; }
};
"""

# Each case: declarations, statements with one marked call, and those statements afterwards.
REWRITES = {
    "an expression": ("", "x = @square(y) + 1;", "x = (y * y) + 1;"),
    "precedence": (
        "int sub(int a, int b) { return a - b; }",
        "x = 10 - @sub(x, y - 1);",
        "x = 10 - (x - (y - 1));",
    ),
    "an argument runs once": ("", "x += @square(next());", "int v = next();\nx += v * v;"),
    "an argument is read before the body writes": (
        "int late(int a) { g = 9; return a; }",
        "x = @late(g);",
        "int a = g;\ng = 9;\nx = a;",
    ),
    "a parameter is a copy": (
        "int up(int a) { return ++a; }",
        "x = @up(y);",
        "int a = y;\nx = ++a;",
    ),
    "conversions": (
        "int half(double v) { return v / 2; }",
        "x = @half(y + 1) * 2;",
        "x = static_cast<int>(static_cast<double>(y + 1) / 2) * 2;",
    ),
    "a default argument": (
        "int mul(int a, int b = 4) { return a * b; }",
        "x = @mul(y);",
        "x = y * 4;",
    ),
    "comments between arguments": (
        "int add(int a, int b) { return a + b; }",
        "x = @add(y,  // the base\n/*b=*/2);",
        "x = /* the base */ y + 2;",
    ),
    "a range loop": (
        "int sum(const int (&v)[2]) {\n  int x = 0;\n  for (int e : v) x += e;\n  return x;\n}",
        "int a[] = {1, 2};\nint t = @sum(a);",
        "int a[] = {1, 2};\nint x2 = 0;\nfor (int e : a) x2 += e;\nint t = x2;",
    ),
    "a hidden global": (
        "int get() { return square(2); }",
        "int square = 5; x = @get() + square;",
        "int square = 5; x = ::square(2) + square;",
    ),
    "a namespace": (
        "namespace n { const int k = 3; struct V { int a; }; V make() { return {k}; } }",
        "x = n::@make().a;",
        "x = n::V{n::k}.a;",
    ),
    "locals are renamed": (
        "void swap(int& a, int& b) {\n  int x = a;  // keep\n  a = b;\n  b = x;\n}",
        "@swap(x, y);",
        "{\n    int x2 = x;  // keep\n    x = y;\n    y = x2;\n}",
    ),
    "a branch gets braces": (
        "void two() { if (g) g++; }",
        "if (x < 0) @two(); else y++;",
        "if (x < 0) {\n    if (g) g++;\n} else y++;",
    ),
    "a method": (
        "struct P { int a; int sum(const P& o) const { return a + this->a + o.a; } };",
        "P p{1}, *q = &p; x = q->@sum(p);",
        "P p{1}, *q = &p; x = q->a + q->a + p.a;",
    ),
    "a smart pointer": (
        "struct P { int a; int get() { return a; } };"
        "struct S { P* p; P* operator->() const { return p; } };",
        "P p{1}; S s{&p}; x = s->@get();",
        "P p{1}; S s{&p}; x = s->a;",
    ),
    "a value is not an alias": (
        "int get() { return g; }",
        "const int& r = @get(); g = 7; x = r;",
        "const int& r = static_cast<int>(g); g = 7; x = r;",
    ),
    "a reference is": ("int& get() { return g; }", "@get() = 7;", "g = 7;"),
    "a bit-field's promotion": (
        "struct B { unsigned b : 3; unsigned get() const { return b; } };",
        "B s{1}; x = s.@get() - 2 > 0;",
        "B s{1}; x = static_cast<unsigned int>(s.b) - 2 > 0;",
    ),
    "overloads see a const object": (
        "struct P { int f() { return 1; } int f() const { return 2; }"
        "int h() const { return f(); } };",
        "P p; x = p.@h();",
        "P p; const P& self = p;\nx = self.f();",
    ),
    "a template": (
        "template <class T, int N> T times(const T& a) { T r = a; r *= N; return r; }",
        "x = @times<long, 3>(y);",
        "long r = static_cast<long>(y);\nr *= 3;\nx = r;",
    ),
    "a macro in the body": ("int tw(int a) { return TWICE(a); }", "x = @tw(y);", "x = TWICE(y);"),
    "a macro that quotes": (
        "void show(int a) { SHOW(a); }",
        "@show(y);",
        "{\n    int a = y;\n    SHOW(a);\n}",
    ),
    "a temporary argument": (
        "void f(const Loud& l) { g += l.id; }",
        "@f(5);",
        "{\n    const Loud& l = 5;\n    g += l.id;\n}",
    ),
    "a constructed result": (
        "Loud f(int i) { return Loud(i); }",
        "Loud m = @f(y);",
        "Loud m = Loud(y);",
    ),
    "a function pointer": (
        "int twice(int (*f)(int), int a) { return f(f(a)); }",
        "x = @twice(square, y);",
        "int (*f)(int) = square;\nx = f(f(y));",
    ),
    "a raw string keeps its lines": (
        'void f() {\n  g++;\n  printf(R"(a\n  b\n)");\n}',
        "@f();",
        'g++;\nprintf(R"(a\n\0  b\n\0)");',
    ),
    "recursion, one level": (
        "int fact(int n) { return n ? n * fact(n - 1) : 1; }",
        "x = @fact(y);",
        "x = y ? y * fact(y - 1) : 1;",
    ),
    "a variable that changes through a pointer": (
        "struct C { int* p; void run() const { ++*p; } };"
        "int late(const C& c, int a) { c.run(); return a; }",
        "C c{&y}; x = @late(c, y);",
        "C c{&y}; int a = y;\nc.run();\nx = a;",
    ),
    "a guarded divisor does not become a constant": (
        "int ratio(int a, int b) { return b ? a / b : 0; }",
        "x = @ratio(y, 0);",
        "int b = 0;\nx = b ? y / b : 0;",
    ),
    "early returns become a choice": (
        "int clamp(int v) {\n  if (v < 0) return 0;\n  else if (v > 9) { return 9; }\n"
        "  return v;\n}",
        "while (@clamp(y) > 1) y--;",
        "while (((y < 0) ? 0 : ((y > 9) ? 9 : y)) > 1) y--;",
    ),
    "each choice is converted by itself": (
        "long f(int v) { if (v) return -1; return 1u; }",
        "x = @f(y) < 0;",
        "x = (y ? static_cast<long>(-1) : static_cast<long>(1u)) < 0;",
    ),
    "a choice is not an alias": (
        "int f(int v) { if (v) return g; return v; }",
        "const int& r = @f(y); g++; x = r;",
        "const int& r = static_cast<int>(y ? g : y); g++; x = r;",
    ),
    "a null takes the other choice's type": (
        "int* f(int v) { if (!v) return 0; return &g; }",
        "x = *@f(y);",
        "x = *((!y) ? 0 : (&g));",
    ),
    "guards are turned round": (
        "void f(int v) {\n  if (v == 3) return;\n  int w = v;\n  if (!w) { return; }\n  g += w;\n}",
        "@f(y);",
        "if (y != 3) {\n    int w = y;\n    if (w) {\n        g += w;\n    }\n}",
    ),
    "a guard keeps what it does for a NaN": (
        "void f(double v) { if (v < 1) return; g++; }",
        'double d = __builtin_nan("");\nif (x) @f(d); else y++;',
        'double d = __builtin_nan("");\n'
        "if (x) {\n    if (!(d < 1)) {\n        g++;\n    }\n} else y++;",
    ),
    "a returned call keeps its returns": (
        "int f(int v) {\n  Loud x(v);\n  while (v) if (--v == 2) return 0;\n  return 0;\n}",
        "if (x) return @f(y);",
        "if (x) {\n    int v = y;\n    Loud x2(v);\n"
        "    while (v) if (--v == 2) return 0;\n    return 0;\n}",
    ),
    "a case does not jump past a variable": (
        "",
        "switch (x) {\ncase 3: y++;\n    x = @square(next());\n    break;\ncase 4: y--;\n}",
        "switch (x) {\ncase 3: y++;\n    {\n        int v = next();\n        x = v * v;\n"
        "    }\n    break;\ncase 4: y--;\n}",
    ),
    "a constant does not become a condition": (
        "void f(bool up) { if (up) g++; }",
        "@f(false);",
        "{\n    bool up = false;\n    if (up) g++;\n}",
    ),
    "a stored pointer needs no cast": (
        "const int* f() { return &g; }",
        "const int* p = @f(); x = *p;",
        "const int* p = &g; x = *p;",
    ),
    "a name that only starts like alloca": (
        "int allocated = 2; int f() { return allocated; }",
        "x = @f();",
        "x = allocated;",
    ),
    "a template's flag": (
        "template <bool Up> int step(int a) { return Up ? a + 1 : a - 1; }",
        "x = @step<true>(y);",
        "x = true ? y + 1 : y - 1;",
    ),
}

REFUSALS = [
    ("int f();", "@f();", "not in this translation unit"),
    ("struct B { virtual int f() { return 1; } };", "B b, &r = b; r.@f();", "virtual"),
    ("", "auto p = square; @p(1);", "through a pointer"),
    ("int f() { static int n; return ++n; }", "@f();", "static variable n"),
    ("int f() { return __LINE__; }", "x = @f();", "__LINE__ would mean something else"),
    ("const char* f() { return __func__; }", "@f();", "its own name or line"),
    ("int f(int line = __builtin_LINE()) { return line; }", "@f();", "where the call is"),
    ("int at(int l = __builtin_LINE()); int f() { return at(); }", "@f();", "where it is made"),
    ("void* f() { return __builtin_alloca(8); }", "@f();", "__builtin_alloca"),
    ("class P { int a = 1; public: int f() { return a; } };", "P p; p.@f();", "private member"),
    ("#define K 1\nint f() { return K; }\n#undef K\n#define K 2\n", "x = @f();", "K would mean"),
    ("int f() {\n#ifdef A\nreturn 1;\n#endif\nreturn 2; }", "@f();", "preprocessor directive"),
    ("int f(int, ...) { return 1; }", "@f(1, 2);", "variable number"),
    ("template <class... T> int f(T... t) { return 1; }", "@f(1, 2);", "variable number"),
    ("[[gnu::weak]] int f() { return 1; }", "@f();", "attribute weak"),
    ("int f() try { return 1; } catch (...) { return 2; }", "@f();", "try block"),
    ("int f() { auto l = [] { return 1; }; return l(); }", "@f();", "defines a lambda"),
    ("", "x = TWICE(@square(x));", "inside a macro"),
    ("", "x = sizeof(@square(x));", "does not run"),
    ("template <class T> int f(T a) { return @square(a); }", "", "in a template"),
    ("int early = @square(2);", "", "initialises a global"),
    ("struct P { int a = @square(2); };", "", "a member's declaration"),
    ("", "@x = 1;", "no call here"),
    ("", "@square(1); oops;", "does not compile"),
    ("struct P { int operator+(int a) { return a; } };", "P p; x = p @+ 1;", "an operator"),
    (
        "int pick(double) { return 1; } int f() { return pick(1); } int pick(int) { return 2; }",
        "x = @f();",
        "pick would mean something else",
    ),
    (
        "struct P { int f(int a) { return a + n; } int n; }; P* object() { g++; return 0; }",
        "object()->@f(next());",
        "may affect one another",
    ),
    ("int one(int) { return 1; }", "x = @one(next());", "ignores an argument"),
    (
        "int sub(int a, int b) { return a - b; }",
        "x = @sub(next(), next());",
        "may affect one another",
    ),
    (
        "int poll(volatile int& v) { return v; }",
        "volatile int port = 0; @poll(port);",
        "volatile read",
    ),
    ("int step() { g++; return g; }", "x = x < 0 && @step();", "none can go"),
    ("int step() { g++; return g; }", "while (@step() < 9) x++;", "none can go"),
    (
        "int f() { Loud l(1); return l.id; }",
        'x = @f(); printf("after\\n");',
        "destroyed at another time",
    ),
    ("int f() { return Loud(1).id; }", 'printf("%d\\n", @f());', "destroyed at another time"),
    (
        'void f(const int* p) { g += *p; printf("in\\n"); } const int* at(const Loud& l) '
        "{ return &l.id; }",
        "@f(at(Loud(5)));",
        "end too soon",
    ),
    ("Loud f() { Loud l(1); return l; }", "Loud m = @f();", "copies or converts"),
    ('void f() noexcept { printf("f\\n"); }', "@f();", "is noexcept"),
    (
        'struct D { ~D() { printf("drop\\n"); } }; int f() { D d[2]; return 1; }',
        "x = @f();",
        "destroyed at another time",
    ),
    (
        "void done(int*) { g++; } int f() { [[gnu::cleanup(done)]] int v = 1; return v; }",
        "x = @f();",
        "destroyed at another time",
    ),
    (
        "struct Ref { const void* p; template <class F> Ref(const F& f) : p(&f) {} };"
        "void f(Ref r) { g += !r.p; }",
        "@f([&] { return y; });",
        "end too soon",
    ),
    (
        "const char* f(const char s[4]) { g++; return s; }",
        'const char* p = @f("abc");',
        "array parameter",
    ),
    ("#define ONCE static", "const ONCE int k = @square(next());", "none can go"),
    ("int f(int v) { while (v) if (--v == g) return 1; return 0; }", "x = @f(y);", "returns early"),
    ("void f(int v) { if (v) { g++; return; } g--; }", "@f(y);", "returns early"),
    ("int f(int v) { if (Loud(v).id) return 1; return 0; }", "x = @f(y);", "at another time"),
    ("void f() {\n" + "g++;\n" * 31 + "}", "@f();", "copy 31 lines"),
    (
        "struct A { typedef int value_type; void deallocate(int*, unsigned long); };"
        "namespace std { template <class T, class H> struct vector { ~vector(); }; }"
        "int f() { std::vector<int, A> v; return 1; }",
        "x = @f();",
        "destroyed at another time",
    ),
]


def function(statements, name="main"):
    lines = ["int x = 3, y = 4;", statements, 'printf("%d %d %d\\n", x, y, g);', "return 0;"]
    body = textwrap.indent("\n".join(lines), "    ").replace("    \0", "")
    return f"int {name}() {{\n{body}\n}}\n"


@pytest.mark.parametrize("case", REWRITES)
def test_what_is_written(inline, case):
    declarations, before, after = REWRITES[case]
    head = f"{PRELUDE}{declarations}\n"
    assert inline(head + function(before)) == (head + function(after), [])


def test_each_rewrite_runs_as_before(compiler, standard, tmp_path):
    def program(side):
        cases = [
            f"namespace case{number} {{\n{case[0]}\n{function(case[side], 'run')}}}\n"
            for number, case in enumerate(REWRITES.values())
        ]
        calls = "".join(f"case{number}::run();" for number in range(len(cases)))
        return f"{PRELUDE}{''.join(cases)}int main() {{ {calls} }}".replace("@", "")

    before = behaviour(compiler, standard, tmp_path, program(1))
    assert len(before[0]) > len(REWRITES)
    assert behaviour(compiler, standard, tmp_path, program(2)) == before


@pytest.mark.parametrize(("declarations", "statements", "reason"), REFUSALS)
def test_it_says_why_not(inline, declarations, statements, reason):
    marked = f"{PRELUDE}{declarations}\n{function(statements)}"
    text, (refusal,) = inline(marked)
    assert text == marked.replace("@", "")
    assert reason in refusal


def test_a_method_inside_its_own_class(inline):
    head = "class P { int a; int get() const { return a; }\n"
    text, _ = inline(head + "int f() { return @get() + this->@get(); } };")
    assert text == head + "int f() { return a + a; } };"


def test_a_lambda_outside_any_function(inline):
    head = "namespace n { int one() { return 1; } }\n"
    text, _ = inline(head + "auto f = [] { return @n::one(); };")
    assert text == head + "auto f = [] { return 1; };"


def test_a_generic_lambda_is_a_template(inline):
    marked = PRELUDE + "auto f = [](auto a) { return @square(a); };"
    assert "in a template" in inline(marked, "-std=c++14")[1][0]


@pytest.mark.parametrize("result", ["l", "(l)"])
def test_a_returned_reference_is_still_copied(inline, result):
    head = PRELUDE + f"Loud& same(Loud& l) {{ return {result}; }}\n"
    assert "could bind" in inline(head + "Loud f() { Loud a(1); return @same(a); }")[1][0]


def test_an_aggregate_made_with_parentheses_ends_on_time(inline):
    marked = "struct G { int a; ~G(); }; int f() { return G(1).a; } int h() { return @f() + 1; }"
    assert "destroyed at another time" in inline(marked, "-std=c++20")[1][0]


def test_a_call_that_ends_its_caller_brings_its_returns(inline, compiler, standard, tmp_path):
    marked = PRELUDE + textwrap.dedent("""\
        void note(int v) { Loud l(v); if (v > 1) { g++; return; } g--; }
        Loud made(int v) { if (v) return Loud(v); return Loud(7); }
        void last(int x) { g *= 2; if (x) @note(x); }
        void before_return(int x) { if (x) { @note(x); return; } g = 5; }
        void returned(int x) { if (x) return @note(x); g = 6; }
        Loud passed_on(int x) { return @made(x); }
        int main() {
            for (int i = 0; i < 3; i++) {
                last(i), before_return(i), returned(i), passed_on(i);
                printf("%d\\n", g);
            }
        }""")
    text, refusals = inline(marked)
    assert (refusals, text.count("note("), text.count("made(")) == ([], 1, 1)
    before = behaviour(compiler, standard, tmp_path, marked.replace("@", ""))
    assert behaviour(compiler, standard, tmp_path, text) == before


@pytest.mark.parametrize(
    "caller",
    [
        "long h(int v) { return @f(v); }",
        "int h(int v) { return [&] { return @f(v); }(); }",
        "void h(int v) { while (v--) @n(v); }",
        "void h(int v) { @n(v);\n#ifdef LATER\ng++;\n#endif\n}",
        "Loud h(int v) { return @copied(v); }",
    ],
)
def test_returns_stay_only_where_they_mean_the_same(inline, caller):
    callees = (
        "int f(int v) { while (v--) if (v == g) return v; return 0; }\n"
        "void n(int v) { while (v--) if (v == g++) return; }\n"
        "Loud copied(int v) { Loud l(v); if (v) return l; g++; return l; }\n"
    )
    assert "returns early" in inline(PRELUDE + callees + caller)[1][0]


def test_a_string_may_outlive_the_call(inline):
    head = "#include <string>\nbool f(const char* p) { std::string s = p; return s.empty(); }\n"
    text, _ = inline(head + "int h(const char* q) {\n  return 1 + @f(q);\n}")
    assert text.endswith("  std::string s = q;\n  return 1 + s.empty();\n}")


@pytest.mark.parametrize(("theirs", "ours"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_an_expression_takes_the_callers_line_ends(inline, tmp_path, theirs, ours):
    (tmp_path / "lib.hpp").write_bytes(f"int f(int a) {{ return a +{theirs}1; }}".encode())
    head = f'#include "lib.hpp"{ours}'
    text, _ = inline(head + "int h(int x) { return @f(x); }")
    assert text == head + f"int h(int x) {{ return x +{ours}1; }}"


def test_before_cpp17_an_output_chain_has_no_order(inline):
    head = PRELUDE + "struct O { O& operator<<(int); } o; int get() { return g; }\n"
    marked = head + "void f() { o << next() << @get(); }"
    assert inline(marked, "-std=c++17")[0].endswith("<< g; }")
    assert "another order" in inline(marked, "-std=c++14")[1][0]


@pytest.mark.parametrize(
    ("call", "unfused", "fused"),
    [
        (
            "return @mul(x, y) + y;",
            "return (x * y) + y;",
            "return mul(x, y) + y;",
        ),
        ("return @add(x * x, y);", "return (x * x) + y;", "double a = x * x;\nreturn a + y;"),
        ("return @mul(x, y);", "return x * y;", "return x * y;"),
    ],
)
def test_a_product_is_rounded_as_before(inline, call, unfused, fused):
    head = (
        "double mul(double a, double b) { return a * b; }\n"
        "double add(double a, double b) { return a + b; }\n"
        "double f(double x, double y) {\n"
    )
    for mode, expected in (("off", unfused), ("on", fused)):
        flags = ["-march=native", f"-ffp-contract={mode}"]
        text, _ = inline(f"{head}{call}\n}}", *flags)
        assert text == f"{head}{expected}\n}}"


def test_line_ends_tabs_and_encodings_are_kept(inline, tmp_path):
    (tmp_path / "lib.hpp").write_bytes(
        "inline void bump(int& né) {\n  né++;  // caf".encode() + b"\xe9\n  n\xc3\xa9++;\n}\n"
    )
    head = '\xef\xbb\xbf#include "lib.hpp" // \xfc\r\nvoid f(int& x) {\r\n'
    text, _ = inline(head + "\t@bump(x);\r\n}")
    assert text == head + "\tx++;  // caf\xe9\r\n\tx++;\r\n}"
