"""Edits whose effect reaches past their function, each in the smallest program that shows it."""

from typing import NamedTuple

import pytest

from tests.harness import PATCH, REAL_HEADERS, WHOLE_FILE, Project, require

LIBRARY = """\
#pragma once
extern "C" int printf(const char*, ...);
inline int count = 0;
template <class T> struct Registered { static inline int id = ++count; };
template <class T> static int serial = ++count;
template <class T> struct Slot { static inline int value = 0; };
template <class A, class B> bool less(A a, B b) { return a < b; }
inline void (*slot)();
static inline void on_exit_() {}
enum { UNNAMED };
extern int verbose;
struct Box { int size() const { return 1; } void reserve(int) {} };
template <class T> struct Span { T* first; T* after(int n) { return first + n; } T at(); };
template <class T> struct Wrapped { Wrapped(T) {} };
template <class T> int rank(...) { return 0; }
template <class T> int rank(Wrapped<T>) { return 1; }
template <class F> int apply(F f) { printf("apply "); return f(); }
struct Meter { virtual void reset(); virtual int read() const; };
inline int code(...) { return 1; }
template <class T> int coded(T value) { return code(value); }
template <template <class> class W> int width() { return sizeof(W<int>); }
#define SIZE size()
#define AT_EXIT(f) static void (*const f##_hook)() __attribute__((used, section(".fini_array"))) = f
#define HAS(object, call) [](auto& x) { return requires { x.call; }; }(object)
"""
TWO_TYPES = "namespace { struct A {}; struct B {}; }\n"
SHARED_TEMPLATE = """\
extern "C" int printf(const char*, ...);
template <class T> __attribute__((noinline)) int label(T v) { return printf("old %d", v); }
"""
SHOW_SIDES = """\
namespace {
struct Shape { virtual int sides() const = 0; };
struct Triangle : Shape { int sides() const override { return 3; } };
}
void show(const void* shape) {
  for (int i = 0; i < 9; ++i) printf("%d %d", i * i % 7, static_cast<const Shape*>(shape)->sides());
}
"""


class Pitfall(NamedTuple):
    """`main` is the body of that function. The first `old` in the file becomes `new`."""

    build: str
    above: str
    main: str
    old: str = "old"
    new: str = "new"
    route: str = PATCH
    other: str = ""  # a second source, which gets the same edit
    builds: bool = True


PITFALLS = {
    "registration of a local type": Pitfall(
        "g++", "", 'struct Local {}; printf("old %d", Registered<Local>::id);'
    ),
    "registration of an internal type added": Pitfall(
        "clang++-19 -O2",
        TWO_TYPES,
        'printf("%d %d", Registered<A>::id, 0);',
        "0)",
        "Registered<B>::id)",
    ),
    "registration that nothing reads": Pitfall(
        "g++ -O2", TWO_TYPES, '(void)serial<A>; printf("%d", count);', "pri", "(void)serial<B>; pri"
    ),
    "registration of an internal type removed": Pitfall(
        "g++",
        TWO_TYPES,
        'printf("%d %d", count, Registered<A>::id + Registered<B>::id);',
        " + Registered<B>::id",
        "",
        route=REAL_HEADERS,
    ),
    "address of a header's static function": Pitfall(
        "g++ -O2 -g",
        '__attribute__((noinline)) void keep() { slot = on_exit_; printf("%p", (void*)0); }',
        'keep(); printf("old %d", slot == on_exit_);',
    ),
    "address of a template over an internal type": Pitfall(
        "clang++-19",
        f"{TWO_TYPES}template <class> void tag() {{}}\nvoid keep() {{ slot = tag<A>; }}",
        'keep(); printf("old %d", slot == tag<A>);',
    ),
    "statics of lambdas that are numbered by use": Pitfall(
        "clang++-19",
        "static auto low = [] { static int n = 0; return ++n; };\n"
        "static auto high = [] { static int n = 1000; return ++n; };\n"
        "void first() { low(); }",
        'first(); printf("old %d", high());',
        route=WHOLE_FILE,
    ),
    "variable over an unnamed type": Pitfall(
        "g++",
        "enum { RED };\nvoid set() { Slot<decltype(RED)>::value = 5; }",
        'set(); printf("old %d", Slot<decltype(RED)>::value);',
    ),
    "new subclass of an internal class": Pitfall(
        "g++ -O2",
        SHOW_SIDES,
        "Triangle shape; show(&shape);",
        "Triangle shape",
        "struct : Shape { int sides() const override { return 9; } } shape",
        route=WHOLE_FILE,
    ),
    "macro that asks what compiles": Pitfall(
        "g++ -std=c++20", "", 'Box box; printf("%d", HAS(box, size()));', "size()", "reserve(1)"
    ),
    "undefined symbol behind an inline function": Pitfall(
        "g++",
        "int absent();\ninline int through() { return absent(); }",
        "return through();",
        "return through()",
        "return 0",
    ),
    "undefined hidden symbol": Pitfall(
        "g++",
        '__attribute__((visibility("hidden"))) extern int absent;',
        "return absent;",
        "return absent",
        "return 0",
    ),
    "warnings traded for an error": Pitfall(
        "g++ -Wall -Werror=sign-compare",
        "",
        "int a; int b; return 0;",
        "int a; int b; return 0",
        "return count < 1u",
        REAL_HEADERS,
        builds=False,
    ),
    "shadow of a pruned name": Pitfall(
        "g++ -Wshadow -Werror",
        "",
        "return 0;",
        "return 0",
        "int verbose = 0; return verbose",
        REAL_HEADERS,
        builds=False,
    ),
    "static function hidden by a local": Pitfall(
        "g++ -Wall -Werror",
        "static int helper() { return 0; }",
        "return helper();",
        "return helper()",
        "int helper = 0; return helper",
        REAL_HEADERS,
        builds=False,
    ),
    "only a recursive call is left": Pitfall(
        "clang++-19 -Wall -Werror",
        "static int down(int n) { return n ? down(n - 1) : 0; }",
        "return down(3);",
        "down(3)",
        "0",
        REAL_HEADERS,
        builds=False,
    ),
    "library's warning loses its cause": Pitfall(
        "g++ -Wall", "", "return less(1, 2) + less(1, 2u);", "2u", "2", route=WHOLE_FILE
    ),
    "first use of a static that the wrappers had no need for": Pitfall(
        "g++ -O2",
        "static int square(int x) { return x * x + count; }\nstatic int nine = square(3);\n"
        "struct Tag { Tag() {} };\nstatic const Tag tag;",
        "return 0;",
        "return 0",
        "return nine + sizeof tag",
    ),
    "method of an internal class": Pitfall(
        "clang++-19",
        "namespace { struct A { virtual int get() { return 10; } }; }",
        "A* a = new A; return a->get();",
        "10",
        "20",
    ),
    "template that a second source defines too": Pitfall(
        "g++ -O2",
        f"{SHARED_TEMPLATE}int elsewhere();",
        "return label(1) + elsewhere();",
        other=f"{SHARED_TEMPLATE}int elsewhere() {{ return label(2); }}",
    ),
    "lambda in a constrained template": Pitfall(
        "clang++-19 -std=c++20 -O2",
        "template <class T> concept Small = sizeof(T) < 8;\n"
        "template <Small T> int scaled(T v) { return apply([v] { return v * 10; }); }",
        "return scaled(2);",
        "* 10",
        "* 11",
    ),
    "devirtualized call, with the table in another file": Pitfall(
        "g++ -O2",
        "int Meter::read() const { return 10; }\nstatic int peek(Meter& m) { return m.read(); }",
        "Meter meter; return peek(meter);",
        "10",
        "20",
        other='#include "lib.hpp"\nvoid Meter::reset() {}',
    ),
    "class template that an argument makes invalid": Pitfall(
        "g++",
        "",
        "Span<int> s{}; return !s.first;",
        "<int>",
        "<int[2]>",
        REAL_HEADERS,
        builds=False,
    ),
    "first use of a static with a run-time initializer": Pitfall(
        "clang++-19", "int seed = 4;\nstatic int grown = seed + 3;", "return 0;", "n 0", "n grown"
    ),
    "callee of a flattened function": Pitfall(
        "clang++-19",
        "int leaf() { return 10; }\n__attribute__((flatten)) int trunk() { return leaf(); }",
        "return trunk();",
        "10",
        "20",
    ),
    "call through a local alias": Pitfall(
        "g++ -fPIC -fno-semantic-interposition",
        "int id() { return 10; }",
        "return id();",
        "10",
        "20",
    ),
    "exit hook added in a body": Pitfall(
        "g++ -O2", 'void bye() { printf("bye"); }', "return 0;", "return", "AT_EXIT(bye); return"
    ),
    "exit hook removed from a body": Pitfall(
        "clang++-19", 'void bye() { printf("bye"); }', "AT_EXIT(bye);", "AT_EXIT(bye);", ""
    ),
    "jump table with a cold case": Pitfall(
        "g++ -O2",
        "void step(int op) {\n  switch (op) {\n"
        + "".join(f'    case {n}: printf("{n}%d", op + count * {n}); break;\n' for n in range(2, 8))
        + '    case 1: throw "old";\n  }\n}',
        'try { step(count + 1); } catch (const char* why) { printf("%s", why); }',
    ),
    "overload that only explicit arguments select": Pitfall(
        "g++", "", "return rank<long>(nullptr);", "nullptr", "5"
    ),
    "requirement that a macro spells": Pitfall(
        "g++ -std=c++20",
        "",
        "return [](auto b) { return false; }(Box());",
        "false",
        "requires { b.SIZE; }",
    ),
    "destructors of static arrays, which are numbered": Pitfall(
        "g++",
        'struct Loud { int n; ~Loud() { printf("%d ", n); } };\n'
        "void early() { static Loud pair[] = {{1}, {2}}; }",
        'early(); static Loud trio[] = {{3}, {4}, {5}}; printf("old ");',
    ),
    "temporary that a local static keeps alive": Pitfall(
        "g++",
        "struct View { const int& item; };",
        "static const View views[] = {{10}, {11}}; return views[count].item;",
        "10",
        "20",
    ),
    "last use of a function hidden by the preprocessor": Pitfall(
        "g++ -Wall -Werror",
        "#define TRACE(x)\nstatic int depth() { return 0; }",
        "depth();",
        "  depth();",
        "  TRACE(depth());",
        REAL_HEADERS,
        builds=False,
    ),
    "method defined twice": Pitfall(
        "g++",
        "struct S { int f(int); };\nint S::f(int) { return 1; }\n// here",
        "",
        "// here",
        "int S::f(int other) { return 2; }",
        REAL_HEADERS,
        builds=False,
    ),
    "library's method defined again": Pitfall(
        "g++",
        "// here",
        "",
        "// here",
        "int Box::size() const { return 2; }",
        REAL_HEADERS,
        "",
        False,
    ),
    "hook brought in by a using-declaration": Pitfall(
        "g++",
        "namespace own { struct A {}; }\n"
        "namespace other { int code(own::A) { return 2; } }\n// here",
        "return coded(own::A{});",
        "// here",
        "namespace own { using other::code; }",
    ),
    "constant defined below its user": Pitfall(
        "g++",
        "extern const int K;\nint user() { return K; }\nconstexpr int N = 7;\nconst int K = N;",
        "return user();",
        "N = 7",
        "N = 8",
    ),
    "static member defined below its user": Pitfall(
        "g++",
        "struct S { static const int K; };\nint user() { return S::K; }\nconst int S::K = 7;",
        "return user();",
        "K = 7",
        "K = 8",
    ),
    "method that its prototype has inlined": Pitfall(
        "g++",
        "struct S { __attribute__((always_inline)) inline int f(); };\n"
        "int user() { return S().f(); }\nint S::f() { return 7; }",
        "return user();",
        "return 7",
        "return 8",
    ),
    "alias as a library template's argument": Pitfall(
        "clang++-19",
        "template <class T> using Word = short;",
        "return width<Word>();",
        "short",
        "long",
    ),
    "constrained specialization under a library's template": Pitfall(
        "g++ -std=c++20",
        "template <class T> struct Word { char c; };\n// here",
        "return width<Word>();",
        "// here",
        "template <class T> requires (sizeof(T) > 1) struct Word<T> { long n; };",
    ),
    "cause of a library's warning commented out": Pitfall(
        "g++ -Wall", "", "less(1u, 2);", "  less", "//less", route=WHOLE_FILE
    ),
}


@pytest.mark.parametrize("name", PITFALLS)
def test_pitfall(tmp_path, name):
    pitfall = PITFALLS[name]
    compiler, *flags = pitfall.build.split()
    with Project(tmp_path, require(compiler), ["-std=c++17", *flags]) as project:
        project.write("lib.hpp", LIBRARY)
        main = f"int main() {{\n  {pitfall.main}\n}}\n"
        project.write("main.cpp", f'#include "lib.hpp"\n{pitfall.above}\n{main}')
        project.substitute("lib.hpp")
        project.edit(pitfall.old, pitfall.new)
        others = ["other.cpp"] if pitfall.other else []
        if pitfall.other:
            project.write("other.cpp", pitfall.other.replace(pitfall.old, pitfall.new))
        behaviour = project.check(pitfall.route, *others)
        assert behaviour.linked == pitfall.builds


def test_address_sanitizer_still_guards_a_local_static(gcc_project):
    gcc_project.flags.append("-fsanitize=address")
    main = "int main() { static int a[4]; volatile int i = 3; return a[i]++; }"
    gcc_project.write("main.cpp", f"#include <cstddef>\n{main}\n")
    gcc_project.substitute("cstddef")
    gcc_project.edit("i = 3", "i = 4")
    assert "global-buffer-overflow" in gcc_project.launched().output
